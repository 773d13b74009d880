//! The one way out. A notification ends SENT, FAILED, EXPIRED or CANCELLED only through this file, which writes what
//! follows from that in the same transaction. An ending is final, but for a retry or a cancel of what has FAILED.

use std::{cmp::Reverse, collections::HashSet};

use punctual_channels::Channels;
use punctual_shared::{
    domain::{
        AttemptOutcome, AttemptResult, CancelReason, ClaimedNotification, Notification, NotificationId, Outcome,
        Progress, Status, StepEnding,
    },
    store::{CHUNK_ROWS, Kin, RecordedRow, StoreError},
    timer::BrokerState,
};
use serde_json::json;
use uuid::Uuid;

use crate::{service::Service, unit_of_work::UnitOfWork};

/// What `cancelledBy` says when no caller asked for it.
pub(crate) const PUNCTUAL: &str = "punctual";

/// Whether other transactions hold the rows that are to be recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locks {
    Unlikely,
    Likely,
}

#[derive(Debug, Default)]
pub struct Recorded<'a> {
    /// The successes, and those other results that neither a cancel nor a newer claim overruled.
    pub upheld: Vec<&'a AttemptResult>,
    /// The rows that another transaction holds. Their results must be recorded again later.
    pub locked: HashSet<NotificationId>,
}

