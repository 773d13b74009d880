//! Brings a schedule's firings in line with a change of it.

use punctual_shared::{
    domain::{Moment, NotificationId, Status, StoredNotification, calendar::Schedule},
    store::{CHUNK_ROWS, FiringSearch, StoreError},
};

use crate::unit_of_work::UnitOfWork;

type Result<T> = std::result::Result<T, StoreError>;

/// Saves a locked `schedule` that was `before` until `now`, and whose coming firings have been taken back.
pub(super) async fn restart(
    work: &mut UnitOfWork<'_>,
    search: &FiringSearch,
    before: &Schedule,
    schedule: &mut Schedule,
    now: Moment,
) -> Result<()> {
    update_unsent_firings(work, search, before, schedule, now).await?;
    schedule.restart(&before.definition.timing, now);
    work.continue_job(schedule, now).await?;
    work.transaction.update_schedule(schedule).await
}

/// Cancels the firings after `now` that nobody has touched, and frees their times to be prepared again.
///
/// One that a consumer claims first, or that its user has cancelled or moved, keeps its time, and so is not made twice.
/// Returns the time of the first firing that the schedule now has to make.
pub(super) async fn take_back_coming_firings(
    work: &mut UnitOfWork<'_>,
    schedule: &Schedule,
    now: Moment,
) -> Result<Option<Moment>> {
    let mut first = schedule.next_time;
    for chunk in work.transaction.firings_between(schedule.id, now, Moment::MAX).await?.chunks(CHUNK_ROWS) {
        let locked = work.transaction.lock(chunk).await?.into_iter().filter(is_untouched);
        let (untouched, times): (Vec<NotificationId>, Vec<Moment>) =
            locked.map(|stored| (stored.notification.id, stored.notification.trigger_time)).unzip();
        first = times.into_iter().chain(first).min();
        work.cancel_firings(&untouched).await?;
        work.transaction.release_firing_times(&untouched).await?;
    }
    Ok(first)
}

/// Cancels the firings that a pause or a newer firing has made pointless, and gives the others the edited fields.
async fn update_unsent_firings(
    work: &mut UnitOfWork<'_>,
    search: &FiringSearch,
    before: &Schedule,
    schedule: &mut Schedule,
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
                if firing.progress.attempts > 0 && !firing.progress.status.is_finished() {
                    schedule.runs.adopt(&fields);
                }
                edits.push(firing.reword(fields, now));
            }
        }
        work.cancel_firings(&dropped).await?;
        work.edit(edits).await?;
    }
    if is_paused_now {
        work.cancel_firings(&work.transaction.unsent_offspring(schedule.id).await?).await?;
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
