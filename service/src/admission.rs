//! Admits costly requests: batches, imports, lists, changes of groups, and writes that must wait for a lock.
//!
//! They share one budget, which is smaller than the pool, so that quick requests always find a connection. An app's reads
//! can take only a part of it, and so can its writes. A request is admitted only once its body has been read, so that a
//! slow client holds nothing.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use punctual_shared::store::{Store, StoreError};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit},
    time::timeout,
};

use crate::{
    error::{Error, ErrorKind, Result},
    limits::{BATCH_BYTES, BODY_BYTES},
};

const MAX_UPLOADS: usize = 4;
const MAX_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RequestKind {
    Read,
    Write,
    /// The upload of a file, which holds a temporary file and no connection.
    Upload,
    /// The test of a channel, which waits for its provider and holds no connection.
    Trial,
    /// A write that goes through the journal.
    LongWrite,
}

/// The request is admitted until this is dropped.
pub(crate) struct Permit {
    _permits: [OwnedSemaphorePermit; 2],
}

pub(crate) struct Admission {
    budget: Arc<Semaphore>,
    /// One permit for each byte of the large bodies that are in memory.
    large_bodies: Semaphore,
    share_size: usize,
    /// A share lives for as long as a request holds it or waits for it.
    shares: Mutex<HashMap<(String, RequestKind), Weak<Semaphore>>>,
}

impl Admission {
    /// Three tenths of the pool are left to quick requests, and one share is a little over half of the rest.
    pub fn new(pool_size: usize) -> Self {
        let budget = (pool_size - (pool_size * 3).div_ceil(10)).max(1);
        Self {
            budget: Semaphore::new(budget).into(),
            large_bodies: Semaphore::new(BATCH_BYTES),
            share_size: budget.div_ceil(2),
            shares: Mutex::default(),
        }
    }

    /// Waits its turn, or is refused as overloaded.
    pub async fn admit(&self, app: &str, kind: RequestKind, store: &Store) -> Result<Permit> {
        let asked = Instant::now();
        let permit = timeout(MAX_WAIT, self.wait(app, kind))
            .await
            .map_err(|_| Error::overloaded("too many requests are waiting"))?;
        // The whole queue hears of an outage at once, rather than each request by a time limit of its own.
        if store.went_away_since(asked) {
            return Err(StoreError::Unavailable("a request ahead of this one found it so".into()).into());
        }
        Ok(permit)
    }

    /// For an answer that has begun, and so can no longer be refused.
    pub async fn wait(&self, app: &str, kind: RequestKind) -> Permit {
        let acquire = async |semaphore: Arc<Semaphore>| semaphore.acquire_owned().await.expect("it is never closed");
        Permit { _permits: [acquire(self.share(app, kind)).await, acquire(self.budget.clone()).await] }
    }

    /// Waits until a body of this size may be read into memory. One of the usual size never waits behind a large one.
    pub async fn admit_body(&self, bytes: usize) -> Result<SemaphorePermit<'_>> {
        let bytes = if bytes <= BODY_BYTES { 0 } else { bytes.min(BATCH_BYTES) as u32 };
        let permit = timeout(MAX_WAIT, self.large_bodies.acquire_many(bytes)).await;
        Ok(permit.map_err(|_| Error::overloaded("too many large batches are waiting"))?.expect("it is never closed"))
    }

    pub async fn wait_for_long_write(&self, app: &str) -> OwnedSemaphorePermit {
        self.share(app, RequestKind::LongWrite).acquire_owned().await.expect("it is never closed")
    }

    /// Refuses an upload at once if the app has its share of them under way.
    pub fn admit_upload(&self, app: &str) -> Result<OwnedSemaphorePermit> {
        self.share(app, RequestKind::Upload).try_acquire_owned().map_err(|_| {
            let detail = format!("this app has {MAX_UPLOADS} imports under way; try again when one has ended");
            Error::new(ErrorKind::TooMany, "too_many_imports", detail).retry_after(Duration::from_secs(5))
        })
    }

    pub fn admit_trial(&self, app: &str) -> Result<OwnedSemaphorePermit> {
        self.share(app, RequestKind::Trial).try_acquire_owned().map_err(|_| {
            let detail = "this app is testing a channel; try again when that has ended";
            Error::new(ErrorKind::TooMany, "too_many_tests", detail).retry_after(Duration::from_secs(1))
        })
    }

    fn share(&self, app: &str, kind: RequestKind) -> Arc<Semaphore> {
        let (mut shares, name) = (self.shares.lock(), (app.to_owned(), kind));
        shares.get(&name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let share = Arc::new(Semaphore::new(match kind {
                RequestKind::Read | RequestKind::Write => self.share_size,
                RequestKind::Upload => MAX_UPLOADS,
                RequestKind::Trial | RequestKind::LongWrite => 1,
            }));
            shares.retain(|_, share| share.strong_count() > 0);
            shares.insert(name, Arc::downgrade(&share));
            share
        })
    }
}
