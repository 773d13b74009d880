//! Makes the result of an attempt, whether a consumer has made the attempt or its app reports on it.

use std::{borrow::Cow, time::Duration};

use punctual_channels::SendError;
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, ClaimedNotification, Moment},
    store::App,
};

use crate::{next_attempt, service::Service};

impl Service {
    pub fn after_error(&self, row: &ClaimedNotification, error: SendError) -> AttemptOutcome {
        // The clock rounds down, and a wait that a receiver asked for must not come out short.
        let now = self.now() + Duration::from_millis(1);
        next_attempt::after_error(row, error, now, &self.retry_delays(row), rand::random())
    }

    /// The notification's own, or its channel's, or the setting.
    pub fn retry_delays(&self, row: &ClaimedNotification) -> Cow<'_, [Duration]> {
        let own = self.channels.retry_delays(&row.notification);
        own.map_or(Cow::Borrowed(&self.settings.retry_delays), |delays| delays.durations().into())
    }
}

pub fn result_of(claimed: ClaimedNotification, app: &App, outcome: AttemptOutcome, now: Moment) -> AttemptResult {
    // A notification in one of the app's annexes causes no callback.
    let has_callback = app.rules.hears_of(outcome.status()) && claimed.notification.app == app.name;
    let callback_url = app.callback_url.as_ref().filter(|_| has_callback).cloned();
    AttemptResult { callback_url, ..AttemptResult::new(claimed, outcome, now) }
}
