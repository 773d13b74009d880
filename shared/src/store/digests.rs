//! Finds the digest that a new item may join.

use sea_orm::FromQueryResult;
use uuid::Uuid;

use super::{error::Result, session::Transaction};
use crate::domain::{Notification, NotificationId, StoredNotification, short_hash};

impl Transaction {
    /// Locks the newest notification with the label, contact, channel and owner of `request`. Other requests for that
    /// digest wait until this transaction ends, even if there is none yet.
    pub async fn lock_newest_digest(&self, request: &Notification) -> Result<Option<StoredNotification>> {
        #[derive(FromQueryResult)]
        struct Row {
            id: Uuid,
        }
        const SQL: &str = "SELECT id FROM notification
            WHERE digest = $1 AND contact = $2 AND app = $3 AND channel = $4 AND owner || '' = $5 ORDER BY id DESC LIMIT 1";
        let Notification { digest, contact, app, channel, owner, .. } = request;
        self.lock_name(short_hash(format!("digest/{app}/{contact:?}/{digest:?}").as_bytes())).await?;
        let values = vec![digest.clone().into(), contact.clone().into(), app.into(), channel.into(), owner.into()];
        let Some(newest) = self.query::<Row>(SQL, values).await?.pop() else { return Ok(None) };
        Ok(self.lock(&[NotificationId(newest.id)]).await?.pop())
    }
}
