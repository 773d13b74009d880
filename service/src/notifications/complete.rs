//! Takes an app's report on an attempt that its webhook answered with 202.

use punctual_channels::{Advice, SendError};
use punctual_shared::{
    domain::{AttemptOutcome, AttemptResult, Failure, Outcome, Status, StoredNotification},
    metrics::OutcomeLabels,
    store::StoreError,
};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{find::Target, view::NotificationView};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::read,
    results::result_of,
    service::Service,
    unit_of_work::UnitOfWork,
};

#[derive(Deserialize, ToSchema)]
pub struct Completion {
    /// The webhook's `attempt`, so that a late report cannot end a newer attempt.
    #[serde(deserialize_with = "read::version")]
    #[schema(examples(1))]
    attempt: i64,
    /// Why it failed, if it did. It is then retried like any other failure.
    #[serde(default, deserialize_with = "read::content")]
    error: Option<String>,
}

impl Service {
    /// It may overtake the 202, and is safe to repeat. A success that comes late stands until the next attempt begins.
    pub async fn complete(&self, caller: &Caller, target: Target<'_>, report: Completion) -> Result<NotificationView> {
        let app = self.store.app(&self.find(caller, target).await?.notification.app).await?;
        let complete = async |work: &mut UnitOfWork<'_>, stored: StoredNotification| {
            if !is_news(&stored, &report)? {
                return Ok((stored, false));
            }
            let (started, claimed) = (stored.progress.accepted_start.unwrap_or(self.now()), stored.into_claim());
            let outcome = report.error.as_ref().map_or(AttemptOutcome::Sent, |message| {
                let failure = Failure::new("job_failed", message, Outcome::Refused);
                self.after_error(&claimed, SendError { failure, advice: Advice::Retry, retry_after: None })
            });
            let result = AttemptResult { started, ..result_of(claimed, &app, outcome, self.now()) };
            if work.record(&[&result]).await?.is_empty() {
                return Err(Error::conflict("attempt_ended", "the attempt has ended, and it has been changed since"));
            }
            Ok((work.transaction.find(result.id()).await?.ok_or(StoreError::Collided)?, true))
        };
        let (stored, is_recorded) = self.change(caller, target, complete).await?;
        if is_recorded {
            self.count_completion(&stored);
        }
        Ok(stored.into())
    }

    fn count_completion(&self, StoredNotification { notification, progress }: &StoredNotification) {
        let outcome = match progress.status {
            Status::Sent => "sent",
            Status::Pending => "retried",
            Status::Failed => "failed",
            _ => return,
        };
        self.metrics.outcomes.get_or_create(&OutcomeLabels { channel: notification.channel.clone(), outcome }).inc();
        if progress.status != Status::Sent {
            let (id, app, attempt) = (notification.id, &notification.app, progress.attempts);
            tracing::warn!(%id, app, attempt, outcome, "a job has reported a failure");
        }
    }
}

/// False for a report that says what is known already. One that comes too late, or contradicts that, is refused.
fn is_news(StoredNotification { notification, progress }: &StoredNotification, report: &Completion) -> Result<bool> {
    let (latest, status, has_failed) = (i64::from(progress.attempts), progress.status, report.error.is_some());
    if notification.extras.complete_within.is_none() && !progress.is_erased {
        return Err(Error::conflict(
            "not_a_job",
            "it has no completeWithin, so its webhook's answer ends each attempt",
        ));
    } else if report.attempt != latest || latest == 0 {
        return Err(Error::conflict("stale_attempt", format!("attempt: is not the latest; it has had {latest}")));
    }
    match (status, has_failed) {
        (Status::Sending, _) | (Status::Pending, false) => Ok(true),
        (Status::Sent, false) => Ok(false),
        (_, true) if status != Status::Sent => Ok(false),
        _ => Err(Error::conflict("attempt_ended", format!("the attempt has ended, and it is {status}"))),
    }
}
