//! Makes up for whatever was lost. Every consumer runs every duty, with no leader: each is safe to run twice.
//!
//! A duty is one pass that works in bounded batches until nothing is left, and returns how many rows it dealt with.

mod alerts;
mod expire;
mod firings;
mod letters;
mod overdue;
mod prune;
mod rescue;

use std::time::Duration;

use punctual_shared::metrics::DutyLabels;
use tokio::time::sleep;
use tracing::{debug, warn};

use crate::{Consumer, recorder::Recorder};

/// The rows that a duty handles in one statement.
const BATCH: usize = 1000;

pub(crate) async fn run(consumer: &Consumer, recorder: Recorder) {
    let every = consumer.settings.reconcile_every;
    // Spread out, so that consumers which started together do not work together.
    let pause = || sleep(every.mul_f64(1.0 - rand::random::<f64>() / 10.0));
    tokio::join!(
        repeat(consumer, "arm", async || Ok(consumer.timer.arm_horizon().await?), pause),
        repeat(consumer, "overdue", || overdue::pass(consumer), pause),
        repeat(consumer, "expire", || expire::pass(consumer, &recorder), pause),
        repeat(consumer, "rescue", || rescue::pass(consumer), || rescue::wait(consumer)),
        repeat(consumer, "letters", || letters::pass(consumer), || letters::wait(consumer)),
        repeat(consumer, "firings", || firings::pass(consumer), || firings::wait(consumer)),
        repeat(consumer, "prune", || prune::pass(consumer), pause),
        repeat(consumer, "alerts", || alerts::pass(consumer), || alerts::wait(consumer)),
    );
}

/// For a consumer that is stopping, and may be the last.
pub(crate) async fn post_last_letters(consumer: &Consumer) {
    let _ = tokio::time::timeout(Duration::from_secs(2), letters::pass(consumer)).await;
}

async fn repeat<Pass, Wait>(consumer: &Consumer, duty: &'static str, pass: impl Fn() -> Pass, wait: impl Fn() -> Wait)
where
    Pass: Future<Output = anyhow::Result<usize>>,
    Wait: Future<Output = ()>,
{
    let counter = consumer.metrics.reconciled.get_or_create(&DutyLabels { duty }).clone();
    let mut was_failing = false;
    loop {
        let started = std::time::Instant::now();
        let result = pass().await;
        let is_news = !std::mem::replace(&mut was_failing, result.is_err());
        match result {
            Ok(rows) => {
                counter.inc_by(rows as u64);
                debug!(duty, rows, micros = started.elapsed().as_micros() as u64, "reconciler pass");
            }
            Err(error) if is_news => warn!(duty, "a reconciler pass was cut short: {error:#}"),
            Err(_) => {}
        }
        wait().await;
    }
}
