//! Notes that a person has seen a notification, which stops its chain and marks it as read in an inbox.

use punctual_shared::{
    domain::{CancelReason, StoredNotification},
    store::{Kin, StoreError},
};

use super::{find::Target, view::NotificationView};
use crate::{caller::Caller, error::Result, service::Service, unit_of_work::UnitOfWork};

impl Service {
    /// It is safe to repeat. A notification that still waits, as for a retry, is not needed any more either.
    pub async fn acknowledge(&self, caller: &Caller, target: Target<'_>) -> Result<NotificationView> {
        let acknowledge = async |work: &mut UnitOfWork<'_>, stored: StoredNotification| {
            let id = stored.notification.id;
            work.transaction.acknowledge(id).await?;
            if stored.progress.status.is_finished() {
                work.cancel_offspring(&[id], Kin::Steps, CancelReason::Acked).await?;
            } else {
                work.cancel_for(&[id], CancelReason::Acked).await?;
            }
            Ok(work.transaction.find(id).await?.ok_or(StoreError::Collided)?)
        };
        Ok(NotificationView::for_caller(self.respond(caller, target, acknowledge).await?, caller))
    }
}
