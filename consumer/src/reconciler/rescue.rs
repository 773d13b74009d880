//! Takes back rows whose lease ran out.

use std::{sync::atomic::Ordering, time::Duration};

use punctual_shared::{
    notification::{Moment, Position},
    store::{Claimed, Ending, Locks, StoreError, Verdict},
};

use super::BATCH;
use crate::{Consumer, retry};

/// After an outage, the others need this long to notice that the database is back and record what they sent.
const SETTLE: Duration = Duration::from_secs(7);
const SHORTEST_WAIT: Duration = Duration::from_millis(500);
/// A database that keeps failing now and then never settles. One that has answered this many passes has given the
/// others their chance too.
const MOST_PUT_OFF: u32 = 20;

pub(super) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, settings) = (&consumer.store, &consumer.settings);
    let (mut from, mut rescued) = (Position::START, 0);
    loop {
        let rows = store.lapsed_claims(from, BATCH).await?;
        let Some(last) = rows.last() else {
            consumer.rescues_put_off.store(0, Ordering::Relaxed);
            return Ok(rescued);
        };
        store.wait_for_writer().await?;
        if store.steady_for() < SETTLE.min(settings.lease)
            && consumer.rescues_put_off.fetch_add(1, Ordering::Relaxed) < MOST_PUT_OFF
        {
            return Ok(rescued);
        }
        from = last.position().next();
        let verdicts = judge(consumer, rows, |row, now| retry::after_lapse(row, now, &settings.retry_delays)).await?;
        // A row that is locked stays lapsed, for the next pass.
        rescued += verdicts.len() - consumer.record(&verdicts, Locks::Likely).await?.len();
    }
}

/// Waits until the first lease ends. One that is taken meanwhile lasts longer than this wait, so a dead
/// consumer's rows are rescued on time without polling.
pub(super) async fn wait(consumer: &Consumer) {
    let longest = consumer.settings.lease.min(consumer.settings.reconcile_every);
    let wait = match consumer.store.first_lease_end().await {
        Ok(first) => first.map_or(longest, |end| consumer.store.clock().until(end).min(longest)),
        Err(_) => SETTLE.min(longest),
    };
    tokio::time::sleep(wait.max(SHORTEST_WAIT)).await;
}

/// Gives each row an ending, with no send.
pub(super) async fn judge(
    consumer: &Consumer,
    rows: Vec<Claimed>,
    ending: impl Fn(&Claimed, Moment) -> Ending,
) -> Result<Vec<Verdict>, StoreError> {
    let now = consumer.store.clock().now();
    let mut verdicts = Vec::with_capacity(rows.len());
    for row in rows {
        let (app, ending) = (consumer.app_of(&row).await?, ending(&row, now));
        verdicts.push(consumer.verdict(row, &app, ending, now, now));
    }
    Ok(verdicts)
}
