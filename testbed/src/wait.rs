//! Waiting on a condition instead of sleeping.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

/// How long any wait lasts before it fails. Only a failing test waits this long, so it suits a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const FIRST_PAUSE: Duration = Duration::from_millis(5);
pub(crate) const MAX_PAUSE: Duration = Duration::from_millis(200);

/// Waits until `check` is true: `eventually("the queue is empty", async || broker.depth(queue).await == 0).await`.
pub async fn eventually(what: &str, mut check: impl AsyncFnMut() -> bool) {
    eventually_some(what, async || check().await.then_some(())).await;
}

/// Waits until `check` gives a value, and returns it.
pub async fn eventually_some<T>(what: &str, check: impl AsyncFnMut() -> Option<T>) -> T {
    eventually_within(PATIENCE, what, check).await
}

/// Like [`eventually_some`], for work that may outlast [`PATIENCE`].
pub async fn eventually_within<T>(limit: Duration, what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let polling = async {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(value) = check().await {
                return value;
            }
            sleep(pause).await;
            pause = (pause * 2).min(MAX_PAUSE);
        }
    };
    timeout(limit, polling).await.unwrap_or_else(|_| panic!("waited {limit:?} in vain until {what}"))
}

/// Waits until nothing is `left`. However slow the machine is, it fails only once that has not shrunk for [`PATIENCE`].
pub async fn eventually_none_left(what: &str, mut left: impl AsyncFnMut() -> usize) {
    let (mut least, mut shrunk) = (usize::MAX, Instant::now());
    eventually_within(Duration::MAX, what, async || {
        let count = left().await;
        if count < least {
            (least, shrunk) = (count, Instant::now());
        }
        assert!(shrunk.elapsed() < PATIENCE, "waited {PATIENCE:?} in vain until {what}; {count} are left");
        (count == 0).then_some(())
    })
    .await;
}
