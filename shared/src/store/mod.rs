//! Every SQL statement, for PostgreSQL and SQLite alike.
//!
//! Each change of a notification's state is one function here, with its guard in the SQL. Statements that handle
//! many rows at once are written out; the others use SeaORM's entities.

mod abreast;
mod announce;
mod apps;
pub mod bulk;
pub mod calendar;
mod cancel;
mod cells;
mod claim;
mod clock;
mod column;
mod connect;
mod consumers;
mod entity;
mod error;
mod find;
mod gate;
mod insert;
pub mod insight;
mod letters;
pub mod manage;
mod marks;
mod prune;
mod record;
mod retry;
mod reword;
mod saved_answers;
mod scan;
mod shelves;
mod sql;
mod trouble;
mod verdict;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use announce::{Announcement, Announcements};
pub use apps::App;
pub use cancel::Cancelled;
pub use claim::{Ask, Claimed, Remainder};
pub use clock::Clock;
pub use connect::Database;
use connect::Pools;
pub use consumers::ConsumerReport;
pub use error::StoreError;
use futures_util::future::join_all;
pub use gate::Admitted;
pub use insert::Saved;
pub use letters::UnpostedLetter;
use parking_lot::{Mutex, RwLock};
pub use record::{Locks, Recorded};
pub use retry::{Replay, Retried};
pub use saved_answers::SavedAnswer;
use sea_orm::{
    DatabaseConnection, DatabaseTransaction, DbErr, IsolationLevel, SqliteTransactionMode, TransactionOptions,
    TransactionTrait,
};
pub use shelves::Shelf;
use sql::Sql;
use tokio::sync::{Semaphore, broadcast};
pub use trouble::Trouble;
pub use verdict::{Ending, Verdict};

/// The time limit for a statement on a bounded number of rows.
const QUICK: Duration = Duration::from_secs(5);
/// The time limit for work that grows with the tables or with the request.
const SLOW: Duration = Duration::from_secs(120);
/// Quick work that takes this long on SQLite has waited behind a long write, as it would through an outage.
const STALL: Duration = Duration::from_secs(1);

/// A handle to the database. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    pools: Arc<RwLock<Pools>>,
}

struct Shared {
    database: Database,
    /// Of the first handle and of those apart from it.
    all_pools: Mutex<Vec<Arc<RwLock<Pools>>>>,
    clock: Clock,
    last_outage: Mutex<Instant>,
    /// One batch at a time takes two connections, so that batches cannot starve each other of their second.
    abreast: Semaphore,
    /// Stands in for NOTIFY on SQLite, whose one process needs no more.
    announcements: broadcast::Sender<Announcement>,
}

impl Store {
    /// Connects on first use, so that it can be made while the database is away.
    pub fn new(database: Database) -> Self {
        let pools = Arc::new(RwLock::new(database.pools()));
        let shared = Shared {
            database,
            all_pools: Mutex::new(vec![pools.clone()]),
            clock: Clock::default(),
            last_outage: Mutex::new(Instant::now()),
            abreast: Semaphore::new(1),
            announcements: broadcast::channel(1024).0,
        };
        Self { shared: Arc::new(shared), pools }
    }

    /// The same database through connections of its own, so that a flood of requests cannot starve the consumer.
    /// SQLite has one writer, which stays shared.
    pub fn apart(&self) -> Self {
        let mut pools = self.database().pools();
        if !self.is_postgres() {
            pools.writer = self.writer();
        }
        let pools = Arc::new(RwLock::new(pools));
        self.shared.all_pools.lock().push(pools.clone());
        Self { shared: self.shared.clone(), pools }
    }

    pub fn database(&self) -> &Database {
        &self.shared.database
    }

    pub fn clock(&self) -> &Clock {
        &self.shared.clock
    }

    /// How long ago this process started, or last found the database away or stalled.
    pub fn steady_for(&self) -> Duration {
        self.shared.last_outage.lock().elapsed()
    }

    /// Whether PostgreSQL was found away after `moment`, and has not answered since.
    pub fn went_away_since(&self, moment: Instant) -> bool {
        let pools = self.pools.read();
        pools.made > moment && pools.last_success == pools.made
    }

    /// Waits behind SQLite's writes, so that [`Store::steady_for`] knows of a long one that is still under way.
    pub async fn wait_for_writer(&self) -> Result<(), StoreError> {
        match self.is_postgres() {
            true => Ok(()),
            false => self.within(QUICK, async { self.begin().await?.rollback().await }).await,
        }
    }

