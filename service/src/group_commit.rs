//! Lets notifications that are posted at the same time share one commit.
//!
//! Nothing waits for company. Whichever request finds no commit under way commits all that has queued up.

use parking_lot::Mutex;
use punctual_shared::{
    domain::Notification,
    store::{Saved, StoreError},
};
use tokio::sync::oneshot;

use crate::error::{Error, Result};

const MAX_WAITING: usize = 8192;
const MAX_PER_COMMIT: usize = 512;

/// The notification travels back with its result, so that the answer needs no copy of it.
type Reply = oneshot::Sender<(Notification, Result<Saved, StoreError>)>;

#[derive(Default)]
pub(crate) struct GroupCommit {
    waiting: Mutex<Vec<(Notification, Reply)>>,
    committing: tokio::sync::Mutex<()>,
}

impl GroupCommit {
    /// Has `notification` saved by `commit`, together with others. It must be awaited to its end, since it may be the one
    /// that commits for them.
    pub async fn submit(
        &self,
        notification: Notification,
        commit: impl AsyncFn(&[Notification]) -> Result<Vec<Saved>, StoreError>,
    ) -> Result<(Notification, Result<Saved, StoreError>)> {
        let (reply, mut result) = oneshot::channel();
        match &mut *self.waiting.lock() {
            waiting if waiting.len() < MAX_WAITING => waiting.push((notification, reply)),
            _ => return Err(Error::overloaded("too many notifications are waiting to be saved")),
        }
        loop {
            tokio::select! {
                biased;
                result = &mut result => return result.map_err(Error::internal),
                _turn = self.committing.lock() => self.commit_waiting(&commit).await,
            }
        }
    }

    async fn commit_waiting(&self, commit: impl AsyncFn(&[Notification]) -> Result<Vec<Saved>, StoreError>) {
        let (notifications, replies): (Vec<Notification>, Vec<Reply>) = self.take(MAX_PER_COMMIT).into_iter().unzip();
        let saved = commit(&notifications).await;
        // Those behind have already waited through an outage, and need not sit out another time limit.
        let behind = self.take(if matches!(saved, Err(StoreError::Unavailable(_))) { MAX_WAITING } else { 0 });
        for (index, (notification, reply)) in notifications.into_iter().zip(replies).chain(behind).enumerate() {
            let _ = reply.send((notification, saved.as_ref().map(|saved| saved[index]).map_err(StoreError::clone)));
        }
    }

    fn take(&self, most: usize) -> Vec<(Notification, Reply)> {
        let mut waiting = self.waiting.lock();
        let count = waiting.len().min(most);
        waiting.drain(..count).collect()
    }
}
