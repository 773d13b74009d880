//! Edits, pauses, resumes, runs and deletes a schedule. A change reaches every firing that could still be sent.

use std::slice;

use punctual_shared::{
    domain::{
        Invalid, Moment, NotificationId, Status, StoredNotification,
        calendar::{Schedule, ScheduleStatus},
    },
    store::{CHUNK_ROWS, FiringSearch, Saved},
};
use uuid::Uuid;

use super::{
    definition::{ScheduleFields, never_fires},
    find::readable,
    view::ScheduleView,
};
use crate::{
    caller::Caller,
    error::{Error, Result},
    idempotency::save_with_change,
    input::Object,
    notifications::{NotificationView, context::Context},
    service::Service,
    unit_of_work::UnitOfWork,
};

impl Service {
    pub async fn edit_schedule(&self, caller: &Caller, id: &str, patch: Object<'_>) -> Result<ScheduleView> {
        let edit = |schedule: &mut Schedule, now: Moment| {
            let context =
                Context { now, app: schedule.app.clone(), owner: schedule.owner.clone(), ..Context::new(self, caller) };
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
        self.change_schedule(caller, id, edit).await
    }

    pub async fn set_schedule_paused(&self, caller: &Caller, id: &str, paused: bool) -> Result<ScheduleView> {
        let set = |schedule: &mut Schedule, now: Moment| {
            if schedule.status(now) == ScheduleStatus::Ended {
                return Err(Error::conflict("ended", "the schedule has ended; to go on, PATCH its endTime or cron"));
            }
            schedule.paused = paused;
            Ok(())
        };
        self.change_schedule(caller, id, set).await
    }

    /// Its firings remain as its record.
    pub async fn delete_schedule(&self, caller: &Caller, id: &str) -> Result<ScheduleView> {
        let stored = self.find_schedule(caller, id).await?;
        let next_time = stored.as_ref().map_or(Some(Moment(0)), |schedule| schedule.next_time);
        let schedule = ScheduleView::of_stored(stored, self.now());
        let search = self.store.reader().search_firings(schedule.id, next_time).await?;
        let delete = async |work: &mut UnitOfWork<'_>| {
            work.transaction.delete_schedule(schedule.id).await?;
            let unsent = work.transaction.unsent_firings(&search).await?;
            Ok(work.cancel(&unsent).await?)
        };
        self.write(&caller.app, delete).await?;
        Ok(schedule.deleted())
    }

    /// Fires a schedule now, beside its series.
    pub async fn run_schedule(&self, caller: &Caller, id: &str) -> Result<NotificationView> {
        let id = readable(self.find_schedule(caller, id).await?)?.id;
        let run = async |work: &mut UnitOfWork<'_>| {
            let (schedule, now) = (lock_readable(work, id).await?, self.now());
            let mut firing = schedule.firing(now, now);
            // Another firing may have this millisecond.
            while work.create(slice::from_ref(&firing)).await? != [Saved::Created] {
                firing.firing_time = firing.firing_time.map(|time| Moment(time.0 - 1));
            }
            save_with_change(
                &work.transaction,
                caller.idempotent_request.as_deref(),
                StoredNotification::new(firing).into(),
            )
            .await
        };
        self.write(&caller.app, run).await
    }

    /// Lets `change` edit, pause or resume a schedule under its lock.
    async fn change_schedule(
        &self,
        caller: &Caller,
        id: &str,
        change: impl Fn(&mut Schedule, Moment) -> Result<()>,
    ) -> Result<ScheduleView> {
        let found = readable(self.find_schedule(caller, id).await?)?;
        let search = self.store.reader().search_firings(found.id, found.next_time).await?;
        let write = async |work: &mut UnitOfWork<'_>| {
            let before = lock_readable(work, found.id).await?;
            let (mut schedule, now) = (before.clone(), self.now());
            change(&mut schedule, now)?;
            if (schedule.paused, &schedule.definition) != (before.paused, &before.definition) {
                take_back_coming_firings(work, &schedule, now).await?;
                update_unsent_firings(work, &search, &before, &schedule, now).await?;
                schedule.restart(&before.definition.timing, now);
                work.create(&schedule.advance(now)).await?;
                work.transaction.update_schedule(&schedule).await?;
            }
            Ok(ScheduleView::new(&schedule, now))
        };
        self.write(&caller.app, write).await
    }
}

/// Cancels the firings after `now` that nobody has touched, and frees their times to be prepared again.
///
/// One that a consumer claims first, or that its user has cancelled or moved, keeps its time, and so is not made twice.
async fn take_back_coming_firings(work: &mut UnitOfWork<'_>, schedule: &Schedule, now: Moment) -> Result<()> {
    for chunk in work.transaction.firings_between(schedule.id, now, Moment::MAX).await?.chunks(CHUNK_ROWS) {
        let locked = work.transaction.lock(chunk).await?.into_iter();
        let untouched: Vec<NotificationId> = locked.filter(is_untouched).map(|stored| stored.notification.id).collect();
        work.cancel(&untouched).await?;
        work.transaction.release_firing_times(&untouched).await?;
    }
    Ok(())
}

/// Cancels the firings that a pause or a newer firing has made pointless, and gives the others the edited fields.
async fn update_unsent_firings(
    work: &mut UnitOfWork<'_>,
    search: &FiringSearch,
    before: &Schedule,
    schedule: &Schedule,
    now: Moment,
) -> Result<()> {
    let (is_paused_now, is_edited) = (schedule.paused && !before.paused, schedule.definition != before.definition);
    for chunk in work.transaction.unsent_firings(search).await?.chunks(CHUNK_ROWS) {
        let (mut dropped, mut edits) = (Vec::new(), Vec::new());
        for firing in work.transaction.lock(chunk).await? {
            if is_paused_now && !firing.progress.status.is_finished()
                || is_edited && is_overtaken(&firing, before, schedule, now)
            {
                dropped.push(firing.notification.id);
            } else if is_edited && firing.progress.status.is_unsent() {
                let fields = schedule.carry_edit_to(&firing.notification, before);
                edits.push(firing.reword(fields, now));
            }
        }
        work.cancel(&dropped).await?;
        work.edit(edits).await?;
    }
    Ok(())
}

fn is_untouched(StoredNotification { notification, progress }: &StoredNotification) -> bool {
    progress.status == Status::Pending
        && progress.attempts == 0
        && notification.firing_time == Some(notification.trigger_time)
}

/// Whether `firing` waits for the window that the schedule had `before`, and a newer one will now join it at the same
/// opening. The timing would never have made both.
fn is_overtaken(firing: &StoredNotification, before: &Schedule, schedule: &Schedule, now: Moment) -> bool {
    let (time, old_timing) = (firing.notification.trigger_time, &before.definition.timing);
    let waits_for_window =
        old_timing.window.is_some() && is_untouched(firing) && time <= now && firing.progress.due > Some(now);
    waits_for_window
        && old_timing.after(Moment(time.0 - 1)) == Some(time)
        && schedule.definition.timing.after(now).is_some_and(|next| next <= schedule.firing(time, now).first_due())
}

/// Locks a schedule that was found before the transaction began.
async fn lock_readable(work: &UnitOfWork<'_>, id: Uuid) -> Result<Schedule> {
    let stored = work.transaction.lock_schedule(id).await?;
    readable(stored.ok_or_else(|| Error::not_found("the schedule has just been deleted"))?)
}