impl UnitOfWork<'_> {
    /// Cancels those of `ids` that could still be sent, and returns how each of those now stands. The chains and the snoozed
    /// copies of all stop.
    pub async fn cancel(&mut self, ids: &[NotificationId]) -> Result<Vec<(NotificationId, Progress)>, StoreError> {
        self.cancel_for(ids, CancelReason::Cancelled).await
    }

    pub async fn cancel_for(
        &mut self,
        ids: &[NotificationId],
        reason: CancelReason,
    ) -> Result<Vec<(NotificationId, Progress)>, StoreError> {
        let cancelled = self.cancel_only(ids, reason).await?;
        // To acknowledge what has been snoozed does not take the snooze back.
        let kin = if reason == CancelReason::Acked { Kin::Steps } else { Kin::StepsAndCopies };
        self.cancel_offspring(ids, kin, reason).await?;
        for chunk in ids.chunks(CHUNK_ROWS) {
            self.continue_jobs(&self.transaction.jobs_of(chunk).await?).await?;
        }
        Ok(cancelled)
    }

    /// For a schedule that is being changed, and goes on by itself afterwards.
    pub async fn cancel_firings(&mut self, ids: &[NotificationId]) -> Result<(), StoreError> {
        self.cancel_only(ids, CancelReason::Cancelled).await?;
        self.cancel_offspring(ids, Kin::StepsAndCopies, CancelReason::Cancelled).await
    }

    /// Takes every lock that recording `results` needs, and waits for none. Returns the notifications for which another
    /// transaction holds one: their row, the inboxes, their schedule, or a step that their success is to cancel.
    async fn lock_for_record(&self, results: &[&AttemptResult]) -> Result<HashSet<NotificationId>, StoreError> {
        let ids_of = |test: &dyn Fn(&&AttemptResult) -> bool| -> Vec<NotificationId> {
            results.iter().filter(|result| test(result)).map(|result| result.id()).collect()
        };
        let (all, for_inboxes) = (ids_of(&|_| true), ids_of(&|result| is_for_inbox(result, self.channels)));
        let made_good = ids_of(&|it| it.claimed.attempt_base > 0 && step_ending(it) == Some(StepEnding::Sent));
        let mut held = self.transaction.lock_unless_held(&all).await?;
        if !for_inboxes.is_empty() && !self.transaction.try_lock_inboxes().await? {
            held.extend(for_inboxes);
        }
        for jobs in results.iter().filter_map(job_of).collect::<Vec<Uuid>>().chunks(CHUNK_ROWS) {
            let jobs = self.transaction.lock_schedules_unless_held(jobs).await?;
            held.extend(ids_of(&|result| job_of(result).is_some_and(|job| jobs.contains(&job))));
        }
        for id in made_good {
            if !self.transaction.lock_unless_held(&self.transaction.later_steps(id).await?).await?.is_empty() {
                held.insert(id);
            }
        }
        Ok(held)
    }

    /// Records `results`, which are sorted by id and distinct, and whose rows are locked.
    pub async fn record<'r>(&mut self, results: &[&'r AttemptResult]) -> Result<Vec<RecordedRow<'r>>, StoreError> {
        let rows = self.transaction.record(results).await?;
        self.arm(rows.iter().filter_map(|row| row.alarm));
        self.follow_up(&rows).await?;
        let jobs: Vec<Uuid> = rows.iter().filter_map(|row| row.result.claimed.notification.job()).collect();
        self.continue_jobs(&jobs).await.map(|()| rows)
    }

    /// Each round locks one step of each chain, so that a step which is being made at this moment is found by the next.
    pub async fn cancel_offspring(
        &mut self,
        ids: &[NotificationId],
        kin: Kin,
        reason: CancelReason,
    ) -> Result<(), StoreError> {
        let mut steps = ids.to_vec();
        while !steps.is_empty() {
            steps = self.transaction.ids_made_from(&steps, kin).await?;
            self.cancel_only(&steps, reason).await?;
        }
        Ok(())
    }

    /// Leaves the later steps that exist. An app is not told of a cancel, which follows from what it has asked for.
    pub async fn cancel_only(
        &self,
        ids: &[NotificationId],
        reason: CancelReason,
    ) -> Result<Vec<(NotificationId, Progress)>, StoreError> {
        let mut cancelled = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            let mut unsent = self.transaction.cancel(chunk, reason, self.actor.as_deref().unwrap_or(PUNCTUAL)).await?;
            if unsent.len() < chunk.len() {
                self.transaction.stop_chains_at(chunk).await?;
            }
            cancelled.append(&mut unsent);
        }
        Ok(cancelled)
    }

    /// Writes what follows from recorded attempts. Nothing follows if a cancel has overruled one, or for a person who was
    /// erased during it.
    async fn follow_up(&mut self, rows: &[RecordedRow<'_>]) -> Result<(), StoreError> {
        let upheld = rows.iter().filter(|row| row.status == row.result.outcome.status() && !row.is_erased);
        let results: Vec<&AttemptResult> = upheld.map(|row| row.result).collect();
        let those = |test: &dyn Fn(&AttemptResult) -> bool| -> Vec<&AttemptResult> {
            results.iter().copied().filter(|result| test(result)).collect()
        };
        let failed = those(&|result| result.outcome.status() == Status::Failed);
        let (uncounted, waiting) = (those(&frees_cap), those(&|result| result.outcome.status() == Status::Pending));
        let for_inboxes = those(&|result| is_for_inbox(result, self.channels));
        if self.timer.broker_state() != BrokerState::None {
            let failed: Vec<&ClaimedNotification> = failed.iter().map(|result| &result.claimed).collect();
            self.transaction.note_dead_letters(&failed).await?;
        }
        self.release_cap_uses(&uncounted).await?;
        self.catch_up_waiting(&waiting).await?;
        self.continue_chains(results.iter().filter_map(|result| Some((result.id(), step_ending(result)?))).collect())
            .await?;
        self.transaction.add_to_inboxes(&for_inboxes).await?;
        let mut callbacks: Vec<Notification> = results.iter().filter_map(|it| callback(it, self.channels)).collect();
        self.create(&mut callbacks).await.map(drop)
    }

    /// Only a notification none of whose attempts may have arrived stops counting against its cap.
    async fn release_cap_uses(&self, results: &[&AttemptResult]) -> Result<(), StoreError> {
        let ids: Vec<NotificationId> = results.iter().map(|result| result.id()).collect();
        let rows = self.transaction.find_many(&ids).await?.into_iter().filter(|stored| !stored.may_have_arrived());
        self.transaction.release_cap_uses(&rows.map(|stored| stored.notification.id).collect::<Vec<_>>()).await
    }
}

