//! Deletes what has been finished for longer than the retention time, and notes that no longer say anything.

use std::time::{Duration, Instant};

use punctual_shared::{domain::Period, store::PruneCursor};
use tokio::time::sleep;

use crate::Consumer;

const HOLD_RETENTION: Duration = Duration::from_secs(24 * 3600);
const CONSUMER_RETENTION: Duration = Duration::from_secs(600);

pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, now) = (&consumer.service.store, consumer.service.now());
    let before = now - consumer.service.settings.retention;
    store.writer().prune_destinations(now - HOLD_RETENTION).await?;
    store.writer().prune_group_states(now - HOLD_RETENTION).await?;
    store.writer().prune_consumers(now - CONSUMER_RETENTION).await?;
    while store.prune_calendars(None, before).await? + store.prune_answers_and_cap_uses(before).await? > 0 {}
    let (mut cursor, mut pruned) = (PruneCursor::default(), 0);
    while !cursor.is_done {
        let (started, transaction) = (Instant::now(), store.begin().await?);
        pruned += transaction.prune_notifications(before, &mut cursor).await?;
        transaction.commit().await?;
        if !cursor.is_done {
            // It rests for as long as it worked, since a claim's commit waits for the same log.
            sleep(started.elapsed()).await;
        }
    }
    for app in store.reader().apps_with_rules().await? {
        if let Some(retention) = app.rules.retention.and_then(Period::to_duration) {
            while store.prune_calendars(Some(&app.name), now - retention).await? > 0 {}
            pruned += store.prune_app(&app.name, now - retention).await?;
        }
    }
    store.prune_texts().await?;
    store.prune_corrections().await?;
    Ok(pruned)
}
