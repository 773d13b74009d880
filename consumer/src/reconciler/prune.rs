//! Deletes what has been finished for longer than the retention time, and notes that no longer say anything.

use std::time::Duration;

use super::BATCH;
use crate::Consumer;

const GATE_RETENTION: Duration = Duration::from_secs(24 * 3600);
const CONSUMER_RETENTION: Duration = Duration::from_secs(600);

pub(super) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, now) = (&consumer.store, consumer.store.clock().now());
    store.prune_gates(now - GATE_RETENTION).await?;
    store.prune_consumers(now - CONSUMER_RETENTION).await?;
    store.prune_unfinished_batches().await?;
    while store.prune_answers(now - consumer.settings.retention, BATCH).await? == BATCH {}
    let mut pruned = 0;
    loop {
        let count = store.prune(now - consumer.settings.retention, BATCH).await?;
        pruned += count;
        if count < BATCH {
            return Ok(pruned);
        }
    }
}
