//! What the use cases share, and how each of them writes.

use std::{sync::Arc, time::Duration};

use punctual_channels::Channels;
use punctual_shared::{
    domain::{Moment, Notification},
    metrics::Metrics,
    store::{CapUse, Saved, Store, StoreError},
    timer::Timer,
};
use tokio::sync::{Mutex, OnceCell};
use url::Url;

use crate::{
    admission::{Admission, Permit, RequestKind},
    byte_budget::ByteBudget,
    caller::Caller,
    cipher::Cipher,
    error::Result,
    group_commit::GroupCommit,
    inbox::feed::Feed,
    limits,
    templates::cache::TemplateCache,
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

#[derive(Clone)]
pub struct Settings {
    /// Where people reach the producers, for the links in what they are sent.
    pub public_url: Option<Url>,
    /// How long a finished notification is kept, unless its app chooses a shorter time.
    pub retention: Duration,
    pub retry_delays: Vec<Duration>,
    /// Encrypts the secrets of apps' own channels.
    pub secret_key: Option<String>,
}

pub struct Service {
    pub settings: Settings,
    pub store: Store,
    pub timer: Timer,
    pub channels: Arc<Channels>,
    pub metrics: Arc<Metrics>,
    /// For the bodies and answers that are in memory.
    pub memory: ByteBudget,
    /// For the batches that are in temporary files.
    pub spool: ByteBudget,
    pub(crate) admission: Admission,
    pub(crate) group_commit: GroupCommit<Notification, Saved>,
    pub(crate) cap_counting: GroupCommit<CapUse, bool>,
    pub(crate) template_cache: TemplateCache,
    pub(crate) link_cipher: OnceCell<Cipher>,
    pub(crate) inbox_feed: Feed,
    /// Held while a dead address is removed, so that a campaign full of them takes one connection.
    pub(crate) forgetting: Mutex<()>,
}

impl Service {
    /// `store` should have a pool of its own, since admission counts on all of its connections.
    pub fn new(store: Store, timer: Timer, channels: Arc<Channels>, metrics: Arc<Metrics>, settings: Settings) -> Self {
        let admission = Admission::new(store.pool_size() as usize);
        let (memory, spool) = (ByteBudget::new(limits::MEMORY_BYTES), ByteBudget::new(limits::SPOOL_BYTES));
        let (group_commit, cap_counting, template_cache, link_cipher, inbox_feed, forgetting) = Default::default();
        Self {
            settings,
            store,
            timer,
            channels,
            metrics,
            memory,
            spool,
            admission,
            group_commit,
            cap_counting,
            template_cache,
            link_cipher,
            inbox_feed,
            forgetting,
        }
    }

    /// The database's time.
    pub fn now(&self) -> Moment {
        self.store.clock().now()
    }

    /// Counts a send against its contact's cap, and says whether the cap had room for it.
    pub async fn count_against_cap(&self, send: CapUse) -> Result<bool> {
        let count = |sends: Vec<CapUse>| async move { (self.store.count_against_caps(&sends).await, sends) };
        Ok(self.cap_counting.submit(send, count).await?.1?)
    }

    pub(crate) async fn admit(&self, app: &str, kind: RequestKind) -> Result<Permit> {
        self.admission.admit(app, kind, &self.store).await
    }

    pub(crate) async fn begin(&self) -> Result<UnitOfWork<'_>, StoreError> {
        Ok(UnitOfWork::new(self.store.begin().await?, &self.timer, &self.channels, &self.metrics))
    }

    /// Commits a small `change` for `caller`. One that would have to wait for a lock, as behind an import, is admitted as
    /// a costly request first, so that no crowd of them can take every connection.
    pub(crate) async fn write<T>(
        &self,
        caller: &Caller,
        mut change: impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        if caller.is_dry_run {
            let mut work = self.begin().await?;
            work.transaction.shorten_lock_wait().await?;
            return change(&mut work).await;
        }
        match self.try_write(&caller.actor, LockWait::Brief, &mut change).await {
            Err(error) if error.is_collision() => {
                let permit = self.admit(&caller.app, RequestKind::Write).await?;
                self.write_admitted(&permit, &caller.actor, change).await
            }
            result => result,
        }
    }

    /// Commits `change`, and tries it again if it collides with another. If it fails, nothing of it is saved.
    pub(crate) async fn write_admitted<T>(
        &self,
        _: &Permit,
        actor: &str,
        mut change: impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        for _ in 1..MAX_TRIES {
            match self.try_write(actor, LockWait::Usual, &mut change).await {
                Err(error) if error.is_collision() => {}
                result => return result,
            }
        }
        self.try_write(actor, LockWait::Usual, &mut change).await
    }

    async fn try_write<T>(
        &self,
        actor: &str,
        lock_wait: LockWait,
        change: &mut impl AsyncFnMut(&mut UnitOfWork<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut work = self.begin().await?;
        work.actor = Some(actor.into());
        if lock_wait == LockWait::Brief {
            work.transaction.shorten_lock_wait().await?;
        }
        let value = change(&mut work).await?;
        work.commit().await?;
        Ok(value)
    }
}
