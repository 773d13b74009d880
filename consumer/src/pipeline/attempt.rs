//! One attempt at one claimed row. Whatever goes wrong in it stays in it.

use std::{borrow::Cow, time::Duration};

use punctual_channels::{Advice, SendError};
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, ClaimedNotification, Moment, SentAs, Timeout},
    store::{App, StoreError},
};

use super::{prepare::Draft, retry};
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

impl DestinationSignal {
    pub(super) fn of<T>(result: &Result<T, SendError>) -> Self {
        match result {
            Err(SendError { advice: Advice::Unreachable, .. }) => Self::Unreachable,
            Err(SendError { advice: Advice::Throttled, retry_after, .. }) => Self::Throttled(*retry_after),
            _ => Self::Answered,
        }
    }
}

impl Consumer {
    pub(crate) async fn attempt(&self, mut row: ClaimedNotification) -> (AttemptResult, DestinationSignal) {
        let Ok(app) = self.apps.get(&self.service.store, &row).await else {
            return (self.release(row), DestinationSignal::None);
        };
        let own_timeout = self.service.channels.timeout(&row.notification);
        let (limit, mut draft) = (own_timeout.map_or(self.settings.send_timeout, Timeout::duration), Draft::default());
        // The futures are boxed, so that they do not enlarge that of a plain send.
        let mut ready = match row.notification.is_plain() {
            true => Ok(()),
            false => Box::pin(self.prepare(&mut row, &app, limit, &mut draft)).await,
        };
        if ready.is_ok() && (own_timeout.is_some() || !row.notification.is_plain()) {
            Box::pin(self.fit_lease(&mut row, limit)).await;
        }
        let started = self.service.now();
        ready = ready.and_then(|()| self.may_begin(&row, limit, started));
        let (outcome, signal) = match ready {
            Err(instead) => (instead, DestinationSignal::None),
            Ok(()) => {
                let sent = self.send(&mut row, &app, &mut draft, limit, started).await;
                let signal = DestinationSignal::of(&sent);
                (sent.map_or_else(|error| self.after_error(&row, error), |()| AttemptOutcome::Sent), signal)
            }
        };
        let Draft { sent_as, is_counted_against_cap, .. } = draft;
        let sent_as = (outcome == AttemptOutcome::Sent && sent_as != SentAs::default()).then(|| sent_as.into());
        let result = result_of(row, &app, outcome, self.service.now());
        (AttemptResult { started, sent_as, is_counted_against_cap, ..result }, signal)
    }

    /// Whether a call that may take up to `limit` can begin at `now`. An error is what happens instead.
    ///
    /// It is asked at the last moment, so a consumer that wakes from a freeze leaves the row to its new holder.
    pub(super) fn may_begin(
        &self,
        row: &ClaimedNotification,
        limit: Duration,
        now: Moment,
    ) -> Result<(), AttemptOutcome> {
        if !self.has_lease_for(row, limit, now) {
            return Err(AttemptOutcome::Released { due: row.due });
        }
        row.instead_of_sending(now).map_or(Ok(()), Err)
    }

    fn has_lease_for(&self, row: &ClaimedNotification, limit: Duration, now: Moment) -> bool {
        now + limit + self.settings.lease / 10 <= row.lease_until
    }

    /// Extends the lease for a call that may take more than half of the usual one, or more than is left of it. If that
    /// fails, the lease stays too short, and the row is given back.
    pub(super) async fn fit_lease(&self, row: &mut ClaimedNotification, limit: Duration) {
        let (lease, now) = (self.settings.lease, self.service.now());
        if (limit > lease / 2 || !self.has_lease_for(row, limit, now))
            && matches!(self.service.store.writer().extend_lease(row, now + limit + lease).await, Ok(true))
        {
            row.lease_until = now + limit + lease;
        }
    }

    pub(super) fn after_error(&self, row: &ClaimedNotification, error: SendError) -> AttemptOutcome {
        // The clock rounds down, and a wait that a receiver asked for must not come out short.
        let now = self.service.now() + Duration::from_millis(1);
        retry::after_error(row, error, now, &self.retry_delays(row), rand::random())
    }

    /// The notification's own, or its channel's, or the setting.
    pub(crate) fn retry_delays(&self, row: &ClaimedNotification) -> Cow<'_, [Duration]> {
        let own = self.service.channels.retry_delays(&row.notification);
        own.map_or(Cow::Borrowed(&self.settings.retry_delays), |delays| delays.durations().into())
    }

    /// Gives `row` back unsent, to its old place in line.
    pub(crate) fn release(&self, row: ClaimedNotification) -> AttemptResult {
        let outcome = AttemptOutcome::Released { due: row.due };
        AttemptResult::new(row, outcome, self.service.now())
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
            results.push(result_of(row, &app, outcome, now));
        }
        Ok(results)
    }
}

fn result_of(claimed: ClaimedNotification, app: &App, outcome: AttemptOutcome, now: Moment) -> AttemptResult {
    // A notification in one of the app's annexes causes no callback.
    let has_callback = app.rules.hears_of(outcome.status()) && claimed.notification.app == app.name;
    let callback_url = app.callback_url.as_ref().filter(|_| has_callback).cloned();
    AttemptResult { callback_url, ..AttemptResult::new(claimed, outcome, now) }
}
