//! PostgreSQL.

mod arrays;

use std::{fmt, str::FromStr, time::Duration};

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbErr, IsolationLevel, QueryResult, TransactionOptions, Value,
    sea_query::{Expr, InsertStatement, Query},
};
use sqlx::{
    ConnectOptions, Executor,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};

use super::{
    announce::Announcement,
    backend::{Backend, ClaimRequest, Rows},
    connection::{Connection, POOL_SIZE, Pools, QUICK},
    entities::to_json,
    error::{Result, StoreError},
};
use crate::domain::{Moment, NotificationId};

const CONNECT_LIMIT: Duration = Duration::from_secs(2);
const ANNOUNCEMENTS: &str = "punctual_due";

/// Every statement is meant for an index. A table can grow a thousandfold between two runs of ANALYZE, and a cached
/// plan that scanned it while it was small would then take minutes. A frozen process must not keep locks. A statement
/// must stop waiting for a lock before its caller does, or it would keep a connection and then run for no one. Guards
/// are written for statements that each see what has been committed.
const SESSION_SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
    SET enable_mergejoin = off; SET jit = off; SET idle_in_transaction_session_timeout = '10s'; \
    SET lock_timeout = '2s'; SET default_transaction_isolation = 'read committed'";

pub(super) struct Postgres(PgConnectOptions);

impl Postgres {
    /// The driver's own errors can quote the URL, password included, so they are not passed on.
    pub fn new(url: &str) -> Result<Self, String> {
        let malformed = |_| "the URL is malformed (percent-encode special characters in the password)";
        Ok(Self(
            PgConnectOptions::from_str(url)
                .map_err(malformed)?
                .application_name("punctual")
                .disable_statement_logging(),
        ))
    }
}

impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0.get_database().unwrap_or(self.0.get_username());
        write!(f, "PostgreSQL at {}:{}/{name}", self.0.get_host(), self.0.get_port())
    }
}

#[async_trait]
impl Backend for Postgres {
    fn kind(&self) -> &'static str {
        "postgres"
    }

    fn open_pools(&self) -> Pools {
        let pool: DatabaseConnection = PgPoolOptions::new()
            .max_connections(POOL_SIZE)
            .acquire_timeout(CONNECT_LIMIT)
            .test_before_acquire(false)
            .after_connect(|connection, _| Box::pin(async { connection.execute(SESSION_SETTINGS).await.map(drop) }))
            .connect_lazy_with(self.0.clone())
            .into();
        Pools { writer: pool.clone(), reader: pool }
    }

    fn snapshot_options(&self) -> TransactionOptions {
        TransactionOptions { isolation_level: Some(IsolationLevel::RepeatableRead), ..Default::default() }
    }

    async fn server_time(&self, db: &Connection) -> Result<Option<Duration>> {
        let rows = db.query("SELECT (extract(epoch FROM clock_timestamp()) * 1e6)::bigint AS micros", []).await?;
        let micros: Option<i64> = rows.first().map(|row| row.try_get("", "micros")).transpose()?;
        Ok(micros.map(|micros| Duration::from_micros(micros.unsigned_abs())))
    }

    async fn announce(&self, db: &Connection, announcement: Announcement) -> Result<()> {
        db.query("SELECT pg_notify($1, $2)", [ANNOUNCEMENTS.into(), to_json(&announcement).into()]).await?;
        Ok(())
    }

    async fn listen(&self) -> Result<BoxStream<'static, Result<Announcement>>> {
        let pool =
            PgPoolOptions::new().max_connections(1).acquire_timeout(CONNECT_LIMIT).connect_lazy_with(self.0.clone());
        let listen = async {
            let mut listener = PgListener::connect_with(&pool).await?;
            listener.eager_reconnect(false);
            listener.listen(ANNOUNCEMENTS).await.map(|()| listener)
        };
        let silent = |_| StoreError::Unavailable(format!("no answer within {QUICK:?}"));
        let listener =
            tokio::time::timeout(QUICK, listen).await.map_err(silent)?.map_err(|error| StoreError::from(&error))?;
        let announcements = stream::try_unfold(listener, |mut listener| async move {
            let notice = listener.try_recv().await.map_err(|error| StoreError::from(&error))?;
            let read = |payload: &str| serde_json::from_str(payload).unwrap_or_else(|_| Announcement::anything());
            Ok(notice.map(|notice| (read(notice.payload()), listener)))
        });
        Ok(announcements.boxed())
    }

    /// Unlike a row lock, an advisory lock writes nothing, and needs no row.
    async fn lock_name(&self, transaction: &Connection, name: i64) -> Result<()> {
        transaction.query("SELECT pg_advisory_xact_lock($1)", [name.into()]).await?;
        Ok(())
    }

    async fn shorten_lock_wait(&self, transaction: &Connection) -> Result<()> {
        transaction.execute_unprepared("SET LOCAL lock_timeout = '20ms'").await?;
        Ok(())
    }

    /// The rows travel as one array for each column, so the statement's text does not grow with them, and it stays
    /// prepared. In a select list `unnest` yields as it goes, where in `FROM` it would first copy each array.
    async fn insert_many(
        &self,
        transaction: &Connection,
        mut insert: InsertStatement,
        rows: Rows,
    ) -> Result<Vec<QueryResult>> {
        let columns = rows[0].iter().map(arrays::element_type).zip(arrays::of_columns(&rows));
        let columns = columns
            .map(|(kind, array)| Expr::cust_with_values(format!("unnest((SELECT $1::text::{kind}[]))"), [array]));
        insert.select_from(Query::select().exprs(columns).take()).map_err(|error| DbErr::Custom(error.to_string()))?;
        drop(rows);
        Ok(transaction.query_all(&insert).await?)
    }

    async fn find(&self, db: &Connection, ids: &[NotificationId]) -> Result<Vec<QueryResult>> {
        let ids: Value = ids.iter().map(|id| id.0).collect::<Vec<_>>().into();
        Ok(db.query(include_str!("find.sql"), [ids]).await?)
    }

    async fn claim(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        lease: Duration,
        skip_paused: bool,
    ) -> Result<Vec<QueryResult>> {
        let mut values = arrays::of_columns(&requests.iter().map(ClaimRequest::values).collect());
        values.extend([(lease.as_millis() as i64).into(), skip_paused.into()]);
        Ok(db.query(include_str!("claim.sql"), values).await?)
    }

    async fn next_pending(
        &self,
        db: &Connection,
        requests: &[ClaimRequest],
        until: Moment,
    ) -> Result<Vec<QueryResult>> {
        let mut values = arrays::of_columns(&requests.iter().map(ClaimRequest::values).collect());
        values[4] = until.0.into();
        Ok(db.query(include_str!("next_pending.sql"), values).await?)
    }

    async fn record_sent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_sent.sql"), arrays::of_columns(&rows)).await?)
    }

    async fn record_unsent(&self, db: &Connection, rows: Rows) -> Result<Vec<QueryResult>> {
        Ok(db.query(include_str!("record_unsent.sql"), arrays::of_columns(&rows)).await?)
    }
}
