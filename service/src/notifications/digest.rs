//! Gathers many requests in one notification.
//!
//! An item is added under the notification's row lock, as an edit. So a claim either has the item, or has come first and
//! leaves it to start a new digest.

use std::slice;

use punctual_shared::domain::{Edit, Notification, NotificationId, Status, StoredNotification};
use serde_json::json;

use super::{
    create::Written,
    receipt::{answered_earlier, save_receipt},
    view::NotificationView,
};
use crate::{caller::Caller, error::Result, idempotency, limits, service::Service, unit_of_work::UnitOfWork};

impl Service {
    /// `request` has its one item, and its `Idempotency-Key` as its key.
    pub(super) async fn add_to_digest(
        &self,
        caller: &Caller,
        mut request: Notification,
    ) -> Result<Written<NotificationView>> {
        let receipt = request.key.take().map(|key| json!([caller.app, caller.owner, "digest", key]).to_string());
        let receipt = receipt.as_deref().map(idempotency::id_of);
        let add = async |work: &mut UnitOfWork<'_>| {
            let waiting = work.transaction.lock_digests(&request).await?;
            if let Some(first) = answered_earlier(work, caller, receipt, &request).await? {
                return Ok(Written { view: first.into(), is_new: false });
            }
            let open = waiting.into_iter().find(|digest| has_room(digest, &request));
            let is_new = open.is_none();
            let stored = match open {
                Some(old) => {
                    let mut new = old.clone();
                    new.notification.extras.items.extend_from_slice(&request.extras.items);
                    work.edit(vec![Edit { old, new }]).await?.remove(0)
                }
                None => {
                    request.check_recent()?;
                    // Its id is made under the lock, so that it sorts after those of the digests before it.
                    let mut new =
                        Notification { id: NotificationId::generate(), request_hash: None, ..request.clone() };
                    work.create(slice::from_mut(&mut new)).await?;
                    StoredNotification::new(new)
                }
            };
            save_receipt(work, receipt, &request, stored.notification.id).await?;
            Ok(Written { view: stored.into(), is_new })
        };
        self.write(caller, add).await
    }
}

/// One that will expire unsent, or that a contact can mute apart from `request`, would lose the item.
fn has_room(digest: &StoredNotification, request: &Notification) -> bool {
    let (extras, progress) = (&digest.notification.extras, &digest.progress);
    let is_unattempted = progress.status == Status::Pending && progress.attempts == 0;
    let is_expired = digest.notification.expire_time.is_some_and(|expiry| expiry < request.create_time);
    is_unattempted
        && digest.next_attempt_time().is_some()
        && !is_expired
        && extras.category == request.extras.category
        && extras.items.len() < limits::DIGEST_ITEMS
        && extras.text_bytes() + request.extras.text_bytes() <= limits::DIGEST_BYTES
}
