//! Costly requests take turns, each kind by itself, or a crowd of one kind would leave the rest no connection to the
//! database. Take a turn only once the body is read, so that a slow client holds none.

use std::time::{Duration, Instant};

use punctual_shared::store::{Store, StoreError};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use crate::problem::Problem;

/// Fewer than a pool's connections, on either database.
const AT_ONCE: usize = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub static LARGE_BATCHES: Turns = Turns::of("batches");
pub static SMALL_BATCHES: Turns = Turns::of("batches");
pub static GROUP_CHANGES: Turns = Turns::of("changes of groups");
pub static LISTS: Turns = Turns::of("lists and counts");

pub struct Turns {
    free: Semaphore,
    kind: &'static str,
}

impl Turns {
    const fn of(kind: &'static str) -> Self {
        Self { free: Semaphore::const_new(AT_ONCE), kind }
    }

    /// The turn lasts until the result is dropped.
    pub async fn take(&self, store: &Store) -> Result<SemaphorePermit<'_>, Problem> {
        let asked = Instant::now();
        let turn = timeout(LONGEST_WAIT, self.wait()).await.map_err(|_| {
            let detail = format!("nothing was done, as too many {} are waiting; try again", self.kind);
            Problem::unavailable("overloaded", detail)
        })?;
        // The whole queue hears of an outage at once, rather than each request by a timeout of its own.
        match store.went_away_since(asked) {
            true => Err(StoreError::Unavailable("a request ahead of this one found it so".into()).into()),
            false => Ok(turn),
        }
    }

    /// For an answer that has begun, and so can no longer be refused.
    pub async fn wait(&self) -> SemaphorePermit<'_> {
        self.free.acquire().await.expect("it is never closed")
    }
}
