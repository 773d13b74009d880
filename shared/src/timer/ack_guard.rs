//! Holds a message unacknowledged while its rows are dealt with.

use std::{sync::Arc, time::Duration};

use tokio::sync::oneshot;

/// Once a row is claimed its lease answers for it, so a slow send need not keep a prefetch slot.
const MAX_WAIT_FOR_RECORD: Duration = Duration::from_secs(2);

/// The message is acknowledged when the last clone is dropped.
#[derive(Clone)]
pub struct AckGuard {
    unclaimed: Option<Arc<oneshot::Sender<()>>>,
    unrecorded: Arc<oneshot::Sender<()>>,
}

impl AckGuard {
    /// A guard, and a future that resolves when its message may be acknowledged.
    pub(super) fn new() -> (Self, impl Future<Output = ()>) {
        let ((unclaimed, claimed), (unrecorded, recorded)) = (oneshot::channel(), oneshot::channel());
        let settled = async {
            let _ = claimed.await;
            let _ = tokio::time::timeout(MAX_WAIT_FOR_RECORD, recorded).await;
        };
        (Self { unclaimed: Some(unclaimed.into()), unrecorded: unrecorded.into() }, settled)
    }

    /// Says that the rows which this clone stands for are leased.
    pub fn claimed(&mut self) {
        self.unclaimed = None;
    }

    pub fn is_for_same_message(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.unrecorded, &other.unrecorded)
    }
}
