//! One attempt at one claimed row. Whatever goes wrong in it stays in it.

use std::{borrow::Cow, panic::AssertUnwindSafe, sync::atomic::Ordering, time::Duration};

use futures_util::FutureExt;
use punctual_channels::{Advice, Outgoing, SendError};
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, ClaimedNotification, Failure, Moment, Outcome, Timeout},
    store::{App, StoreError},
};

use super::retry;
use crate::Consumer;

/// What an attempt showed of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DestinationSignal {
    /// Nothing was sent.
    None,
    Answered,
    Unreachable,
    Throttled(Option<Duration>),
}

impl Consumer {
    pub(crate) async fn attempt(&self, mut row: ClaimedNotification) -> (AttemptResult, DestinationSignal) {
        let Ok(app) = self.apps.get(&self.service.store, &row).await else {
            return (self.release(row), DestinationSignal::None);
        };
        let (clock, own_timeout) = (self.service.store.clock(), self.service.channels.timeout(&row.notification));
        let limit = own_timeout.map_or(self.settings.send_timeout, Timeout::duration);
        if own_timeout.is_some() {
            // Boxed, so that this rare path does not enlarge the future of every send.
            Box::pin(self.fit_lease(&mut row, limit)).await;
        }

        // Checked at the last moment, so a consumer that wakes from a freeze leaves the row to its new holder.
        let started = clock.now();
        if started + limit + self.settings.lease / 10 > row.lease_until {
            return (self.release(row), DestinationSignal::None);
        }
        if let Some(outcome) = row.instead_of_sending(started) {
            return (result_of(row, &app, outcome, started, started), DestinationSignal::None);
        }

        let outgoing = Outgoing {
            notification: &row.notification,
            attempt: row.attempt,
            now: started,
            secrets: app.secrets(started),
        };
        let sent = contain(self.service.channels.send(&outgoing), limit).await;
        let ended = clock.now();
        let signal = match &sent {
            Err(SendError { advice: Advice::Unreachable, .. }) => DestinationSignal::Unreachable,
            Err(SendError { advice: Advice::Throttled, retry_after, .. }) => DestinationSignal::Throttled(*retry_after),
            _ => DestinationSignal::Answered,
        };
        let outcome = match sent {
            Ok(()) => AttemptOutcome::Sent,
            Err(error) => {
                retry::after_error(&row, error, next_millisecond(ended), &self.retry_delays(&row), rand::random())
            }
        };
        (result_of(row, &app, outcome, started, ended), signal)
    }

    /// Extends the lease of a send that may take more than half of the usual one. If that fails, the lease stays too
    /// short, and the row is given back.
    async fn fit_lease(&self, row: &mut ClaimedNotification, limit: Duration) {
        let (lease, end) = (self.settings.lease, self.service.now() + limit);
        if limit > lease / 2 && matches!(self.service.store.writer().extend_lease(row, end + lease).await, Ok(true)) {
            row.lease_until = end + lease;
        }
        self.long_sends_end.fetch_max(end.0, Ordering::Relaxed);
    }

    /// The notification's own, or its channel's, or the setting.
    pub(crate) fn retry_delays(&self, row: &ClaimedNotification) -> Cow<'_, [Duration]> {
        let own = self.service.channels.retry_delays(&row.notification);
        own.map_or(Cow::Borrowed(&self.settings.retry_delays), |delays| delays.durations().into())
    }

    /// Gives `row` back unsent, to its old place in line.
    pub(crate) fn release(&self, row: ClaimedNotification) -> AttemptResult {
        let now = self.service.now();
        let outcome = AttemptOutcome::Released { due: row.due };
        AttemptResult { claimed: row, outcome, started: now, ended: now, callback_url: None }
    }

    /// Gives each of `rows` an `outcome` at this moment, with no send.
    pub(crate) async fn results_without_send(
        &self,
        rows: Vec<ClaimedNotification>,
        outcome: impl Fn(&ClaimedNotification, Moment) -> AttemptOutcome,
    ) -> Result<Vec<AttemptResult>, StoreError> {
        let (now, mut results) = (self.service.now(), Vec::with_capacity(rows.len()));
        for row in rows {
            let (app, outcome) = (self.apps.get(&self.service.store, &row).await?, outcome(&row, now));
            results.push(result_of(row, &app, outcome, now, now));
        }
        Ok(results)
    }
}

fn result_of(
    claimed: ClaimedNotification,
    app: &App,
    outcome: AttemptOutcome,
    started: Moment,
    ended: Moment,
) -> AttemptResult {
    // A notification in one of the app's annexes causes no callback.
    let has_callback = outcome.status().is_finished() && claimed.notification.app == app.name;
    let callback_url = app.callback_url.as_ref().filter(|_| has_callback).cloned();
    AttemptResult { claimed, outcome, started, ended, callback_url }
}

/// The clock rounds down, and a wait that a receiver asked for must not come out short.
fn next_millisecond(now: Moment) -> Moment {
    now + Duration::from_millis(1)
}

/// Turns a hang or a panic into an error.
async fn contain(send: impl Future<Output = Result<(), SendError>>, limit: Duration) -> Result<(), SendError> {
    let unknown = |code: &str, message: String, advice: Advice| {
        Err(SendError { failure: Failure::new(code, message, Outcome::Unknown), advice, retry_after: None })
    };
    match tokio::time::timeout(limit, AssertUnwindSafe(send).catch_unwind()).await {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => {
            unknown("panic", "the channel panicked; the consumer's log has the details".into(), Advice::Retry)
        }
        Err(_) => unknown("timeout", format!("no answer within {limit:?}"), Advice::Unreachable),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_or_a_hang_is_a_failed_attempt_of_unknown_outcome() {
        let panicked = contain(async { panic!("a bug in a channel") }, Duration::from_secs(60)).await.unwrap_err();
        assert_eq!((panicked.failure.code.as_str(), panicked.failure.outcome), ("panic", Outcome::Unknown));
        let hung = contain(std::future::pending(), Duration::from_millis(1)).await.unwrap_err();
        assert_eq!((hung.failure.code.as_str(), hung.failure.outcome), ("timeout", Outcome::Unknown));
    }
}