    /// Brings the schema up to date, and returns the names of the migrations that it ran.
    pub async fn migrate(&self) -> Result<Vec<String>, StoreError> {
        self.database().keep_private().map_err(|error| StoreError::Refused(format!("{error:#}")))?;
        self.within(Duration::from_secs(3600), punctual_migrations::apply(&self.writer())).await
    }

    pub async fn pending_migrations(&self) -> Result<Vec<String>, StoreError> {
        self.within(QUICK, punctual_migrations::pending(&self.writer())).await
    }

    /// Ends the connections of every handle in good order. SQLite then folds its log back into the one file.
    pub async fn close(&self) {
        let readers: Vec<_> = self.shared.all_pools.lock().iter().map(|pools| pools.read().reader.clone()).collect();
        let close = async |pool: DatabaseConnection| tokio::time::timeout(Duration::from_secs(1), pool.close()).await;
        join_all(readers.into_iter().map(close)).await;
        let _ = close(self.writer()).await;
    }

    fn is_postgres(&self) -> bool {
        self.database().is_postgres()
    }

    fn sql(&self) -> Sql {
        Sql::new(self.is_postgres())
    }

    fn reader(&self) -> DatabaseConnection {
        self.pools.read().reader.clone()
    }

    /// On SQLite this is one connection: never ask for it while holding a transaction.
    fn writer(&self) -> DatabaseConnection {
        self.pools.read().writer.clone()
    }

    /// A transaction that will write. SQLite takes its lock at once, since it cannot wait for it later.
    async fn begin(&self) -> Result<DatabaseTransaction, DbErr> {
        let immediate = Some(SqliteTransactionMode::Immediate);
        let options = TransactionOptions { sqlite_transaction_mode: immediate, ..Default::default() };
        self.writer().begin_with_options(options).await
    }

    /// A transaction whose reads all see the same moment, as SQLite's always do.
    async fn snapshot(&self) -> Result<DatabaseTransaction, DbErr> {
        self.reader().begin_with_config(self.is_postgres().then_some(IsolationLevel::RepeatableRead), None).await
    }

    /// Every use of the database goes through here. The limit guards against a network that has gone silent, so
    /// SQLite has none.
    async fn within<T>(&self, limit: Duration, work: impl Future<Output = Result<T, DbErr>>) -> Result<T, StoreError> {
        let started = Instant::now();
        let result = match self.is_postgres() {
            true => tokio::time::timeout(limit, work).await.map_err(|_| StoreError::silent(limit)),
            false => Ok(work.await),
        };
        if !self.is_postgres() && limit == QUICK && started.elapsed() > STALL {
            *self.shared.last_outage.lock() = Instant::now();
        }
        // No free connection while others get answers is load, and new connections would only add to it.
        let is_only_busy =
            matches!(result, Ok(Err(DbErr::ConnectionAcquire(_)))) && self.pools.read().last_success > started;
        let result = result.and_then(|result| result.map_err(StoreError::from));
        match result {
            Ok(_) => self.pools.write().last_success = Instant::now(),
            Err(StoreError::Unavailable(_) | StoreError::Full) => {
                *self.shared.last_outage.lock() = Instant::now();
                if !is_only_busy {
                    self.renew_pools_older_than(started);
                }
            }
            Err(_) => {}
        }
        result
    }

    /// sqlx pings a returned connection with no time limit, so a silent one would hold its place in the pool for
    /// good. After a failover, idle ones would also still lead to the old primary.
    fn renew_pools_older_than(&self, failed_work_started: Instant) {
        let mut pools = self.pools.write();
        if self.is_postgres() && pools.made <= failed_work_started {
            *pools = self.database().pools();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn on_sqlite_a_handle_apart_has_readers_of_its_own_which_close_with_the_first() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(format!("sqlite://{}/a.db", folder.path().display()).parse().unwrap());
        store.migrate().await.unwrap();
        let (requests, consumer) = (store.apart(), store.apart());

        let lists = join_all((0..connect::SQLITE_READERS).map(|_| requests.snapshot())).await;
        assert!(lists.iter().all(Result::is_ok));
        let read = tokio::time::timeout(Duration::from_secs(30), consumer.find_all(&[Default::default()])).await;
        assert!(read.expect("it waits behind the lists").unwrap().is_empty());
        drop(lists);

        let log = folder.path().join("a.db-wal");
        assert!(log.exists());
        store.close().await;
        assert!(!log.exists());
    }
}
