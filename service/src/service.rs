//! What the use cases share, and how each of them writes.

use std::sync::Arc;

use punctual_channels::Channels;
use punctual_shared::{
    domain::Moment,
    metrics::Metrics,
    store::{Store, StoreError},
    timer::Timer,
};

use crate::{
    admission::{Admission, Permit, RequestKind},
    byte_budget::ByteBudget,
    error::Result,
    group_commit::GroupCommit,
    limits,
    unit_of_work::UnitOfWork,
};

/// How often a write that the database rolled back in favour of another is tried in all.
const MAX_TRIES: usize = 5;

/// How long a write waits for a lock before it collides.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LockWait {
    Brief,
    Usual,
}

pub struct Service {
    pub store: Store,
    pub timer: Timer,
    pub channels: Arc<Channels>,
    pub metrics: Arc<Metrics>,
    /// For the bodies and answers that are in memory.
    pub memory: ByteBudget,
    /// For the batches that are in temporary files.
    pub spool: ByteBudget,
    pub(crate) admission: Admission,
    pub(crate) group_commit: GroupCommit,
}

impl Service {
    /// `store` should have a pool of its own, since admission counts on all of its connections.
    pub fn new(store: Store, timer: Timer, channels: Arc<Channels>, metrics: Arc<Metrics>) -> Self {
        let admission = Admission::new(store.pool_size() as usize);
        let (memory, spool) = (ByteBudget::new(limits::MEMORY_BYTES), ByteBudget::new(limits::SPOOL_BYTES));
        Self { store, timer, channels, metrics, memory, spool, admission, group_commit: GroupCommit::default() }
    }

    /// The database's time.
    pub fn now(&self) -> Moment {
        self.store.clock().now()
    }

    pub(crate) async fn admit(&self, app: &str, kind: RequestKind) -> Result<Permit> {
        self.admission.admit(app, kind, &self.store).await
    }

    pub(crate) async fn begin(&self) -> Result<UnitOfWork<'_>, StoreError> {
        Ok(UnitOfWork::new(self.store.begin().await?, &self.timer, &self.channels, &self.metrics))
    }

    /// Commits a small `change` for `app`. One that would have to wait for a lock, as behind an import, is admitted as
    /// a costly request first, so that no crowd of them can take every connection.
    pub(crate) async fn write<T>(
        &self,
        app: &str,
        mut change: impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        match self.try_write(LockWait::Brief, &mut change).await {
            Err(error) if error.is_collision() => {
                let permit = self.admit(app, RequestKind::Write).await?;
                self.write_admitted(&permit, change).await
            }
            result => result,
        }
    }

    /// Commits `change`, and tries it again if it collides with another. If it fails, nothing of it is saved.
    pub(crate) async fn write_admitted<T>(
        &self,
        _: &Permit,
        mut change: impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        for _ in 1..MAX_TRIES {
            match self.try_write(LockWait::Usual, &mut change).await {
                Err(error) if error.is_collision() => {}
                result => return result,
            }
        }
        self.try_write(LockWait::Usual, &mut change).await
    }

    async fn try_write<T>(
        &self,
        lock_wait: LockWait,
        change: &mut impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut work = self.begin().await?;
        if lock_wait == LockWait::Brief {
            work.transaction.shorten_lock_wait().await?;
        }
        let value = change(&mut work).await?;
        work.commit().await?;
        Ok(value)
    }
}
