//! Lets small writes that come at the same time share one commit.
//!
//! Nothing waits for company. Whichever write finds no commit under way commits all that has queued up.

use parking_lot::Mutex;
use punctual_shared::store::StoreError;
use tokio::sync::oneshot;

use crate::error::{Error, Result};

const MAX_WAITING: usize = 8192;
const MAX_PER_COMMIT: usize = 512;

/// The item travels back with its result, so that the answer needs no copy of it.
type Reply<Item, Done> = oneshot::Sender<(Item, Result<Done, StoreError>)>;

pub(crate) struct GroupCommit<Item, Done> {
    waiting: Mutex<Vec<(Item, Reply<Item, Done>)>>,
    committing: tokio::sync::Mutex<()>,
}

impl<Item, Done> Default for GroupCommit<Item, Done> {
    fn default() -> Self {
        Self { waiting: Mutex::default(), committing: tokio::sync::Mutex::default() }
    }
}

impl<Item, Done: Copy> GroupCommit<Item, Done> {
    /// Has `item` written by `commit`, together with others. That returns what became of each, and the items. This must be
    /// awaited to its end, since it may be the one that commits for them.
    pub async fn submit<Commit: Future<Output = (Result<Vec<Done>, StoreError>, Vec<Item>)>>(
        &self,
        item: Item,
        commit: impl Fn(Vec<Item>) -> Commit,
    ) -> Result<(Item, Result<Done, StoreError>)> {
        let (reply, mut result) = oneshot::channel();
        match &mut *self.waiting.lock() {
            waiting if waiting.len() < MAX_WAITING => waiting.push((item, reply)),
            _ => return Err(Error::overloaded("too many notifications are waiting to be saved")),
        }
        loop {
            tokio::select! {
                biased;
                result = &mut result => return result.map_err(Error::internal),
                _turn = self.committing.lock() => {
                    let (items, replies) = self.take(MAX_PER_COMMIT).into_iter().unzip();
                    let (done, items) = commit(items).await;
                    self.reply(items, replies, &done);
                }
            }
        }
    }

    fn reply(&self, items: Vec<Item>, replies: Vec<Reply<Item, Done>>, done: &Result<Vec<Done>, StoreError>) {
        // Those behind have already waited through an outage, and need not sit out another time limit.
        let behind = self.take(if matches!(done, Err(StoreError::Unavailable(_))) { MAX_WAITING } else { 0 });
        for (index, (item, reply)) in items.into_iter().zip(replies).chain(behind).enumerate() {
            let _ = reply.send((item, done.as_ref().map(|done| done[index]).map_err(StoreError::clone)));
        }
    }

    fn take(&self, most: usize) -> Vec<(Item, Reply<Item, Done>)> {
        let mut waiting = self.waiting.lock();
        let count = waiting.len().min(most);
        waiting.drain(..count).collect()
    }
}
