//! The one way out. A notification ends SENT, FAILED, EXPIRED or CANCELLED only through this file, which writes what
//! follows from that in the same transaction. An ending is final, but for a retry or a cancel of what has FAILED.

use std::{cmp::Reverse, collections::HashSet};

use punctual_channels::{Channels, Message};
use punctual_shared::{
    domain::{
        AttemptOutcome, AttemptResult, ClaimedNotification, DestinationId, Notification, NotificationId, Progress,
        Status,
    },
    store::{CHUNK_ROWS, RecordedRow, StoreError},
    timer::BrokerState,
};
use serde_json::json;

use crate::{service::Service, unit_of_work::UnitOfWork};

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

/// A notification that has just ended.
enum Ending<'a> {
    /// By an attempt, as SENT, FAILED or EXPIRED.
    Attempted(&'a AttemptResult),
    Cancelled,
}

impl Ending<'_> {
    /// The notification that tells its app. An app is not told of a cancel, which it has asked for itself.
    fn callback(&self, channels: &Channels) -> Option<Notification> {
        let Self::Attempted(result) = self else { return None };
        Some(callback(result.callback_url.as_deref()?, result, channels))
    }

    fn dead_letter(&self) -> Option<&ClaimedNotification> {
        let Self::Attempted(result) = self else { return None };
        (result.outcome.status() == Status::Failed).then_some(&result.claimed)
    }
}

impl UnitOfWork<'_> {
    /// Cancels those of `ids` that could still be sent, and returns how each of those now stands.
    pub async fn cancel(&mut self, ids: &[NotificationId]) -> Result<Vec<(NotificationId, Progress)>, StoreError> {
        let mut cancelled = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            cancelled.append(&mut self.transaction.cancel(chunk).await?);
        }
        let ended = cancelled.iter().filter(|(_, progress)| progress.status == Status::Cancelled);
        self.follow_up(ended.map(|_| Ending::Cancelled).collect()).await?;
        Ok(cancelled)
    }

    async fn follow_up(&mut self, endings: Vec<Ending<'_>>) -> Result<(), StoreError> {
        if self.timer.broker_state() != BrokerState::None {
            let failed: Vec<&ClaimedNotification> = endings.iter().filter_map(Ending::dead_letter).collect();
            self.transaction.note_dead_letters(&failed).await?;
        }
        let callbacks: Vec<Notification> = endings.iter().filter_map(|ending| ending.callback(self.channels)).collect();
        self.create(&callbacks).await.map(drop)
    }
}

impl Service {
    /// Records `results`, but for those whose rows are locked: a process that froze while it held one row must not keep
    /// the rest unrecorded. It is safe to repeat, and a result that a newer claim has overtaken changes nothing.
    pub async fn record<'a>(&self, results: &'a [AttemptResult], locks: Locks) -> Result<Recorded<'a>, StoreError> {
        let mut newest: Vec<&AttemptResult> = results.iter().collect();
        newest.sort_by_key(|result| (result.id(), Reverse((result.claimed.attempt, result.claimed.lease_until))));
        newest.dedup_by_key(|result| result.id());

        // Successes from which nothing follows need no transaction.
        let is_sent = |result: &&AttemptResult| result.outcome == AttemptOutcome::Sent;
        if locks == Locks::Unlikely && newest.iter().all(|result| is_sent(result) && result.callback_url.is_none()) {
            match self.store.writer().record_sent(&newest).await {
                Err(StoreError::Collided) => {}
                recorded => return recorded.map(|()| Recorded { upheld: newest, ..Recorded::default() }),
            }
        }
        let mut work = self.begin().await?;
        let ids: Vec<NotificationId> = newest.iter().map(|result| result.id()).collect();
        let locked = work.transaction.lock_unless_held(&ids).await?;
        newest.retain(|result| !locked.contains(&result.id()));
        let rows = work.transaction.record(&newest).await?;
        work.arm(rows.iter().filter_map(|row| row.alarm));
        work.follow_up(rows.iter().filter_map(ending_of).collect()).await?;
        work.commit().await?;

        let unsent = rows.iter().filter(|row| row.status == row.result.outcome.status() && !is_sent(&row.result));
        Ok(Recorded {
            upheld: newest.into_iter().filter(is_sent).chain(unsent.map(|row| row.result)).collect(),
            locked,
        })
    }
}

fn ending_of<'a>(row: &RecordedRow<'a>) -> Option<Ending<'a>> {
    match row.status {
        Status::Pending | Status::Sending => None,
        Status::Cancelled => Some(Ending::Cancelled),
        Status::Sent | Status::Failed | Status::Expired => Some(Ending::Attempted(row.result)),
    }
}

/// A callback belongs to the annex `APP/callbacks`, which keeps it out of the app's lists and causes no further callback.
fn callback(
    url: &str,
    AttemptResult { claimed, outcome, ended, .. }: &AttemptResult,
    channels: &Channels,
) -> Notification {
    let (about, status) = (&claimed.notification, outcome.status());
    let data = json!({
        "id": about.id,
        "status": status,
        "owner": about.named_owner(),
        "key": about.key,
        "group": about.group,
        "channel": about.channel,
        "triggerTime": about.trigger_time,
        "finishTime": ended,
        "attempts": claimed.attempt - i32::from(*outcome == AttemptOutcome::Expired),
        "lastError": outcome.failure(),
    });
    let content = format!("notification.{}", status.as_str().to_lowercase());
    // An address that is no longer allowed fails when it is sent, where an operator can see it.
    let route =
        channels.route(&Message { channel: Some("webhook"), to: Some(url), content: &content, ..Message::default() });
    let destination = route.map_or(DestinationId::of_channel("webhook"), |route| route.destination);
    Notification {
        app: format!("{}/callbacks", about.app),
        channel: "webhook".into(),
        to: Some(url.into()),
        content,
        data: Some(data.to_string()),
        traceparent: about.traceparent.clone(),
        destination,
        priority: about.priority,
        ..Notification::new(*ended)
    }
}
