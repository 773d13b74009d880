//! Runs that must not overlap, and fixed delays. Both are decided under the schedule's row lock.

use std::collections::HashSet;

use punctual_shared::{
    domain::{
        ClaimedNotification, Edit, Moment, NotificationId, Overlap, Status, StoredNotification,
        calendar::{Schedule, Turn},
    },
    store::StoreError,
};
use uuid::Uuid;

use crate::{service::Service, unit_of_work::UnitOfWork};

impl Service {
    /// Whether a claimed notification may be attempted now, as far as its schedule's overlap rule is concerned.
    pub async fn take_turn(&self, claimed: &ClaimedNotification) -> Result<Turn, StoreError> {
        let firing = &*claimed.notification;
        let Some(id) = firing.job().filter(|_| firing.extras.overlap != Overlap::Allow) else { return Ok(Turn::Go) };
        let mut work = self.begin().await?;
        // The firing of a schedule that has just been deleted is cancelled when it is given back.
        let Some(Ok(mut schedule)) = work.transaction.lock_schedule(id).await? else { return Ok(Turn::Cancel) };
        let mut unfinished = work.transaction.find_many(&schedule.runs.ids()).await?;
        unfinished.retain(|stored| !stored.progress.status.is_finished());
        let before = schedule.runs;
        let turn = schedule.runs.take_turn(firing, claimed.attempt == 1, &unfinished);
        if let Some(replaced) = before.latest.filter(|it| ![schedule.runs.latest, before.running].contains(&Some(*it)))
        {
            // It finds out for itself that it is no longer wanted.
            work.wake(replaced).await?;
        }
        if schedule.runs != before {
            work.transaction.save_advances(&[schedule]).await?;
        }
        work.commit().await.map(|()| turn)
    }

    /// Goes on with each fixed delay whose last firing has ended unnoticed, and returns how many there were.
    pub async fn continue_stalled_jobs(&self) -> Result<usize, StoreError> {
        let (mut after, mut count) = (Uuid::nil(), 0);
        loop {
            let jobs = self.store.reader().jobs_awaiting_runs(after).await?;
            let Some((last, _)) = jobs.last() else { return Ok(count) };
            after = *last;
            let runs: Vec<NotificationId> = jobs.iter().filter_map(|(_, run)| *run).collect();
            let statuses = self.store.reader().statuses(&runs).await?.into_iter();
            let unfinished: HashSet<NotificationId> =
                statuses.filter(|(.., status)| !status.is_finished()).map(|(id, ..)| id).collect();
            for (id, _) in jobs.into_iter().filter(|(_, run)| run.is_none_or(|run| !unfinished.contains(&run))) {
                let mut work = self.begin().await?;
                work.continue_jobs(&[id]).await?;
                work.commit().await?;
                count += 1;
            }
        }
    }
}

impl UnitOfWork<'_> {
    /// Goes on with the schedules of firings that have just ended or been given back.
    pub async fn continue_jobs(&mut self, ids: &[Uuid]) -> Result<(), StoreError> {
        for mut schedule in self.transaction.lock_schedules(ids).await?.into_iter().flatten() {
            self.continue_job(&mut schedule, self.transaction.now()).await?;
            self.transaction.save_advances(&[schedule]).await?;
        }
        Ok(())
    }

    /// Makes a locked schedule's coming firings, and lets the one that waits for its turn go, if that has come.
    pub(super) async fn continue_job(&mut self, schedule: &mut Schedule, now: Moment) -> Result<(), StoreError> {
        let (runs, rows) = (schedule.runs, self.transaction.find_many(&schedule.runs.ids()).await?);
        let row = |id: Option<NotificationId>| rows.iter().find(|stored| Some(stored.notification.id) == id);
        let is_busy = row(runs.running).is_some_and(|running| !running.progress.status.is_finished());
        if let Some(waiting) = runs.latest.filter(|id| !is_busy && Some(*id) != runs.running) {
            self.wake(waiting).await?;
        }
        schedule.plan_after_run(row(runs.current.map(|(id, _)| id)), now);
        self.create(&mut schedule.advance(now)).await.map(drop)
    }

    /// Makes a firing that waits for its turn due now. If its row is held, it is being recorded, which wakes it too.
    async fn wake(&mut self, id: NotificationId) -> Result<(), StoreError> {
        if !self.transaction.lock_unless_held(&[id]).await?.is_empty() {
            return Ok(());
        }
        let is_waiting = |it: &StoredNotification| it.progress.status == Status::Pending;
        let Some(old) = self.transaction.find(id).await?.filter(is_waiting) else { return Ok(()) };
        let mut new = old.clone();
        new.progress.due = Some(old.notification.due_from(old.notification.trigger_time, self.transaction.now()));
        self.arm(new.alarm());
        self.transaction.save_edits(&[Edit { old, new }]).await
    }
}
