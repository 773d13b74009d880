//! Remembers which notification answered a request whose `Idempotency-Key` cannot be kept as that notification's key.

use punctual_shared::{
    domain::{Notification, NotificationId, StoredNotification},
    store::{SavedAnswer, StoreError},
};
use uuid::Uuid;

use crate::{
    caller::Caller,
    error::{Error, Result},
    idempotency,
    unit_of_work::UnitOfWork,
};

/// The notification with which the request with this `receipt` was answered, as it now stands.
pub(super) async fn answered_earlier(
    work: &UnitOfWork<'_>,
    caller: &Caller,
    receipt: Option<Uuid>,
    request: &Notification,
) -> Result<Option<StoredNotification>> {
    let Some(receipt) = receipt else { return Ok(None) };
    let earlier = idempotency::earlier(&work.transaction, receipt, request.request_hash.unwrap_or_default()).await?;
    let Some(id) = earlier.map(|id| Uuid::from_slice(&id)).transpose().map_err(Error::internal)? else {
        return Ok(None);
    };
    let first = work.transaction.find(NotificationId(id)).await?.filter(|first| caller.reaches(&first.notification));
    first.map(Some).ok_or_else(|| idempotency::key_in_use("this request has been carried out already"))
}

pub(super) async fn save_receipt(
    work: &UnitOfWork<'_>,
    receipt: Option<Uuid>,
    request: &Notification,
    id: NotificationId,
) -> Result<()> {
    let Some(receipt) = receipt else { return Ok(()) };
    let (create_time, request_hash) = (request.create_time.0, request.request_hash.unwrap_or_default());
    let is_first = work
        .transaction
        .save_answer(SavedAnswer { id: receipt, create_time, request_hash, answer: id.0.into() })
        .await?;
    // If a concurrent repeat was first, the next try finds its receipt.
    if is_first { Ok(()) } else { Err(StoreError::Collided.into()) }
}
