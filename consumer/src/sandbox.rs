//! Moves a sandbox's clock from each moment at which something happens to the next, and waits until that is done.
//!
//! The dispatcher, the pipeline and the jobs are those of production. Only their timing differs: the jobs run at each such
//! moment, where `background` would run them at intervals.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, Result};
use punctual_service::{Error, sandbox::Advance};
use punctual_shared::{
    domain::{Alarm, Moment, NotificationId, Position},
    store::{PendingScan, outbox::OutboxTable},
};
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep},
};

use crate::{
    Consumer,
    dispatch::Nudge,
    jobs::{alerts, expire, firings, prune},
    pipeline::Recorder,
    reconciler::rescue::rescue_lapsed,
};

/// The real time that one advance may take.
const TIME_LIMIT: Duration = Duration::from_secs(25);
/// A job that has answered 202 works in real time, so the clock waits this long for its report.
const REPORT_GRACE: Duration = Duration::from_secs(2);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(2);

/// Whether any row was claimed. If one was, it may have started a job.
enum Activity {
    None,
    Some,
}

struct Driver<'a> {
    consumer: &'a Consumer,
    recorder: Recorder,
    nudges: mpsc::Sender<Nudge>,
    outboxes: Vec<(&'a str, OutboxTable)>,
    rows_claimed: usize,
    /// The runs of jobs that have had their grace.
    silent_runs: HashSet<(NotificationId, i32)>,
    deadline: Instant,
}

/// Never resolves, since the consumer would take that for a stop.
pub(crate) async fn run(
    consumer: &Consumer,
    recorder: Recorder,
    nudges: mpsc::Sender<Nudge>,
    mut advances: mpsc::Receiver<Advance>,
) {
    let outboxes = consumer.settings.sources.iter().filter_map(|source| {
        source.settings.as_ref().ok().map(|(url, _)| (source.name.as_str(), OutboxTable::new(url.clone())))
    });
    let (outboxes, deadline) = (outboxes.collect(), Instant::now());
    let mut driver =
        Driver { consumer, recorder, nudges, outboxes, rows_claimed: 0, silent_runs: HashSet::new(), deadline };
    while let Some(Advance { until, done }) = advances.recv().await {
        driver.deadline = Instant::now() + TIME_LIMIT;
        let result = driver.advance(until).await.map_err(|error| {
            Error::conflict(
                "advance_cut_short",
                format!("the clock has only come to {}: {error:#}", consumer.service.now()),
            )
        });
        consumer.clock_moved.notify_one();
        let _ = done.send(result);
    }
    std::future::pending().await
}

impl Driver<'_> {
    async fn advance(&mut self, until: Moment) -> Result<()> {
        let store = &self.consumer.service.store;
        self.consumer.service.continue_stalled_jobs().await?;
        loop {
            let is_at_end = store.clock().now() == until;
            if !is_at_end {
                self.wait_for_reports().await?;
            }
            match self.settle().await? {
                _ if is_at_end => break,
                Activity::Some => {}
                Activity::None => {
                    store.clock().stop_at(store.reader().next_happening().await?.map_or(until, |next| next.min(until)))
                }
            }
        }
        prune::pass(self.consumer).await?;
        store.fold_group_counts().await?;
        if alerts::pass(self.consumer).await? > 0 {
            self.settle().await?;
        }
        Ok(())
    }

    /// Does all that can be done at the present moment, and all that follows from it at once.
    async fn settle(&mut self) -> Result<Activity> {
        let (consumer, mut was_quiet, mut activity) = (self.consumer, false, Activity::None);
        loop {
            self.check_deadline()?;
            self.wait_for_outboxes().await?;
            firings::pass(consumer).await?;
            let alarms = due_alarms(consumer).await?;
            let has_due_rows = !alarms.is_empty();
            if self.dispatch(alarms).await? {
                (was_quiet, activity) = (false, Activity::Some);
                continue;
            }
            // No send is under way now, so a lease that has ended is that of a job which has not reported.
            let ended = rescue_lapsed(consumer).await? + expire::pass(consumer, &self.recorder).await?;
            consumer.unrecorded.none().await;
            // A lane's first claim may only show that it is paused or down, and its second then sends the probe.
            if ended == 0 && (was_quiet || !has_due_rows) {
                return Ok(activity);
            }
            was_quiet = ended == 0;
        }
    }

    /// Resolves once every send has ended and is recorded. Says whether any row was claimed since the last call.
    async fn dispatch(&mut self, alarms: Vec<Alarm>) -> Result<bool> {
        let (idle, rows_claimed) = oneshot::channel();
        let _ = self.nudges.send(Nudge { alarms, idle }).await;
        let rows_claimed = rows_claimed.await.context("the sandbox is stopping")?;
        self.consumer.unrecorded.none().await;
        Ok(std::mem::replace(&mut self.rows_claimed, rows_claimed) != rows_claimed)
    }

    /// What an application has committed, also in answer to a webhook, takes effect before time goes on.
    async fn wait_for_outboxes(&mut self) -> Result<()> {
        for index in 0..self.outboxes.len() {
            loop {
                let (name, table) = &mut self.outboxes[index];
                if table.next_batch(1, 0).await.with_context(|| format!("the source {name}"))?.is_empty() {
                    break;
                }
                self.check_deadline()?;
                sleep(LOOK_AGAIN_AFTER).await;
            }
        }
        Ok(())
    }

    /// Gives each run of a job its grace, once.
    async fn wait_for_reports(&mut self) -> Result<()> {
        let (session, end) = (self.consumer.service.store.reader(), Instant::now() + REPORT_GRACE);
        loop {
            let runs: HashSet<_> = session.attempts_under_way().await?.into_iter().collect();
            if runs.is_subset(&self.silent_runs) || end < Instant::now() {
                self.silent_runs = runs;
                return Ok(());
            }
            sleep(LOOK_AGAIN_AFTER).await;
        }
    }

    fn check_deadline(&self) -> Result<()> {
        anyhow::ensure!(
            Instant::now() < self.deadline,
            "an advance may take {TIME_LIMIT:?}; advance again to go on, or pause the schedules that fire often"
        );
        Ok(())
    }
}

async fn due_alarms(consumer: &Consumer) -> Result<Vec<Alarm>> {
    let session = consumer.service.store.reader();
    let (mut scan, mut alarms) = (PendingScan::new(Position::START, session.now()), Vec::new());
    while let Some(page) = scan.next_page(&session).await? {
        alarms.extend(page);
    }
    Ok(alarms)
}
