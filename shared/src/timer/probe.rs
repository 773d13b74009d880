//! Finds out whether messages get through the broker, by sending one to this process again and again, or by a ping.
//!
//! Hosted brokers count messages, so the probes come quickly only while a row is about to be due. Now and then one goes
//! through the timer, where a broker's policy can strand alarms while all else works.

use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::StreamExt;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};
use tracing::warn;

use super::{
    Timer, TimerKind,
    broker::{Ping, Probe, ProbeQueue, PublisherConnection},
};

const PROBE_EVERY: Duration = Duration::from_millis(400);
const ROUND_TRIP_LIMIT: Duration = Duration::from_millis(500);
/// After this many probes that the broker took and never delivered, the consuming connection has gone silent.
const MAX_LOST: u32 = 10;
/// Long enough to find a fault, and to read the table, before a row is due.
const LOOK_AHEAD: Duration = Duration::from_secs(3);
const DELAYED_PROBE_EVERY: Duration = Duration::from_secs(60);
const DELAY: Duration = Duration::from_secs(1);
const DELAYED_LIMIT: Duration = Duration::from_secs(3);
/// One may only have been in a queue that was purged.
const MAX_STRANDED: u32 = 2;
const DELAYED_BODY: &[u8] = b"delayed";

struct Prober {
    queue: ProbeQueue,
    /// The probes in a row that the broker took and did not deliver.
    lost: u32,
    next_delayed: Instant,
    /// When the delayed probe that is still to arrive was published.
    delayed_since: Option<Instant>,
    /// The delayed probes in a row that the timer has kept for too long.
    stranded: u32,
}

/// Keeps `works` up to date. It ends only when the consuming connection must be replaced.
pub(super) async fn run(timer: &Timer, probe: Probe, works: &watch::Sender<bool>) -> anyhow::Result<()> {
    match probe {
        Probe::Queue(queue) => keep_probing(timer, queue, works).await,
        Probe::Ping(ping) => keep_pinging(timer, ping, works).await,
    }
}

async fn keep_probing(timer: &Timer, queue: ProbeQueue, works: &watch::Sender<bool>) -> anyhow::Result<()> {
    let mut prober = Prober { queue, lost: 0, next_delayed: Instant::now(), delayed_since: None, stranded: 0 };
    loop {
        if let Some(connection) = timer.connection() {
            let is_in_doubt = !(*works.borrow() || prober.is_stranding()) || prober.delayed_since.is_some();
            if is_in_doubt || prober.next_delayed <= Instant::now() || has_row_due_soon(timer).await {
                prober.probe(&*connection, |value| report(works, value)).await?;
            }
        } else {
            report(works, false);
        }
        sleep(PROBE_EVERY).await;
    }
}

async fn keep_pinging(timer: &Timer, ping: Ping, works: &watch::Sender<bool>) -> anyhow::Result<()> {
    loop {
        // The pause comes first, so that a subscription which the broker refuses ends before it is said to work.
        sleep(PROBE_EVERY).await;
        if timer.connection().is_none() {
            report(works, false);
        } else if !*works.borrow() || has_row_due_soon(timer).await {
            let mut answer = ping();
            let prompt_answer = timeout(ROUND_TRIP_LIMIT, &mut answer).await;
            report(works, matches!(prompt_answer, Ok(Ok(()))));
            match prompt_answer {
                Ok(answer) => answer?,
                Err(_) => answer.await?,
            }
        }
    }
}

fn report(works: &watch::Sender<bool>, value: bool) {
    works.send_if_modified(|known| std::mem::replace(known, value) != value);
}

async fn has_row_due_soon(timer: &Timer) -> bool {
    let store = &timer.0.store;
    let due = timeout(PROBE_EVERY, store.reader().overdue_rows(store.clock().now() + LOOK_AHEAD, 1)).await;
    !matches!(due, Ok(Ok(due)) if due.is_empty())
}

impl Prober {
    fn is_stranding(&self) -> bool {
        self.stranded >= MAX_STRANDED
    }

    /// Calls `report` as soon as the verdict is known, which is before a broker that is frozen fails the publish.
    async fn probe(&mut self, connection: &dyn PublisherConnection, report: impl Fn(bool)) -> anyhow::Result<()> {
        let address = self.queue.address.clone();
        let echo = async {
            let echo = timeout(ROUND_TRIP_LIMIT, self.next_echo()).await.ok();
            report(echo.is_some() && !self.is_stranding());
            echo
        };
        match tokio::join!(connection.publish_probe(&address, Duration::ZERO, &[]), echo) {
            (_, Some(echo)) => {
                echo?;
                self.lost = 0;
                self.check_timer(connection).await;
            }
            (Ok(()), None) if self.lost == MAX_LOST => bail!("the broker takes messages but delivers none"),
            (published, None) => self.lost += u32::from(published.is_ok()),
        }
        Ok(())
    }

    async fn next_echo(&mut self) -> anyhow::Result<()> {
        while self.queue.echoes.next().await.context("the probe's queue was deleted")?? == DELAYED_BODY {
            (self.delayed_since, self.stranded) = (None, 0);
        }
        Ok(())
    }

    async fn check_timer(&mut self, connection: &dyn PublisherConnection) {
        if self.delayed_since.take_if(|since| since.elapsed() > DELAYED_LIMIT).is_some() {
            self.stranded = self.stranded.saturating_add(1);
            if !self.is_stranding() {
                self.next_delayed = Instant::now();
            } else if self.stranded == MAX_STRANDED {
                warn!(
                    "RabbitMQ's timer does not deliver on time, as when a policy sets dead-letter-routing-key on its \
                     queues; reading the table until that is mended"
                );
            }
        }
        if self.next_delayed <= Instant::now() {
            self.next_delayed = Instant::now() + DELAYED_PROBE_EVERY;
            let is_published = connection.kind() != TimerKind::Table
                && (self.queue.connect_to_timer)(connection.kind()).await.is_ok()
                && connection.publish_probe(&self.queue.address, DELAY, DELAYED_BODY).await.is_ok();
            self.delayed_since = is_published.then(Instant::now);
        }
    }
}
