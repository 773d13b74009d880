//! Takes back rows whose lease ran out.

use std::{sync::atomic::Ordering, time::Duration};

use parking_lot::Mutex;
use punctual_service::{Locks, next_attempt};
use punctual_shared::{
    domain::{Moment, Position},
    store::{CHUNK_ROWS, StoreError},
};

use tokio::time::{sleep, timeout};

use crate::Consumer;

/// After an outage, the others need this long to notice that the database is back and record what they sent.
const SETTLE: Duration = Duration::from_secs(7);
const MIN_WAIT: Duration = Duration::from_millis(500);
/// A database that keeps failing now and then never settles. One that has answered this many passes has given the
/// others their chance too.
const MAX_PUT_OFF: u32 = 20;

/// Leases have no index, so each search for them reads every overdue row. While no lease has ended, a pass and the wait
/// that follows it share one search.
pub(crate) struct Rescuer<'a> {
    consumer: &'a Consumer,
    /// When the next pass is due, if the last one found that no lease had ended.
    next_pass: Mutex<Option<Moment>>,
}

impl<'a> Rescuer<'a> {
    pub fn new(consumer: &'a Consumer) -> Self {
        Self { consumer, next_pass: Mutex::default() }
    }

    pub async fn pass(&self) -> anyhow::Result<usize> {
        let next_pass = self.first_possible_lapse().await?;
        if next_pass <= self.consumer.service.now() {
            return rescue_lapsed(self.consumer).await;
        }
        self.consumer.rescues_put_off.store(0, Ordering::Relaxed);
        *self.next_pass.lock() = Some(next_pass);
        Ok(0)
    }

    /// Waits until the first lease ends, so that a dead consumer's rows are rescued on time without polling.
    pub async fn wait(&self) {
        let known = self.next_pass.lock().take();
        let next_pass = match known {
            Some(known) => Ok(known),
            None => self.first_possible_lapse().await,
        };
        let wait = next_pass.map_or(SETTLE, |time| self.consumer.service.store.clock().until(time));
        sleep(MIN_WAIT).await;
        let rest = wait.min(self.longest_wait()).saturating_sub(MIN_WAIT);
        let _ = timeout(rest, self.consumer.short_lease_taken.notified()).await;
    }

    /// When the first lease ends. With none held, it is when one that is taken now would end.
    async fn first_possible_lapse(&self) -> Result<Moment, StoreError> {
        let session = self.consumer.service.store.reader();
        Ok(session.first_lease_end().await?.unwrap_or_else(|| session.now() + self.consumer.settings.lease))
    }

    /// A lease that is taken during a wait lasts longer than this, or ends the wait.
    fn longest_wait(&self) -> Duration {
        self.consumer.settings.lease.min(self.consumer.settings.reconcile_every)
    }
}

pub(crate) async fn rescue_lapsed(consumer: &Consumer) -> anyhow::Result<usize> {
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
            .results_without_send(rows, |row, now| {
                next_attempt::after_lapse(row, now, &consumer.service.retry_delays(row))
            })
            .await?;
        // A row that is locked stays lapsed, for the next pass.
        rescued += results.len() - consumer.record(&results, Locks::Likely).await?.len();
    }
}
