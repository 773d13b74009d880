//! Asks an app whether a notification is still wanted, and acts on the answer.

use std::time::Duration;

use punctual_channels::{Advice, CheckReply, Outgoing, SendError, recipient_host};
use punctual_service::{check_answer::CheckAnswer, limits::POSTPONEMENTS};
use punctual_shared::{
    domain::{AttemptOutcome, CancelReason, ClaimedNotification, Failure, NameHash, Outcome, Period, Scope},
    store::App,
};
use tracing::warn;

use super::{attempt::DestinationSignal, prepare::Draft};
use crate::Consumer;

impl Consumer {
    pub(super) async fn check(
        &self,
        row: &mut ClaimedNotification,
        app: &App,
        limit: Duration,
        draft: &mut Draft,
    ) -> Result<(), AttemptOutcome> {
        let Some(url) = row.notification.extras.check.clone() else { return Ok(()) };
        let answer = match self.ask(row, &url, app, limit).await? {
            CheckReply::Send => CheckAnswer::default(),
            CheckReply::Cancel => return Err(AttemptOutcome::Cancelled { reason: CancelReason::Check }),
            CheckReply::Changes(body) => CheckAnswer::read(&body)
                .map_err(|cause| self.fail(row, "check_bad_answer", format!("the check's answer {cause}")))?,
        };
        if let Some(delay) = answer.delay {
            return Err(self.postpone(row, delay));
        }
        // A check can take seconds, and a cancel or an erasure that came meanwhile can still be obeyed.
        let stored = self.service.store.reader().find(row.notification.id).await.map_err(|_| self.later())?;
        if stored.is_none_or(|stored| stored.is_cancelled()) {
            return Err(self.later());
        }
        let about = &mut row.notification;
        draft.sent_as.title.clone_from(&answer.title);
        (about.title, about.data) = (answer.title.or(about.title.take()), answer.data.or(about.data.take()));
        about.content = answer.content.unwrap_or_else(|| std::mem::take(&mut about.content));
        Ok(())
    }

    /// While the check's host is down, the row waits and keeps its attempts. Its destination hears nothing of that.
    async fn ask(
        &self,
        row: &mut ClaimedNotification,
        url: &str,
        app: &App,
        limit: Duration,
    ) -> Result<CheckReply, AttemptOutcome> {
        let checker = &self.service.channels.checker;
        let host = checker.accept(url).map_err(|invalid| self.fail(row, "check_forbidden", invalid.to_string()))?;
        self.fit_lease(row, limit).await;
        let (scope, now) = (Scope { destination: host, app: NameHash::of(&app.name) }, self.service.now());
        self.may_begin(row, limit, now)?;
        let admitted = self.check_circuits.lock().admit(scope, now, limit, self.settings.outage_patience);
        admitted.map_err(|until| AttemptOutcome::Released { due: row.notification.due_from(until, now) })?;

        let outgoing = Outgoing::new(&row.notification, row.attempt, now, app.secrets(now));
        let reply = self.contain(checker.ask(url, &outgoing), limit, true).await;
        if self.check_circuits.lock().observe(scope, DestinationSignal::of(&reply), self.service.now()) {
            warn!(
                app = app.name,
                host = recipient_host(url),
                "a check's host is down; only probes go to it until it answers"
            );
        }
        reply.map_err(|SendError { failure, retry_after, .. }| {
            let failure = Failure::new(format!("check_{}", failure.code), failure.message, Outcome::Refused);
            self.service.after_error(row, SendError { failure, advice: Advice::Retry, retry_after })
        })
    }

    fn postpone(&self, row: &ClaimedNotification, delay: Period) -> AttemptOutcome {
        let (about, now) = (&row.notification, self.service.now());
        match delay.after_in_range(now, &about.zone(), now) {
            Err(reason) => self.fail(row, "check_bad_answer", format!("the check's delay is too long: {reason}")),
            Ok(time) if about.extras.postponements < POSTPONEMENTS => {
                AttemptOutcome::Postponed { due: about.due_from(time, now) }
            }
            Ok(_) => {
                let cause = format!("the check has asked for a delay {POSTPONEMENTS} times, which is the limit");
                AttemptOutcome::Failed { failure: Failure::new("check_delayed_too_often", cause, Outcome::Refused) }
            }
        }
    }
}
