//! One attempt at one claimed row. Whatever goes wrong in it stays in it.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::FutureExt;
use punctual_channels::{Advice, Outgoing, SendError};
use punctual_shared::{
    notification::{Failure, Moment, Outcome},
    store::{Claimed, Ending, Verdict},
};

use crate::{Consumer, retry};

/// What an attempt showed of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    /// Nothing was sent.
    None,
    Answered,
    Unreachable,
    Throttled(Option<Duration>),
}

impl Consumer {
    pub(crate) async fn attempt(&self, row: Claimed) -> (Verdict, Sign) {
        let Ok(app) = self.app_of(&row).await else { return (self.release(row), Sign::None) };
        let (clock, limit) = (self.store.clock(), self.settings.send_timeout);

        // Checked at the last moment, so a consumer that wakes from a freeze leaves the row to its new holder.
        let started = clock.now();
        if started + limit + self.settings.lease / 10 > row.lease_until {
            return (self.release(row), Sign::None);
        }
        if let Some(ending) = retry::instead_of_sending(&row, started) {
            return (self.verdict(row, &app, ending, started, started), Sign::None);
        }

        let outgoing = Outgoing {
            notification: &row.notification,
            attempt: row.attempt,
            now: started,
            secrets: app.secrets(started),
        };
        let result = contain(self.channels.send(&outgoing), limit).await;
        let ended = clock.now();
        let sign = match &result {
            Err(SendError { advice: Advice::Unreachable, .. }) => Sign::Unreachable,
            Err(SendError { advice: Advice::Throttled, retry_after, .. }) => Sign::Throttled(*retry_after),
            _ => Sign::Answered,
        };
        let ending = match result {
            Ok(()) => Ending::Sent,
            Err(error) => {
                retry::after_error(&row, error, next_millisecond(ended), &self.settings.retry_delays, rand::random())
            }
        };
        (self.verdict(row, &app, ending, started, ended), sign)
    }

    /// Gives `row` back unsent, to its old place in line.
    pub(crate) fn release(&self, row: Claimed) -> Verdict {
        let now = self.store.clock().now();
        let ending = Ending::Released { due: row.due };
        Verdict { claimed: row, ending, started: now, ended: now, callback: None }
    }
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
