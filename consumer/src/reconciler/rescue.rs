//! Takes back rows whose lease ran out.

use std::{sync::atomic::Ordering, time::Duration};

use punctual_service::Locks;
use punctual_shared::{domain::Position, store::CHUNK_ROWS};

use crate::{Consumer, pipeline::retry};

/// After an outage, the others need this long to notice that the database is back and record what they sent.
const SETTLE: Duration = Duration::from_secs(7);
const MIN_WAIT: Duration = Duration::from_millis(500);
/// A database that keeps failing now and then never settles. One that has answered this many passes has given the
/// others their chance too.
const MAX_PUT_OFF: u32 = 20;

pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, settings) = (&consumer.service.store, &consumer.settings);
    let (mut from, mut rescued) = (Position::START, 0);
    loop {
        let rows = store.reader().lapsed_claims(from, CHUNK_ROWS).await?;
        let Some(last) = rows.last() else {
            consumer.rescues_put_off.store(0, Ordering::Relaxed);
            return Ok(rescued);
        };
        // On SQLite, results that wait for the writer, as behind an import, get their turn first.
        store.begin().await?.commit().await?;
        if store.steady_for() < SETTLE.min(settings.lease)
            && consumer.rescues_put_off.fetch_add(1, Ordering::Relaxed) < MAX_PUT_OFF
        {
            return Ok(rescued);
        }
        from = last.position().next();
        let results = consumer
            .results_without_send(rows, |row, now| retry::after_lapse(row, now, &consumer.retry_delays(row)))
            .await?;
        // A row that is locked stays lapsed, for the next pass.
        rescued += results.len() - consumer.record(&results, Locks::Likely).await?.len();
    }
}

/// Waits until the first lease ends. One that is taken meanwhile lasts longer than this wait, so a dead
/// consumer's rows are rescued on time without polling.
pub(crate) async fn wait(consumer: &Consumer) {
    let longest = consumer.settings.lease.min(consumer.settings.reconcile_every);
    let wait = match consumer.service.store.reader().first_lease_end().await {
        Ok(first) => first.map_or(longest, |end| consumer.service.store.clock().until(end).min(longest)),
        Err(_) => SETTLE.min(longest),
    };
    tokio::time::sleep(wait.max(MIN_WAIT)).await;
}
