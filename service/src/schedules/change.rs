//! Edits, pauses, resumes, runs and deletes a schedule. A change reaches every firing that could still be sent.

use std::slice;

use punctual_shared::{
    domain::{
        Invalid, Moment, StoredNotification,
        calendar::{Schedule, ScheduleStatus},
    },
    store::{ContactLock, Saved},
};
use uuid::Uuid;

use super::{
    definition::{ScheduleFields, never_fires},
    find::readable,
    following::take_from_contact,
    revise::{restart, take_back_coming_firings},
    view::ScheduleView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    idempotency::save_with_change,
    input::Object,
    notifications::{NotificationView, Target, context::Context},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    pub async fn edit_schedule(&self, caller: &Caller, target: Target<'_>, patch: Object<'_>) -> Result<ScheduleView> {
        let app = readable(self.find_schedule(caller, target).await?)?.app;
        let context = Context { app: app.clone(), ..self.context_with_templates(caller, &app).await? };
        let edit = |schedule: &mut Schedule, now: Moment| {
            let context = Context { now, owner: schedule.owner.clone(), ..context.clone() };
            let ScheduleFields { definition, key } = ScheduleFields::read(patch.clone(), Some(schedule), &context)?;
            if key != schedule.key {
                return Err(Invalid::new("key", "cannot be changed; make a new schedule").into());
            }
            let timing = &definition.timing;
            if *timing != schedule.definition.timing && timing.end_time.is_none() && timing.after(now).is_none() {
                return Err(never_fires("cron").into());
            }
            schedule.definition = definition;
            Ok(())
        };
        self.change_schedule(caller, target, edit).await
    }

    pub async fn set_schedule_paused(&self, caller: &Caller, target: Target<'_>, paused: bool) -> Result<ScheduleView> {
        let set = |schedule: &mut Schedule, now: Moment| {
            if schedule.status(now) == ScheduleStatus::Ended {
                return Err(Error::conflict("ended", "the schedule has ended; to go on, PATCH its endTime or cron"));
            }
            schedule.paused = paused;
            Ok(())
        };
        self.change_schedule(caller, target, set).await
    }

    /// Its firings remain as its record.
    pub async fn delete_schedule(&self, caller: &Caller, target: Target<'_>) -> Result<ScheduleView> {
        let stored = self.find_schedule(caller, target).await?;
        let next_time = stored.as_ref().map_or(Some(Moment(0)), |schedule| schedule.next_time);
        let schedule = ScheduleView::of_stored(stored, self.now());
        let search = self.store.reader().search_firings(schedule.id, next_time).await?;
        let delete = async |work: &mut UnitOfWork<'_>| {
            work.transaction.delete_schedule(schedule.id).await?;
            let unsent = work.transaction.unsent_firings(&search).await?;
            work.cancel_firings(&unsent).await?;
            Ok(work.cancel_firings(&work.transaction.unsent_offspring(schedule.id).await?).await?)
        };
        self.write(caller, delete).await?;
        Ok(schedule.deleted())
    }

    /// Fires a schedule now, beside its series.
    pub async fn run_schedule(&self, caller: &Caller, target: Target<'_>) -> Result<NotificationView> {
        let id = readable(self.find_schedule(caller, target).await?)?.id;
        let run = async |work: &mut UnitOfWork<'_>| {
            let (schedule, now) = (lock_readable(work, id).await?, self.now());
            let mut firing = schedule.firing(now, now);
            // Another firing may have this millisecond.
            while work.create(slice::from_mut(&mut firing)).await? != [Saved::Created] {
                firing.firing_time = firing.firing_time.map(|time| Moment(time.0 - 1));
            }
            save_with_change(
                &work.transaction,
                caller.idempotent_request.as_deref(),
                StoredNotification::new(firing).into(),
            )
            .await
        };
        self.write(caller, run).await
    }

    /// Lets `change` edit, pause or resume a schedule under its lock.
    pub(super) async fn change_schedule(
        &self,
        caller: &Caller,
        target: Target<'_>,
        change: impl Fn(&mut Schedule, Moment) -> Result<()>,
    ) -> Result<ScheduleView> {
        let found = readable(self.find_schedule(caller, target).await?)?;
        let search = self.store.reader().search_firings(found.id, found.next_time).await?;
        let write = async |work: &mut UnitOfWork<'_>| {
            let before = lock_readable(work, found.id).await?;
            let (mut schedule, now) = (before.clone(), self.now());
            change(&mut schedule, now)?;
            take_from_contact(&work.transaction, &schedule.app, &mut schedule.definition, ContactLock::None).await?;
            if (schedule.paused, &schedule.definition) != (before.paused, &before.definition) {
                take_back_coming_firings(work, &schedule, now).await?;
                restart(work, &search, &before, &mut schedule, now).await?;
            }
            Ok(ScheduleView::new(&schedule, now))
        };
        self.write(caller, write).await
    }
}

/// Locks a schedule that was found before the transaction began.
async fn lock_readable(work: &UnitOfWork<'_>, id: Uuid) -> Result<Schedule> {
    let stored = work.transaction.lock_schedule(id).await?;
    readable(stored.ok_or_else(|| Error::not_found("the schedule has just been deleted"))?)
}
