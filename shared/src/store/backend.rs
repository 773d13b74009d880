//! What PostgreSQL and SQLite each do in their own way: connecting, locking, and the hot statements.

use std::{fmt::Display, fs::File, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use sea_orm::{
    QueryResult, TransactionOptions, Value,
    sea_query::{InsertStatement, SelectStatement},
};

use super::{
    announce::Announcement,
    clock::Clock,
    connection::{Connection, Pools},
    error::Result,
};
use crate::domain::{Lane, Moment, NotificationId, Position};

/// Many rows on their way into one statement. All have the same columns.
pub(super) type Rows = Vec<Vec<Value>>;

/// Asks for the first `count` due notifications of a lane, from `from` on.
#[derive(Clone, Copy, Debug)]
pub struct ClaimRequest {
    pub lane: Lane,
    pub from: Position,
    pub count: usize,
}

impl ClaimRequest {
    /// Its lane's target, app, group and `bulk`, its due time and id, and its count, as the statements take them.
    pub(super) fn values(&self) -> Vec<Value> {
        let Self { lane: Lane { app, target, priority, group }, from, count } = *self;
        let lane: [Value; 4] = [target.0.into(), app.0.into(), group.0.into(), priority.is_bulk().into()];
        lane.into_iter().chain([from.due.0.into(), from.id.0.into(), (count as i64).into()]).collect()
    }
}

/// Completes a statement that reads whole notifications.
pub(super) fn with_group_columns(sql: &str) -> String {
    sql.replace("{group_columns}", include_str!("group_columns.sql"))
}

/// Each statement is a file of the same name in the backend's folder, which also lists its parameters and columns.
#[async_trait]
pub(super) trait Backend: Display + Send + Sync {
    /// `postgres` or `sqlite`.
    fn kind(&self) -> &'static str;

    /// The file that holds the database, if it has no server.
    fn file(&self) -> Option<&Path> {
        None
    }

    /// Keeps other processes from serving the database while the result lives, if only one may.
    fn reserve(&self) -> anyhow::Result<Option<File>> {
        Ok(None)
    }

    /// Does what must be done before the first connection that may create the database.
    fn prepare(&self) -> anyhow::Result<()> {
        Ok(())
    }

    /// The same database with our tables in `schema`, if it has schemas.
    fn in_schema(&self, _schema: &str) -> Option<Arc<dyn Backend>> {
        None
    }

    fn schema(&self) -> Option<&str> {
        None
    }

    /// Pools that connect on first use. SQLite has `size` readers, and one writer beside them.
    fn open_pools(&self, size: u32) -> Pools;

    fn rows_per_write(&self) -> usize {
        1024
    }

    async fn trim_log(&self, _writer: &Connection) -> Result<()> {
        Ok(())
    }

    /// Empties `group_count_change` into `group_count`, where the triggers write to the first.
    async fn fold_group_counts(&self, _writer: &Connection) -> Result<()> {
        Ok(())
    }

    /// How many open connections keep plans that are costly to make.
    async fn connections_with_plans(&self, _db: &Connection) -> Result<u32> {
        Ok(0)
    }

    /// The options of a transaction whose reads all see the same moment.
    fn snapshot_options(&self) -> TransactionOptions;

    /// The server's time since the Unix epoch, if there is a server. It also shows that the database answers.
    async fn server_time(&self, db: &Connection) -> Result<Option<Duration>>;

    async fn announce(&self, db: &Connection, announcement: Announcement) -> Result<()>;

    /// After an error, or the end of the stream, some may have been missed.
    async fn listen(&self) -> Result<BoxStream<'static, Result<Announcement>>>;

    /// Makes other transactions that lock `name` wait until this one ends. SQLite's one writer needs no such lock.
    async fn lock_name(&self, _transaction: &Connection, _name: i64) -> Result<()> {
        Ok(())
    }

    /// Keeps other transactions from locking `names` until this one ends, though they may share them likewise. Returns the
    /// names that it could not share at once.
    async fn share_names(&self, _transaction: &Connection, _names: Vec<i64>) -> Result<Vec<i64>> {
        Ok(Vec::new())
    }

    /// Makes the transaction collide, and not wait, when it meets a lock that is not let go within a moment.
    async fn shorten_lock_wait(&self, _transaction: &Connection) -> Result<()> {
        Ok(())
    }

    /// Runs `insert`, which has its columns and no values yet, for all of `rows`.
    async fn insert_many(
        &self,
        transaction: &Connection,
        insert: InsertStatement,
        rows: Rows,
    ) -> Result<Vec<QueryResult>>;

    /// Runs `select` for the rows whose `column` is one of `values`, where that is the last column of an index and `select`
    /// fixes the others.
    async fn look_up(
        &self,
        db: &Connection,
        select: SelectStatement,
        column: &'static str,
        values: Vec<String>,
    ) -> Result<Vec<QueryResult>>;

    async fn find(&self, db: &Connection, ids: &[NotificationId], now: Moment) -> Result<Vec<QueryResult>>;

    /// Turns due PENDING rows into SENDING, and returns them as [`Self::find`] does, apart from their last error.
    /// With `skip_paused`, it takes none from a lane that is paused or down.
    async fn claim(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
        clock: &Clock,
    ) -> Result<Vec<QueryResult>>;

    async fn next_pending(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        until: Moment,
        clock: &Clock,
    ) -> Result<Vec<QueryResult>>;

    /// The rows are sorted by their first value, which is an id, as they are for [`Self::record_unsent`].
    async fn record_sent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>>;

    async fn record_unsent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>>;
}
