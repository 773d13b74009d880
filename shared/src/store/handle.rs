//! The handle from which sessions and transactions come.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{future::join_all, stream::BoxStream};
use parking_lot::Mutex;
use sea_orm::{DatabaseConnection, TransactionOptions};
use uuid::Uuid;

use super::{
    announce::Announcement,
    clock::Clock,
    connection::{Connection, MonitoredPools, QUICK},
    database::Database,
    error::{Result, StoreError},
    session::{Session, Transaction},
};

/// The writes that a request of this process is working on. Only one process serves a database that has a journal.
pub(super) type LiveWrites = Arc<Mutex<HashSet<Uuid>>>;

/// A handle to the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    database: Database,
    pool_size: u32,
    clock: Arc<Clock>,
    pools: Arc<MonitoredPools>,
    /// The pools of the first handle, and of every handle that was made from it.
    all_pools: Arc<Mutex<Vec<Arc<MonitoredPools>>>>,
    pub(super) live_writes: LiveWrites,
}

impl Store {
    pub const DEFAULT_POOL_SIZE: u32 = 10;

    /// Connects on first use, so that it can be made while the database is away.
    pub fn new(database: Database) -> Self {
        Self::with_pool_size(database, Self::DEFAULT_POOL_SIZE)
    }

    pub fn with_pool_size(database: Database, pool_size: u32) -> Self {
        let pools = open_pools(&database, pool_size, Arc::new(Mutex::new(Instant::now())));
        Self {
            database,
            pool_size,
            clock: Arc::default(),
            live_writes: Arc::default(),
            all_pools: Arc::new(Mutex::new(vec![pools.clone()])),
            pools,
        }
    }

    /// The same database through connections of its own, so that a flood of requests cannot starve the consumer.
    pub fn with_own_pool(&self) -> Self {
        let pools = open_pools(&self.database, self.pool_size, self.pools.last_outage.clone());
        self.all_pools.lock().push(pools.clone());
        Self { pools, ..self.clone() }
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    /// How many statements this handle can run at once.
    pub fn pool_size(&self) -> u32 {
        self.pool_size
    }

    /// Whether all writes wait for each other, so that a long one must be split up or would hold up sending.
    pub fn has_one_writer(&self) -> bool {
        !self.database.has_server()
    }

    /// How many rows a transaction changes when a long piece of work is split up.
    pub fn rows_per_write(&self) -> usize {
        self.database.0.rows_per_write()
    }

    /// Keeps the database's log from growing, where that is not the server's business.
    pub async fn trim_log(&self) -> Result<()> {
        self.database.0.trim_log(&self.writer().db).await
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// For statements that only read.
    pub fn reader(&self) -> Session {
        self.session(Connection::reader(self.pools.clone()))
    }

    /// For changes that take one statement.
    pub fn writer(&self) -> Session {
        self.session(Connection::writer(self.pools.clone()))
    }

    pub async fn begin(&self) -> Result<Transaction> {
        Ok(Transaction(self.session(self.writer().db.begin().await?)))
    }

    /// For reads that must all see the same moment, or may take long. A database that is away is still found out soon.
    pub async fn snapshot(&self) -> Result<Session> {
        let db = self.reader().db.begin_with(self.database.0.snapshot_options()).await?;
        Ok(self.session(db.with_long_time_limit()))
    }

    /// Checks that the database answers, and sets the clock by it.
    pub async fn ping(&self) -> Result<()> {
        let asked = Instant::now();
        if let Some(since_epoch) = self.database.0.server_time(&self.reader().db).await? {
            self.clock.observe(since_epoch, asked, Instant::now());
        }
        Ok(())
    }

    /// Tells every consumer of rows that no broker will bring.
    pub async fn announce(&self, announcement: Announcement) -> Result<()> {
        self.database.0.announce(&self.writer().db, announcement).await
    }

    /// After an error, or the end of the stream, some announcements may have been missed.
    pub async fn listen(&self) -> Result<BoxStream<'static, Result<Announcement>>> {
        self.database.0.listen().await
    }

    /// How long ago this process started, or last found the database away or stalled. A sandbox's clock jumps only
    /// once all is recorded, so it has nothing to wait out.
    pub fn steady_for(&self) -> Duration {
        if self.clock.is_stopped() { Duration::MAX } else { self.pools.last_outage.lock().elapsed() }
    }

    /// Whether the database was found away after `moment`, and has not answered since.
    pub fn went_away_since(&self, moment: Instant) -> bool {
        self.pools.went_away_since(moment)
    }

    /// Brings the schema up to date, and returns the names of the migrations that it ran. `report` is told now and then
    /// how far a long one has come.
    pub async fn migrate(&self, report: &(dyn Fn(String) + Sync)) -> Result<Vec<String>> {
        self.database.0.prepare().map_err(|error| StoreError::Refused(format!("{error:#}")))?;
        // What follows goes by the server's clock. A SQLite file may not exist yet.
        if self.database.has_server() {
            self.ping().await?;
        }
        let db = self.writer().db.with_long_time_limit().begin().await?;
        let apply =
            punctual_migrations::apply(db.transaction().expect("it has begun"), self.database.0.schema(), report);
        let applied = self.pools.watch(Duration::MAX, apply).await?;
        db.commit().await?;
        Ok(applied)
    }

    pub async fn pending_migrations(&self) -> Result<Vec<String>> {
        let db = self.reader().db.begin_with(TransactionOptions::default()).await?;
        Ok(self.pools.watch(QUICK, punctual_migrations::pending(db.transaction().expect("it has begun"))).await?)
    }

    /// Ends the connections of every handle in good order. SQLite then folds its log back into the one file.
    pub async fn close(&self) {
        let readers: Vec<DatabaseConnection> =
            self.all_pools.lock().iter().map(|pools| pools.current().reader).collect();
        let close = |pool: DatabaseConnection| tokio::time::timeout(Duration::from_secs(1), pool.close());
        join_all(readers.into_iter().map(close)).await;
        let _ = close(self.pools.current().writer).await;
    }

    fn session(&self, db: Connection) -> Session {
        Session { db, backend: self.database.0.clone(), clock: self.clock.clone() }
    }
}

fn open_pools(database: &Database, size: u32, last_outage: Arc<Mutex<Instant>>) -> Arc<MonitoredPools> {
    let backend = database.0.clone();
    MonitoredPools::new(Box::new(move || backend.open_pools(size)), database.has_server(), last_outage).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn on_sqlite_a_handle_with_its_own_pool_has_readers_that_close_with_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(format!("sqlite://{}/a.db", folder.path().display()).parse().unwrap());
        store.migrate(&drop).await.unwrap();
        let (requests, consumer) = (store.with_own_pool(), store.with_own_pool().reader());

        let lists = join_all((0..requests.pool_size()).map(|_| requests.snapshot())).await;
        assert!(lists.iter().all(Result::is_ok));
        let read = tokio::time::timeout(Duration::from_secs(30), consumer.find(Default::default())).await;
        assert!(read.expect("it waits behind the lists").unwrap().is_none());
        drop(lists);

        let log = folder.path().join("a.db-wal");
        assert!(log.exists());
        store.close().await;
        assert!(!log.exists());
    }
}
