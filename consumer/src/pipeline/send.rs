//! Sends a prepared notification, to its own recipient or to each of its contact's addresses.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::{FutureExt, future::join_all};
use punctual_channels::{Advice, Outgoing, Receipt, SendError};
use punctual_shared::{
    domain::{Addresses, ClaimedNotification, Failure, Moment, Notification, Outcome},
    store::App,
};
use tracing::debug;

use super::prepare::Draft;
use crate::Consumer;

impl Consumer {
    pub(super) async fn send(
        &self,
        row: &mut ClaimedNotification,
        app: &App,
        draft: &mut Draft,
        limit: Duration,
        now: Moment,
    ) -> Result<Receipt, SendError> {
        let outgoing = draft.outgoing(&row.notification, row.attempt, app, now);
        let sent = match draft.addresses.is_empty() {
            true => self.send_one(outgoing, limit).await,
            false => Box::pin(self.send_to_addresses(row, app, draft, limit, now)).await,
        };
        sent.map_err(|error| match error.failure.code.as_str() {
            // As with any other error of a template, an edit can still mend one that is too long for its channel.
            "invalid_message" if draft.is_rendered => SendError { advice: Advice::Retry, ..error },
            _ => error,
        })
    }

    /// It is sent if any address takes it. Those that are dead are taken from the contact.
    async fn send_to_addresses(
        &self,
        row: &mut ClaimedNotification,
        app: &App,
        draft: &mut Draft,
        limit: Duration,
        now: Moment,
    ) -> Result<Receipt, SendError> {
        let addresses = std::mem::take(&mut draft.addresses);
        let copies: Vec<Notification> = addresses[1..]
            .iter()
            .map(|to| Notification { to: Some(to.clone()), ..(*row.notification).clone() })
            .collect();
        row.notification.to = addresses.first().cloned();
        let each = [&*row.notification].into_iter().chain(&copies);
        let sends: Vec<_> = each.map(|to| self.send_one(draft.outgoing(to, row.attempt, app, now), limit)).collect();

        let (mut taken, mut dead, mut errors, mut first) = (Vec::new(), Vec::new(), Vec::new(), None);
        for (address, sent) in addresses.into_iter().zip(join_all(sends).await) {
            match sent {
                Ok(receipt) => {
                    taken.push(address);
                    first.get_or_insert(receipt);
                }
                Err(error) => {
                    dead.extend(error.is_dead_token().then_some(address));
                    errors.push(error);
                }
            }
        }
        // If this fails, the next send finds them dead again.
        if !dead.is_empty()
            && let Err(error) = self.service.forget_addresses(&row.notification, &dead).await
        {
            debug!(id = %row.notification.id, %error, "a dead address was not taken from its contact");
        }
        draft.sent_as.to = Addresses::of(taken);
        most_hopeful(errors).filter(|_| first.is_none()).map_or(Ok(first.unwrap_or_default()), Err)
    }

    async fn send_one(&self, outgoing: Outgoing<'_>, limit: Duration) -> Result<Receipt, SendError> {
        let may_outlast_stop = limit > self.settings.send_timeout || outgoing.notification.extras.check.is_some();
        self.contain(self.service.channels.send(&outgoing), limit, may_outlast_stop).await
    }

    /// Turns a hang or a panic into an error. A call that `may_outlast_stop` is cut off when a stop has waited as long as
    /// for any other, since one app's long `timeout` must not keep the process from being replaced.
    pub(super) async fn contain<T>(
        &self,
        call: impl Future<Output = Result<T, SendError>>,
        limit: Duration,
        may_outlast_stop: bool,
    ) -> Result<T, SendError> {
        let unknown = |code: &str, message: String, advice: Advice| {
            Err(SendError { failure: Failure::new(code, message, Outcome::Unknown), advice, retry_after: None })
        };
        tokio::select! {
            biased;
            result = tokio::time::timeout(limit, AssertUnwindSafe(call).catch_unwind()) => match result {
                Ok(Ok(result)) => result,
                Ok(Err(_)) => unknown("panic", "the channel panicked; the consumer's log has the details".into(), Advice::Retry),
                Err(_) => unknown("timeout", format!("no answer within {limit:?}"), Advice::Unreachable),
            },
            () = self.cut_off.cancelled(), if may_outlast_stop => {
                unknown("interrupted", "the consumer was stopped before an answer came".into(), Advice::Retry)
            }
        }
    }
}

impl Draft {
    fn outgoing<'a>(&'a self, notification: &'a Notification, attempt: i32, app: &'a App, now: Moment) -> Outgoing<'a> {
        let (html, unsubscribe_url) = (self.html.as_deref(), self.unsubscribe_url.as_deref());
        Outgoing { html, unsubscribe_url, ..Outgoing::new(notification, attempt, now, app.secrets(now)) }
    }
}

/// The first error after which another attempt is worth it, if there is one. It is unknown if any outcome is.
fn most_hopeful(errors: Vec<SendError>) -> Option<SendError> {
    let may_have_arrived = errors.iter().any(|error| error.failure.outcome == Outcome::Unknown);
    let mut error =
        errors.into_iter().min_by_key(|error| (error.advice == Advice::Permanent, error.is_dead_token()))?;
    if may_have_arrived {
        error.failure.outcome = Outcome::Unknown;
    }
    Some(error)
}
