//! Runs statements under a time limit, and learns from their results whether the database is there.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use parking_lot::{Mutex, RwLock};
use sea_orm::{
    ConnectionTrait, DatabaseConnection, DatabaseExecutor, DatabaseTransaction, DbBackend, DbErr, ExecResult,
    IsolationLevel, QueryResult, RuntimeErr, SqliteTransactionMode, Statement, TransactionOptions, TransactionTrait,
    Value,
};

use super::error::StoreError;

/// The time limit for a statement on a bounded number of rows.
pub(super) const QUICK: Duration = Duration::from_secs(5);
/// The time limit for a statement whose work grows with the tables.
pub(super) const SLOW: Duration = Duration::from_secs(120);
/// A quick statement that takes this long on SQLite has waited behind a long write, as it would through an outage.
const STALL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) struct Pools {
    pub writer: DatabaseConnection,
    pub reader: DatabaseConnection,
    pub prelude: Option<Arc<dyn TransactionPrelude>>,
}

/// What a backend needs to have run at the start of each transaction, if anything.
#[async_trait]
pub(super) trait TransactionPrelude: Send + Sync {
    async fn sql(&self) -> Result<Option<&str>, DbErr>;
}

/// One handle's pools, and what is known of their health.
pub(super) struct MonitoredPools {
    open: Box<dyn Fn() -> Pools + Send + Sync>,
    /// Whether a network lies between this process and the database. Only then can a connection go silent.
    is_remote: bool,
    state: RwLock<PoolState>,
    /// When any handle of this process last found the database away or stalled.
    pub last_outage: Arc<Mutex<Instant>>,
}

struct PoolState {
    pools: Pools,
    opened: Instant,
    /// Since these pools were opened.
    last_success: Option<Instant>,
}

impl PoolState {
    fn new(pools: Pools) -> Self {
        Self { pools, opened: Instant::now(), last_success: None }
    }
}

impl MonitoredPools {
    pub fn new(open: Box<dyn Fn() -> Pools + Send + Sync>, is_remote: bool, last_outage: Arc<Mutex<Instant>>) -> Self {
        Self { state: RwLock::new(PoolState::new(open())), open, is_remote, last_outage }
    }

    pub fn current(&self) -> Pools {
        self.state.read().pools.clone()
    }

    /// Whether the database was found away after `moment`, and has not answered since.
    pub fn went_away_since(&self, moment: Instant) -> bool {
        let state = self.state.read();
        state.opened > moment && state.last_success.is_none()
    }

    /// Every use of the database goes through here.
    pub async fn watch<T>(&self, limit: Duration, work: impl Future<Output = Result<T, DbErr>>) -> Result<T, DbErr> {
        let (started, away) = (Instant::now(), |cause: String| DbErr::Conn(RuntimeErr::Internal(cause)));
        let result = match self.is_remote {
            true => tokio::time::timeout(limit, work).await.map_err(|_| away(format!("no answer within {limit:?}"))),
            false => Ok(work.await),
        };
        let error = match result.flatten() {
            Ok(value) => {
                if !self.is_remote && limit == QUICK && started.elapsed() > STALL {
                    *self.last_outage.lock() = Instant::now();
                }
                self.state.write().last_success = Some(Instant::now());
                return Ok(value);
            }
            // No free connection is only load while others get answers. Otherwise none could be made.
            Err(DbErr::ConnectionAcquire(_)) if self.state.read().last_success.is_none_or(|last| last <= started) => {
                away("no connection could be made in time, as when the server is down or at its max_connections".into())
            }
            Err(error) => error,
        };
        match StoreError::from(&error) {
            StoreError::Collided | StoreError::Refused(_) => return Err(error),
            StoreError::Unavailable(_) | StoreError::Full => self.reopen_if_older_than(started),
            StoreError::Busy => {}
        }
        *self.last_outage.lock() = Instant::now();
        Err(error)
    }

    /// sqlx pings a returned connection with no time limit, so a silent one would hold its place in the pool for
    /// good. After a failover, idle ones would also still lead to the old primary.
    fn reopen_if_older_than(&self, failed_work_started: Instant) {
        let mut state = self.state.write();
        if self.is_remote && state.opened <= failed_work_started {
            *state = PoolState::new((self.open)());
        }
    }
}

