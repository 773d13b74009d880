//! Makes a schedule, with its first firings.

use punctual_shared::{
    domain::{Contact, Invalid, calendar::Schedule, quoted},
    store::{ContactLock, ScheduleFilter, Session, StoreError},
};

use super::{
    definition::{ScheduleFields, never_fires},
    find::readable,
    following::take_from_contact,
    view::ScheduleView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::{Object, value},
    notifications::{NotificationFields, Written, context::Context},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    pub async fn create_schedule(&self, caller: &Caller, body: Object<'_>) -> Result<Written<ScheduleView>> {
        let (context, contact) = self.context_of_schedule(caller, &body).await?;
        let asked = match read_new(caller, &body, &context, &contact) {
            Ok(asked) => asked,
            Err(refusal) => {
                let first = self.made_earlier(caller, &body, &context, &contact).await?.ok_or(refusal)?;
                return Ok(Written { view: ScheduleView::new(&first, context.now), is_new: false });
            }
        };
        let insert = async |work: &mut UnitOfWork<'_>| {
            let mut schedule = asked.clone();
            take_from_contact(&work.transaction, &caller.app, &mut schedule.definition, ContactLock::Shared).await?;
            if schedule.definition != asked.definition {
                // The contact has changed since it was read.
                schedule.restart(&asked.definition.timing, schedule.create_time);
                schedule.plan_after_run(None, schedule.create_time);
            }
            let mut firings = schedule.advance(schedule.create_time);
            if !work.transaction.insert_schedule(&schedule).await? {
                return Ok(key_holder(&work.transaction, caller, asked.key.as_deref())
                    .await?
                    .ok_or(StoreError::Collided)?);
            }
            work.create(&mut firings).await?;
            Ok(schedule)
        };
        let schedule = self.write(caller, insert).await?;
        if schedule.id != asked.id && !schedule.is_repeated_by(&asked) {
            let (key, id) = (quoted(asked.key.as_deref().unwrap_or_default()), schedule.id);
            let detail = format!(
                "key: {key} belongs to {id}, a different schedule; use another key, or replace it with PUT /api/schedules/by-key/{{key}}"
            );
            return Err(Error::conflict("key_in_use", detail));
        }
        Ok(Written { view: ScheduleView::new(&schedule, context.now), is_new: schedule.id == asked.id })
    }

    /// The context in which a whole schedule is read, which is in its contact's zone, and that contact.
    pub(super) async fn context_of_schedule(&self, caller: &Caller, body: &Object<'_>) -> Result<(Context, Contact)> {
        let (mut context, mut contact) = (self.context_with_templates(caller, &caller.app).await?, Contact::default());
        if let Some(id) = body.text("contact").filter(|id| value::name(id).is_ok()) {
            let stored = self.store.reader().find_contact(&caller.app, &id, ContactLock::None).await?;
            contact = stored.map(|stored| stored.contact).unwrap_or_default();
            context.zone = contact.time_zone.clone().unwrap_or(context.zone);
        }
        Ok((context, contact))
    }

    /// The schedule that the same request made while it still had a firing ahead: the request is read as of that time.
    async fn made_earlier(
        &self,
        caller: &Caller,
        body: &Object<'_>,
        context: &Context,
        contact: &Contact,
    ) -> Result<Option<Schedule>> {
        let key = body.read().ok().and_then(|fields: NotificationFields| fields.key).or(caller.idempotency_key.clone());
        let holder = key_holder(&self.store.reader(), caller, key.as_deref()).await?;
        Ok(holder.filter(|holder| {
            let then = Context { now: holder.create_time, ..context.clone() };
            read_new(caller, body, &then, contact).is_ok_and(|asked| holder.is_repeated_by(&asked))
        }))
    }
}

pub(super) fn read_new(
    caller: &Caller,
    body: &Object<'_>,
    context: &Context,
    contact: &Contact,
) -> Result<Schedule, Invalid> {
    let ScheduleFields { mut definition, key } = ScheduleFields::read(body.clone(), None, context)?;
    definition.follow(contact);
    if key.is_some() && caller.idempotency_key.is_some() && key != caller.idempotency_key {
        return Err(Invalid::new("key", "differs from the Idempotency-Key header; give only one"));
    }
    let (key, field) =
        (key.or(caller.idempotency_key.clone()), if definition.timing.end_time.is_some() { "endTime" } else { "cron" });
    Schedule::new(context.app.clone(), context.owner.clone(), key, definition, context.now)
        .ok_or_else(|| never_fires(field))
}

pub(super) async fn key_holder(session: &Session, caller: &Caller, key: Option<&str>) -> Result<Option<Schedule>> {
    if key.is_none() {
        return Ok(None);
    }
    let filter = ScheduleFilter { app: Some(&caller.app), owner: Some(&caller.owner), key, after: None };
    session.schedules(filter, 1).await?.pop().map(readable).transpose()
}
