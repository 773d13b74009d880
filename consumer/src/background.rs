//! Runs the reconciler and the jobs. Every consumer runs them all, with no leader: each is safe to run twice.
//!
//! Each is one `pass`, which works in bounded batches until nothing is left and returns how many rows it dealt with.

use std::time::{Duration, Instant};

use punctual_shared::{metrics::DutyLabels, timer::ReplayBatch};
use tokio::{sync::mpsc, time::sleep};
use tracing::{debug, warn};

use crate::{
    Consumer,
    jobs::{alerts, dead_letters, expire, firings, prune, replay, sweep},
    pipeline::Recorder,
    reconciler::{overdue, rescue::Rescuer},
};

const TRIM_LOG_EVERY: Duration = Duration::from_secs(2);
const FOLD_COUNTS_EVERY: Duration = Duration::from_secs(5);
/// By then the first passes of the other jobs have opened the pool's connections.
const WARM_UP_AFTER: Duration = Duration::from_secs(3);
const WARM_UP_EVERY: Duration = Duration::from_secs(60);

pub(crate) async fn run(consumer: &Consumer, recorder: Recorder, replays: &mut mpsc::Receiver<ReplayBatch>) {
    let every = consumer.settings.reconcile_every;
    // Spread out, so that consumers which started together do not work together.
    let pause = || sleep(every.mul_f64(1.0 - rand::random::<f64>() / 10.0));
    let rescuer = Rescuer::new(consumer);
    tokio::join!(
        repeat(consumer, "overdue", || overdue::pass(consumer), pause),
        repeat(consumer, "rescue", || rescuer.pass(), || rescuer.wait()),
        repeat(consumer, "arm", async || Ok(consumer.service.timer.arm_horizon().await?), pause),
        repeat(consumer, "expire", || expire::pass(consumer, &recorder), pause),
        repeat(consumer, "letters", || dead_letters::pass(consumer), || dead_letters::wait(consumer)),
        repeat(consumer, "firings", || firings::pass(consumer), || firings::wait(consumer)),
        repeat(consumer, "jobs", async || Ok(consumer.service.continue_stalled_jobs().await?), pause),
        repeat(consumer, "prune", || prune::pass(consumer), pause),
        repeat(consumer, "alerts", || alerts::pass(consumer), || alerts::wait(consumer)),
        repeat(consumer, "sweep", || sweep::pass(consumer), pause),
        repeat(consumer, "journal", async || Ok(consumer.service.finish_long_writes().await?), pause),
        repeat(
            consumer,
            "log",
            async || Ok(consumer.service.store.trim_log().await.map(|()| 0)?),
            || sleep(TRIM_LOG_EVERY)
        ),
        repeat(
            consumer,
            "counts",
            async || Ok(consumer.service.store.fold_group_counts().await.map(|()| 0)?),
            || sleep(FOLD_COUNTS_EVERY)
        ),
        async {
            sleep(WARM_UP_AFTER).await;
            let pass = async || Ok(consumer.service.store.warm_up().await.map(|()| 0)?);
            repeat(consumer, "plans", pass, || sleep(WARM_UP_EVERY)).await;
        },
        replay::run(consumer, replays),
    );
}

async fn repeat<Pass, Wait>(consumer: &Consumer, duty: &'static str, pass: impl Fn() -> Pass, wait: impl Fn() -> Wait)
where
    Pass: Future<Output = anyhow::Result<usize>>,
    Wait: Future<Output = ()>,
{
    let counter = consumer.service.metrics.reconciled.get_or_create(&DutyLabels { duty }).clone();
    let mut was_failing = false;
    loop {
        let started = Instant::now();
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
