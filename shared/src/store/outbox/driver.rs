//! The operations on an outbox, which each database has in its own SQL.

use async_trait::async_trait;
use sqlx::Result;

use super::{
    batch::Candidate,
    row::{OutboxCounts, OutboxRow, RowId},
};

/// One connection. No list that it is given is empty.
#[async_trait]
pub(super) trait Driver: Send {
    /// Up to `limit` waiting rows, from one snapshot: all those of the name that has waited longest, then those of the
    /// next, and each name's in the order of their ids.
    async fn candidates(&mut self, limit: i64) -> Result<Vec<Candidate>>;

    /// Those of `ids` that still wait, in order. A body of more than `max_body_bytes` is left in the database.
    async fn rows(&mut self, ids: &[i64], max_body_bytes: i64) -> Result<Vec<OutboxRow>>;

    async fn delete(&mut self, rows: &[RowId]) -> Result<()>;

    async fn refuse(&mut self, rows: &[RowId], cause: &str) -> Result<()>;

    async fn counts(&mut self) -> Result<OutboxCounts>;
}
