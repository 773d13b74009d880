//! SQLite, for one process. It has one writer, so its statements need no row locks, and it has no clock of its own.

mod files;

use std::{
    fmt,
    fs::File,
    path::Path,
    str::FromStr,
    sync::{LazyLock, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, QueryResult, TransactionOptions, Value,
    sea_query::{Expr, InsertStatement, SelectStatement},
};
use serde::{Serialize, Serializer};
use sqlx::{
    ConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};
use tokio::sync::broadcast;

use super::{
    announce::Announcement,
    backend::{Backend, ClaimRequest, Rows, with_group_columns},
    clock::Clock,
    connection::{Connection, Pools},
    entities::to_json,
    error::Result,
};
use crate::domain::{Moment, NotificationId};

/// Well within SQLite's limit of 32,766 parameters. All but the last statement of an insert share one prepared text.
const ROWS_PER_INSERT: usize = 100;
/// A claim waits behind one such transaction, which takes about 20 ms.
const ROWS_PER_WRITE: usize = 200;
/// A log that is reset is cut back to this size.
const LOG_BYTES: u64 = 64 << 20;
/// Writers queue for the one connection, in order, behind whatever is being written.
const MAX_WAIT_FOR_CONNECTION: Duration = Duration::from_secs(600);

static FIND: LazyLock<String> = LazyLock::new(|| with_group_columns(include_str!("find.sql")));

pub(super) struct Sqlite {
    options: SqliteConnectOptions,
    synchronous: SqliteSynchronous,
    /// Every handle shares the one writer.
    writer: OnceLock<DatabaseConnection>,
    /// Stands in for PostgreSQL's NOTIFY.
    announcements: broadcast::Sender<Announcement>,
}

impl Sqlite {
    pub fn new(url: &str) -> Result<Self, String> {
        if url.contains(":memory:") || url.contains("mode=memory") {
            return Err("a database in memory would lose notifications".into());
        }
        let options = SqliteConnectOptions::from_str(url).map_err(|error| error.to_string())?;
        if options.get_filename().as_os_str().is_empty() {
            return Err("no file is named".into());
        }
        Ok(Self::with_options(options, SqliteSynchronous::Full))
    }

    /// Its commits do not wait for the disk.
    pub fn throwaway(file: &Path) -> Self {
        Self::with_options(SqliteConnectOptions::new().filename(file), SqliteSynchronous::Off)
    }

    fn with_options(options: SqliteConnectOptions, synchronous: SqliteSynchronous) -> Self {
        let options = options.row_buffer_size(1024).disable_statement_logging();
        Self { options, synchronous, writer: OnceLock::new(), announcements: broadcast::channel(1024).0 }
    }

    /// `RETURNING` cannot join, so the rows are read after they are claimed.
    async fn claim_in(
        &self,
        transaction: &Connection,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
        clock: &Clock,
    ) -> Result<Vec<QueryResult>> {
        let (now, mut ids) = (clock.now(), Vec::new());
        for request in requests {
            let values = request.values().into_iter().chain([now.0.into(), (now + lease).0.into(), skip_paused.into()]);
            for row in transaction.query(include_str!("claim.sql"), values).await? {
                ids.push(NotificationId(row.try_get("", "id")?));
            }
        }
        self.find(transaction, &ids, now).await
    }
}

impl fmt::Display for Sqlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SQLite file {}", self.options.get_filename().display())
    }
}

