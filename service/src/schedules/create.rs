//! Makes a schedule, with its first firings.

use punctual_shared::{
    domain::{Invalid, calendar::Schedule, quoted},
    store::{ScheduleFilter, Session, StoreError},
};

use super::{
    definition::{ScheduleFields, never_fires},
    find::readable,
    view::ScheduleView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::Object,
    notifications::{NotificationFields, Written, context::Context},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    pub async fn create_schedule(&self, caller: &Caller, body: Object<'_>) -> Result<Written<ScheduleView>> {
        let context = Context::new(self, caller);
        let asked = match read_new(caller, &body, &context) {
            Ok(asked) => asked,
            Err(refusal) => {
                let first = self.made_earlier(caller, &body).await?.ok_or(refusal)?;
                return Ok(Written { view: ScheduleView::new(&first, context.now), is_new: false });
            }
        };
        let insert = async |work: &mut UnitOfWork<'_>| {
            let mut schedule = asked.clone();
            let firings = schedule.advance(schedule.create_time);
            if !work.transaction.insert_schedule(&schedule).await? {
                return Ok(key_holder(&work.transaction, caller, asked.key.as_deref())
                    .await?
                    .ok_or(StoreError::Collided)?);
            }
            work.create(&firings).await?;
            Ok(schedule)
        };
        let schedule = self.write(&caller.app, insert).await?;
        if schedule.id != asked.id && !schedule.is_repeated_by(&asked) {
            let (key, id) = (quoted(asked.key.as_deref().unwrap_or_default()), schedule.id);
            let detail =
                format!("key: {key} belongs to a different schedule; use another key, or PATCH /api/schedules/{id}");
            return Err(Error::conflict("key_in_use", detail));
        }
        Ok(Written { view: ScheduleView::new(&schedule, context.now), is_new: schedule.id == asked.id })
    }

    /// The schedule that the same request made while it still had a firing ahead: the request is read as of that time.
    async fn made_earlier(&self, caller: &Caller, body: &Object<'_>) -> Result<Option<Schedule>> {
        let key = body.read().ok().and_then(|fields: NotificationFields| fields.key).or(caller.idempotency_key.clone());
        let holder = key_holder(&self.store.reader(), caller, key.as_deref()).await?;
        Ok(holder.filter(|holder| {
            let then = Context { now: holder.create_time, ..Context::new(self, caller) };
            read_new(caller, body, &then).is_ok_and(|asked| holder.is_repeated_by(&asked))
        }))
    }
}

fn read_new(caller: &Caller, body: &Object<'_>, context: &Context) -> Result<Schedule, Invalid> {
    let ScheduleFields { definition, key } = ScheduleFields::read(body.clone(), None, context)?;
    if key.is_some() && caller.idempotency_key.is_some() && key != caller.idempotency_key {
        return Err(Invalid::new("key", "differs from the Idempotency-Key header; give only one"));
    }
    let (key, field) =
        (key.or(caller.idempotency_key.clone()), if definition.timing.end_time.is_some() { "endTime" } else { "cron" });
    Schedule::new(context.app.clone(), context.owner.clone(), key, definition, context.now)
        .ok_or_else(|| never_fires(field))
}

async fn key_holder(session: &Session, caller: &Caller, key: Option<&str>) -> Result<Option<Schedule>> {
    if key.is_none() {
        return Ok(None);
    }
    let filter = ScheduleFilter { app: Some(&caller.app), owner: Some(&caller.owner), key, after: None };
    session.schedules(filter, 1).await?.pop().map(readable).transpose()
}