impl Service {
    /// Records `results`, but for those whose rows are locked: a process that froze while it held one row must not keep
    /// the rest unrecorded. It is safe to repeat, and a result that a newer claim has overtaken changes nothing.
    pub async fn record<'a>(&self, results: &'a [AttemptResult], locks: Locks) -> Result<Recorded<'a>, StoreError> {
        let mut newest: Vec<&AttemptResult> = results.iter().collect();
        newest.sort_by_key(|result| (result.id(), Reverse((result.claimed.attempt, result.claimed.lease_until))));
        newest.dedup_by_key(|result| result.id());
        let is_sent = |result: &&AttemptResult| result.outcome == AttemptOutcome::Sent;
        // Successes from which nothing follows need no transaction.
        let is_final = |it: &&AttemptResult| {
            is_sent(it)
                && it.callback_url.is_none()
                && step_ending(it).is_none()
                && job_of(it).is_none()
                && !is_for_inbox(it, &self.channels)
        };
        if locks == Locks::Unlikely && newest.iter().all(is_final) {
            match self.store.writer().record_sent(&newest).await {
                Err(StoreError::Collided) => {}
                recorded => return recorded.map(|()| Recorded { upheld: newest, ..Recorded::default() }),
            }
        }
        let mut work = self.begin().await?;
        let locked = work.lock_for_record(&newest).await?;
        newest.retain(|result| !locked.contains(&result.id()));
        let rows = work.record(&newest).await?;
        work.commit().await?;
        let unsent = rows.iter().filter(|row| row.status == row.result.outcome.status() && !is_sent(&row.result));
        Ok(Recorded {
            upheld: newest.into_iter().filter(is_sent).chain(unsent.map(|row| row.result)).collect(),
            locked,
        })
    }
}

fn job_of(result: &&AttemptResult) -> Option<Uuid> {
    result.claimed.notification.job()
}

fn is_for_inbox(AttemptResult { claimed, outcome, .. }: &AttemptResult, channels: &Channels) -> bool {
    let about = &claimed.notification;
    *outcome == AttemptOutcome::Sent && about.contact.is_some() && channels.of(&about.app).is_inbox(&about.channel)
}

/// Whether the attempt may have been counted against a cap, and has surely not arrived.
fn frees_cap(result: &AttemptResult) -> bool {
    let has_sent_nothing = result.outcome.failure().is_none_or(|failure| failure.outcome == Outcome::Refused);
    result.is_counted_against_cap
        && !matches!(result.outcome.status(), Status::Sent | Status::Sending)
        && has_sent_nothing
}

/// Present if the notification has a chain, and that goes on.
fn step_ending(AttemptResult { claimed, outcome, .. }: &AttemptResult) -> Option<StepEnding> {
    match outcome {
        _ if claimed.notification.extras.then.is_empty() => None,
        AttemptOutcome::Sent => Some(StepEnding::Sent),
        AttemptOutcome::Failed { .. } | AttemptOutcome::Cancelled { reason: CancelReason::NoAddress } => {
            Some(StepEnding::Undelivered)
        }
        _ => None,
    }
}

/// A callback belongs to the annex `APP/callbacks`, which keeps it out of the app's lists and causes no further callback.
/// It has the owner and the contact that it tells of, so that their erasure finds it.
fn callback(result: &AttemptResult, channels: &Channels) -> Option<Notification> {
    let AttemptResult { claimed, outcome, ended, callback_url, .. } = result;
    let (url, about, status) = (callback_url.as_deref()?, &claimed.notification, outcome.status());
    let data = json!({
        "id": about.id,
        "status": status,
        "reason": outcome.cancel_reason(),
        "owner": about.named_owner(),
        "contact": about.contact,
        "key": about.key,
        "group": about.group,
        "channel": about.channel,
        "triggerTime": about.trigger_time,
        "finishTime": ended,
        "attempts": claimed.attempt - i32::from(matches!(status, Status::Expired | Status::Cancelled)),
        "lastError": outcome.failure(),
    });
    Some(Notification {
        app: callbacks_of(&about.app),
        owner: about.owner.clone(),
        contact: about.contact.clone(),
        channel: "webhook".into(),
        to: Some(url.into()),
        content: format!("notification.{}", status.as_str().to_lowercase()),
        data: Some(data.to_string()),
        traceparent: about.traceparent.clone(),
        destination: channels.of_operator().destination("webhook", Some(url)),
        priority: about.priority,
        ..Notification::new(*ended)
    })
}

pub(crate) fn callbacks_of(app: &str) -> String {
    format!("{app}/callbacks")
}