#[async_trait]
impl Backend for Sqlite {
    fn kind(&self) -> &'static str {
        "sqlite"
    }

    fn file(&self) -> Option<&Path> {
        Some(self.options.get_filename())
    }

    fn reserve(&self) -> anyhow::Result<Option<File>> {
        files::reserve(self.options.get_filename()).map(Some)
    }

    fn prepare(&self) -> anyhow::Result<()> {
        files::keep_private(self.options.get_filename())
    }

    fn open_pools(&self, size: u32) -> Pools {
        let pool = |size: u32, options: SqliteConnectOptions| -> DatabaseConnection {
            let pool = SqlitePoolOptions::new().acquire_timeout(MAX_WAIT_FOR_CONNECTION).max_connections(size);
            pool.test_before_acquire(false).connect_lazy_with(options).into()
        };
        let writing = (self.options.clone())
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(self.synchronous)
            // On macOS, a plain fsync leaves the data in the drive's cache.
            .pragma("fullfsync", "on")
            .pragma("cache_size", "-16000")
            // A statement inside a transaction would otherwise keep its undo log in a file.
            .pragma("temp_store", "memory")
            .pragma("wal_autocheckpoint", "4000")
            .pragma("journal_size_limit", LOG_BYTES.to_string());
        let writer = self.writer.get_or_init(|| pool(1, writing)).clone();
        Pools { writer, reader: pool(size, self.options.clone().pragma("query_only", "on")), prelude: None }
    }

    fn rows_per_write(&self) -> usize {
        ROWS_PER_WRITE
    }

    /// The log is reset by itself only at a moment when no reader uses it, and lists that overlap leave none. This holds
    /// the writer until the readers under way have ended, but only for as long as a send can wait.
    async fn trim_log(&self, writer: &Connection) -> Result<()> {
        const RESTART: &str = "PRAGMA busy_timeout = 50; PRAGMA wal_checkpoint(RESTART); PRAGMA busy_timeout = 5000";
        if files::log_bytes(self.options.get_filename()) > LOG_BYTES {
            writer.execute_unprepared(RESTART).await?;
        }
        Ok(())
    }

    /// Every transaction of SQLite reads one snapshot.
    fn snapshot_options(&self) -> TransactionOptions {
        TransactionOptions::default()
    }

    async fn server_time(&self, db: &Connection) -> Result<Option<Duration>> {
        db.query("SELECT 1", []).await?;
        Ok(None)
    }

    async fn announce(&self, _: &Connection, announcement: Announcement) -> Result<()> {
        // An error only means that no consumer listens yet. Each starts by reading the table.
        let _ = self.announcements.send(announcement);
        Ok(())
    }

    async fn listen(&self) -> Result<BoxStream<'static, Result<Announcement>>> {
        let announcements = stream::unfold(self.announcements.subscribe(), |mut receiver| async move {
            Some((Ok(receiver.recv().await.unwrap_or_else(|_| Announcement::anything())), receiver))
        });
        Ok(announcements.boxed())
    }

    async fn insert_many(
        &self,
        transaction: &Connection,
        insert: InsertStatement,
        rows: Rows,
    ) -> Result<Vec<QueryResult>> {
        let (mut rows, mut returned) = (rows.into_iter(), Vec::new());
        while rows.len() > 0 {
            let mut insert = insert.clone();
            for row in rows.by_ref().take(ROWS_PER_INSERT) {
                insert.values_panic(row.into_iter().map(Expr::from));
            }
            returned.append(&mut transaction.query_all(&insert).await?);
        }
        Ok(returned)
    }

    async fn look_up(
        &self,
        db: &Connection,
        mut select: SelectStatement,
        column: &'static str,
        values: Vec<String>,
    ) -> Result<Vec<QueryResult>> {
        select.and_where(Expr::cust_with_values(
            format!("{column} IN (SELECT value FROM json_each(?))"),
            [to_json(&values)],
        ));
        Ok(db.query_all(&select).await?)
    }

    async fn find(&self, db: &Connection, ids: &[NotificationId], now: Moment) -> Result<Vec<QueryResult>> {
        Ok(db.query(&FIND, [to_json(&ids).into(), now.0.into()]).await?)
    }

    async fn claim(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
        clock: &Clock,
    ) -> Result<Vec<QueryResult>> {
        if db.transaction().is_some() {
            return self.claim_in(db, requests, lease, skip_paused, clock).await;
        }
        let transaction = db.begin().await?;
        let claimed = self.claim_in(&transaction, requests, lease, skip_paused, clock).await?;
        transaction.commit().await?;
        Ok(claimed)
    }

    async fn next_pending(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        until: Moment,
        clock: &Clock,
    ) -> Result<Vec<QueryResult>> {
        let lanes = json_rows(&requests.iter().map(ClaimRequest::values).collect());
        Ok(db.query(include_str!("next_pending.sql"), [lanes, until.0.into(), clock.now().0.into()]).await?)
    }

    async fn record_sent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_sent.sql"), [json_rows(&rows)]).await?)
    }

    async fn record_unsent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_unsent.sql"), [json_rows(&rows)]).await?)
    }
}

/// The rows as one parameter: a JSON list of lists.
fn json_rows(rows: &Rows) -> Value {
    struct Cell<'a>(&'a Value);

    impl Serialize for Cell<'_> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            match self.0 {
                Value::Uuid(id) => id.serialize(serializer),
                Value::BigInt(number) => number.serialize(serializer),
                Value::Int(number) => number.serialize(serializer),
                Value::Bool(flag) => flag.serialize(serializer),
                Value::String(text) => text.serialize(serializer),
                other => unreachable!("no statement takes {other:?}"),
            }
        }
    }
    to_json(&rows.iter().map(|row| row.iter().map(Cell).collect()).collect::<Vec<Vec<Cell<'_>>>>()).into()
}
