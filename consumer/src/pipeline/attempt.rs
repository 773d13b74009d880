//! One attempt at one claimed row. Whatever goes wrong in it stays in it.

use std::time::Duration;

use punctual_channels::{Advice, Receipt, SendError};
use punctual_service::result_of;
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, ClaimedNotification, Moment, Outcome, Period, SentAs, Timeout},
    store::StoreError,
};

use super::prepare::Draft;
use crate::Consumer;

/// What an attempt showed of its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DestinationSignal {
    /// Nothing was sent.
    None,
    Answered,
    Unreachable,
    Throttled(Option<Duration>),
    SenderRefused(Option<Duration>),
}

impl DestinationSignal {
    pub(super) fn of<T>(result: &Result<T, SendError>) -> Self {
        match result {
            Err(SendError { advice: Advice::Unreachable, .. }) => Self::Unreachable,
            Err(SendError { advice: Advice::Throttled, retry_after, .. }) => Self::Throttled(*retry_after),
            Err(SendError { advice: Advice::SenderRefused, retry_after, .. }) => Self::SenderRefused(*retry_after),
            _ => Self::Answered,
        }
    }
}

impl Consumer {
    pub(crate) async fn attempt(&self, mut row: ClaimedNotification) -> (AttemptResult, DestinationSignal) {
        let Ok(app) = self.apps.get(&self.service, &row).await else {
            return (self.release(row), DestinationSignal::None);
        };
        let own_timeout = self.service.channels.timeout(&row.notification);
        let (limit, mut draft) = (own_timeout.map_or(self.settings.send_timeout, Timeout::duration), Draft::default());
        // The futures are boxed, so that they do not enlarge that of a plain send.
        let mut ready = match row.notification.is_plain() {
            true => Ok(()),
            false => Box::pin(self.prepare(&mut row, &app, limit, &mut draft)).await,
        };
        // A job's lease covers its whole run before it is started, so that a 202 which is never recorded causes no overlap.
        let run_time = row.notification.extras.complete_within.and_then(Period::to_duration).unwrap_or_default();
        if ready.is_ok() && (own_timeout.is_some() || !row.notification.is_plain()) {
            Box::pin(self.fit_lease(&mut row, limit + run_time)).await;
        }
        let started = self.service.now();
        ready = ready.and_then(|()| self.may_begin(&row, limit + run_time, started));
        let (outcome, signal) = match ready {
            Err(instead) => (instead, DestinationSignal::None),
            Ok(()) => {
                let sent = self.send(&mut row, &app, &mut draft, limit, started).await;
                let signal = DestinationSignal::of(&sent);
                let outcome = match sent {
                    Ok(Receipt { is_only_accepted: true, .. }) if !run_time.is_zero() => {
                        AttemptOutcome::Accepted { until: self.service.now() + run_time }
                    }
                    Ok(Receipt { provider_id, .. }) => {
                        draft.sent_as.provider_id = provider_id;
                        AttemptOutcome::Sent
                    }
                    // The run may have begun, and a retry would overlap it. Only its own 500 says that its route has given up.
                    Err(SendError { failure, .. })
                        if !run_time.is_zero() && failure.outcome == Outcome::Unknown && failure.code != "http_500" =>
                    {
                        AttemptOutcome::Accepted { until: self.service.now() + run_time }
                    }
                    Err(error) => self.service.after_error(&row, error),
                };
                (outcome, signal)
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
            let (app, outcome) = (self.apps.get(&self.service, &row).await?, outcome(&row, now));
            results.push(result_of(row, &app, outcome, now));
        }
        Ok(results)
    }
}
