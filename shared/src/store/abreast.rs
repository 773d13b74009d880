//! Saves a large batch through two PostgreSQL connections at once, since one connection can use only one core.
//!
//! A notification exists once its `delivery` row does, and those are all committed together and last. The
//! `notification` rows are committed just before, with an `unfinished_batch` row that names them. Whoever deletes that
//! row settles the batch: the commit of the deliveries keeps it, and after a crash the reconciler drops it.

use std::time::Duration;

use sea_orm::{DatabaseTransaction, DbErr};
use uuid::Uuid;

use super::{SLOW, Store, StoreError, insert::ROWS_PER_STATEMENT, sql::json};
use crate::notification::{Entry, NotificationId};

/// Fewer rows are not worth a second commit.
const FEWEST_ROWS: usize = 500;
/// Longer than any insert is given.
const ABANDONED_AFTER: Duration = SLOW.saturating_mul(2);
/// A condition on `notification n` that leaves out the rows of an unfinished batch. It stays one lookup by primary key.
pub(super) const EXISTS: &str = "(SELECT TRUE FROM delivery d WHERE d.id = n.id)";

impl Store {
    /// A row that a unique index may keep out must be inserted before its delivery can be.
    pub(super) fn can_go_abreast(&self, entries: &[Entry]) -> bool {
        self.is_postgres() && entries.len() >= FEWEST_ROWS && entries.iter().all(Entry::is_always_new)
    }

    pub(super) async fn insert_abreast(&self, entries: &[Entry]) -> Result<(), DbErr> {
        let (batch, rows): (Uuid, Vec<&Entry>) = (Uuid::now_v7(), entries.iter().collect());
        let notifications = async {
            let tx = self.begin().await?;
            for chunk in rows.chunks(ROWS_PER_STATEMENT) {
                self.insert_notifications(&tx, chunk).await?;
            }
            self.note_unfinished(&tx, batch, entries).await?;
            tx.commit().await
        };
        // The deliveries take twice as long, so they are on their way before the notifications are written out.
        let tx = self.begin().await?;
        let deliveries = async {
            for chunk in rows.chunks(ROWS_PER_STATEMENT) {
                self.insert_deliveries(&tx, chunk).await?;
            }
            Ok(())
        };
        tokio::try_join!(biased; deliveries, notifications)?;
        let mut sql = self.sql();
        let text = format!("DELETE FROM unfinished_batch WHERE id = {}", sql.bind(batch));
        match sql.execute(&tx, text).await? {
            1 => tx.commit().await,
            _ => Err(DbErr::RecordNotInserted),
        }
    }

    async fn note_unfinished(&self, tx: &DatabaseTransaction, batch: Uuid, entries: &[Entry]) -> Result<(), DbErr> {
        let ids: Vec<NotificationId> = entries.iter().map(|entry| entry.notification.id).collect();
        let mut sql = self.sql();
        let values = [sql.bind(batch), sql.now(), sql.bind(json(&ids))].join(", ");
        sql.execute(tx, format!("INSERT INTO unfinished_batch (id, create_time, ids) VALUES ({values})"))
            .await
            .map(drop)
    }

    /// Deletes what is left of batches whose producer died before it could answer.
    pub async fn prune_unfinished_batches(&self) -> Result<(), StoreError> {
        if !self.is_postgres() {
            return Ok(());
        }
        let mut sql = self.sql();
        let text = format!(
            "WITH batch AS (DELETE FROM unfinished_batch WHERE create_time < {} - {} RETURNING ids)
             DELETE FROM notification WHERE id = ANY(ARRAY(SELECT json_array_elements_text(ids::json)::uuid FROM batch))",
            sql.now(),
            sql.bind(ABANDONED_AFTER.as_millis() as i64)
        );
        self.within(SLOW, sql.execute(&self.writer(), text)).await.map(drop)
    }
}
