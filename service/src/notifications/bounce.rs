//! Takes an app's report that a SENT notification has failed after all, and starts the next step of its chain.

use std::time::Duration;

use punctual_shared::{
    domain::{Failure, Outcome, Status, StepEnding, StoredNotification},
    store::{Kin, StoreError},
};
use serde::Deserialize;
use tokio::time::{Instant, sleep};
use utoipa::ToSchema;

use super::{find::Target, view::NotificationView};
use crate::{
    caller::Caller,
    error::{Error, Result},
    input::read,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// A provider's report can overtake the record of the send, which follows within moments.
const MAX_WAIT_FOR_RECORD: Duration = Duration::from_secs(2);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(20);

#[derive(Deserialize, ToSchema)]
pub struct Bounce {
    /// What the provider reported. It becomes the message of `lastError`.
    #[serde(deserialize_with = "read::content")]
    #[schema(examples("mailbox full"))]
    error: String,
}

impl Service {
    /// It stays SENT, since an ending is final. A repeat changes nothing.
    pub async fn bounce(
        &self,
        caller: &Caller,
        target: Target<'_>,
        Bounce { error }: Bounce,
    ) -> Result<NotificationView> {
        let deadline = Instant::now() + MAX_WAIT_FOR_RECORD;
        while self.find(caller, target).await?.progress.status == Status::Sending && Instant::now() < deadline {
            sleep(LOOK_AGAIN_AFTER).await;
        }
        let bounce = async |work: &mut UnitOfWork<'_>, StoredNotification { notification, progress }| {
            if progress.status != Status::Sent {
                let detail = format!("only a SENT one can bounce, and it is {}", progress.status);
                return Err(Error::conflict("not_sent", detail));
            }
            let (id, now) = (notification.id, self.now());
            let failure = Failure::new("bounced", if progress.is_erased { "" } else { &error }, Outcome::Refused);
            work.transaction.note_bounce(id, progress.attempts, &failure).await?;
            match work.transaction.ids_made_from(&[id], Kin::Steps).await?.pop() {
                None => work.continue_chains([(id, StepEnding::Undelivered)].into()).await?,
                Some(step) => {
                    let mut waiting = work.transaction.lock(&[step]).await?;
                    waiting.retain(|it| it.progress.status == Status::Pending && it.notification.trigger_time > now);
                    work.edit(waiting.into_iter().map(|step| step.snooze(now, now)).collect()).await?;
                }
            }
            Ok(work.transaction.find(id).await?.ok_or(StoreError::Collided)?)
        };
        Ok(self.change(caller, target, bounce).await?.into())
    }
}