/// A pool or a transaction, on which SeaORM runs statements.
#[derive(Clone)]
pub(super) struct Connection {
    pools: Arc<MonitoredPools>,
    pool: DatabaseConnection,
    prelude: Option<Arc<dyn TransactionPrelude>>,
    transaction: Option<Arc<DatabaseTransaction>>,
    time_limit: Duration,
}

impl Connection {
    pub fn reader(pools: Arc<MonitoredPools>) -> Self {
        let Pools { reader, prelude, .. } = pools.current();
        Self { pools, pool: reader, prelude, transaction: None, time_limit: QUICK }
    }

    pub fn writer(pools: Arc<MonitoredPools>) -> Self {
        let Pools { writer, prelude, .. } = pools.current();
        Self { pools, pool: writer, prelude, transaction: None, time_limit: QUICK }
    }

    /// The same connection, for a statement whose work grows with the tables.
    pub fn with_long_time_limit(&self) -> Self {
        Self { time_limit: SLOW, ..self.clone() }
    }

    /// A transaction that will write. SQLite takes its lock at once, since it cannot wait for it later.
    pub async fn begin(&self) -> Result<Self, DbErr> {
        let immediate = Some(SqliteTransactionMode::Immediate);
        self.begin_with(TransactionOptions { sqlite_transaction_mode: immediate, ..Default::default() }).await
    }

    pub async fn begin_with(&self, options: TransactionOptions) -> Result<Self, DbErr> {
        let transaction = self.pools.watch(QUICK, self.open_transaction(options)).await?;
        Ok(Self { transaction: Some(transaction.into()), ..self.clone() })
    }

    pub fn pool(&self) -> &DatabaseConnection {
        &self.pool
    }

    pub fn transaction(&self) -> Option<&DatabaseTransaction> {
        self.transaction.as_deref()
    }

    /// A transaction that is dropped instead is rolled back.
    pub async fn commit(self) -> Result<(), DbErr> {
        let transaction = self.transaction.and_then(Arc::into_inner);
        let transaction =
            transaction.ok_or_else(|| DbErr::Custom("only a transaction's last user can commit it".into()))?;
        self.pools.watch(self.time_limit, transaction.commit()).await
    }

    /// Runs written-out SQL, whose parameters are `$1`, `$2` and so on in both databases.
    pub fn query(
        &self,
        sql: &str,
        values: impl IntoIterator<Item = Value>,
    ) -> BoxFuture<'_, Result<Vec<QueryResult>, DbErr>> {
        self.query_all_raw(Statement::from_sql_and_values(self.get_database_backend(), sql, values))
    }

    async fn prelude(&self) -> Result<Option<&str>, DbErr> {
        let Some(prelude) = &self.prelude else { return Ok(None) };
        prelude.sql().await
    }

    async fn open_transaction(&self, mut options: TransactionOptions) -> Result<DatabaseTransaction, DbErr> {
        let Some(prelude) = self.prelude().await? else { return self.pool.begin_with_options(options).await };
        options.isolation_level.get_or_insert(IsolationLevel::ReadCommitted);
        let transaction = self.pool.begin_with_options(options).await?;
        transaction.execute_unprepared(prelude).await.map(|_| transaction)
    }

    /// Runs one `statement`, in a transaction of its own if it is in none and needs a prelude.
    async fn run<T>(
        &self,
        statement: impl for<'a> FnOnce(&'a DatabaseExecutor<'a>) -> BoxFuture<'a, Result<T, DbErr>>,
    ) -> Result<T, DbErr> {
        let work = async {
            if let Some(transaction) = self.transaction() {
                return statement(&DatabaseExecutor::Transaction(transaction)).await;
            } else if self.prelude().await?.is_none() {
                return statement(&DatabaseExecutor::Connection(&self.pool)).await;
            }
            let transaction = self.open_transaction(TransactionOptions::default()).await?;
            let value = statement(&DatabaseExecutor::Transaction(&transaction)).await?;
            transaction.commit().await.map(|()| value)
        };
        self.pools.watch(self.time_limit, work).await
    }
}

#[async_trait]
impl ConnectionTrait for Connection {
    fn get_database_backend(&self) -> DbBackend {
        self.pool.get_database_backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.run(|db| db.execute_raw(statement)).await
    }

    async fn execute_unprepared(&self, sql: &str) -> Result<ExecResult, DbErr> {
        let sql = sql.to_owned();
        self.run(|db| Box::pin(async move { db.execute_unprepared(&sql).await })).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        self.run(|db| db.query_one_raw(statement)).await
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.run(|db| db.query_all_raw(statement)).await
    }
}
