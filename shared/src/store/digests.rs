//! Finds the digest that a new item may join.

use sea_orm::FromQueryResult;
use uuid::Uuid;

use super::{error::Result, session::Transaction};
use crate::domain::{Notification, NotificationId, StoredNotification, short_hash};

impl Transaction {
    /// Locks the waiting notifications with the label, contact, channel and owner of `request`, the newest first. Other
    /// requests for that label wait until this transaction ends, even if there is none yet.
    pub async fn lock_digests(&self, request: &Notification) -> Result<Vec<StoredNotification>> {
        #[derive(FromQueryResult)]
        struct Row {
            id: Uuid,
        }
        // The inner limit keeps the digests that have gone out from being read again for each item.
        const SQL: &str = "SELECT id FROM (
                SELECT id FROM notification WHERE digest = $1 AND contact = $2 AND app = $3 AND channel = $4
                    AND owner || '' = $5 ORDER BY id DESC LIMIT 16) newest
            WHERE (SELECT status FROM delivery d WHERE d.id = newest.id) = 'PENDING'";
        let Notification { digest, contact, app, channel, owner, .. } = request;
        self.lock_name(short_hash(format!("digest/{app}/{contact:?}/{digest:?}").as_bytes())).await?;
        let values = vec![digest.clone().into(), contact.clone().into(), app.into(), channel.into(), owner.into()];
        let ids: Vec<NotificationId> =
            self.query::<Row>(SQL, values).await?.iter().map(|it| NotificationId(it.id)).collect();
        Ok(self.lock(&ids).await?.into_iter().rev().collect())
    }
}
