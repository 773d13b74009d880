//! Gathers alarms, and hands them to the best timer that works at the moment.

use std::{convert::Infallible, sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::sync::CancellationToken;
use tracing::{debug, info, warn};

use super::{
    LEAD, Timer,
    broker::{Broker, DelayedMessage, PublisherConnection},
    horizon::NOTE_LIMIT,
    kind::{BrokerState, TimerKind},
    message,
};
use crate::{
    domain::{Alarm, Moment, PerPriority},
    metrics::TimerLabels,
    store::{Announcement, StoreError},
};

/// Messages cost the broker far more than the rows in them, so an alarm that has time waits this long for others.
const GATHER: Duration = Duration::from_millis(100);
const MAX_GATHERED: usize = 10_000;
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(500);
/// A healthy broker confirms far sooner.
const DOUBT_AFTER: Duration = Duration::from_millis(500);
const FLUSH_LIMIT: Duration = Duration::from_secs(5);
/// How long consumers also read the table after a broker's fault, while its queues elect leaders and refill.
const AFTERMATH: Duration = Duration::from_secs(30);

/// The working half of a [`Timer`].
pub struct Publisher {
    pub(super) timer: Timer,
    pub(super) waiting: PerPriority<mpsc::Receiver<Vec<Alarm>>>,
}

impl Publisher {
    /// Runs until `shutdown`, and then publishes what is waiting. Stop whoever arms alarms first.
    pub async fn run(self, shutdown: CancellationToken) {
        let timer = &self.timer;
        timer.show_state();
        let publish = async {
            tokio::join!(timer.forward(self.waiting.single, &shutdown), timer.forward(self.waiting.bulk, &shutdown))
        };
        let keep_connected = async {
            match timer.broker() {
                Some(broker) => timer.keep_connected(broker).await,
                None => {
                    timer.note_table_timer().await;
                    std::future::pending().await
                }
            }
        };
        let is_flushed = tokio::select! {
            _ = publish => true,
            () = keep_connected => false,
            () = timer.rearm_on_demand() => false,
            () = async { shutdown.cancelled().await; sleep(FLUSH_LIMIT).await } => false,
        };
        if timer.0.connection.send_replace(None).is_none() {
            timer.note_table_timer().await;
        } else if is_flushed && timer.0.in_doubt_until.get().is_none_or(|until| *until < timer.0.store.clock().now()) {
            let _ = timeout(NOTE_LIMIT, timer.0.store.writer().note_stop(&timer.0.settings.place)).await;
        }
        if let Some(broker) = timer.broker() {
            broker.close().await;
        }
    }
}

impl Timer {
    /// Resolves once a timer has `alarms`: the broker's if it confirms them, else the table's.
    pub async fn publish(&self, alarms: &mut [Alarm]) -> Result<(), StoreError> {
        let dues = || alarms.iter().map(|alarm| alarm.at.due);
        let (Some(from), Some(until)) = (dues().min(), dues().max()) else { return Ok(()) };
        if let Some(connection) = self.timing_connection()
            && connection.publish_delayed(delayed_messages(alarms, self.0.store.clock().now())).await.is_ok()
        {
            return Ok(());
        }
        self.0.store.announce(Announcement::Due { from, until }).await
    }

    /// The connection, if alarms go through it. With the table timer it carries dead letters only.
    pub(super) fn timing_connection(&self) -> Option<Arc<dyn PublisherConnection>> {
        self.connection().filter(|connection| connection.kind() != TimerKind::Table)
    }

    async fn forward(&self, mut waiting: mpsc::Receiver<Vec<Alarm>>, shutdown: &CancellationToken) {
        loop {
            let first = tokio::select! {
                biased;
                Some(first) = waiting.recv() => first,
                () = shutdown.cancelled() => return,
            };
            let mut alarms = self.gather(first, &mut waiting).await;
            let published = tokio::select! {
                published = self.publish(&mut alarms) => published,
                never = self.announce_while_in_doubt() => match never {},
            };
            if let Err(error) = published {
                debug!(%error, "alarms were not published; the horizon will be armed again");
                self.rearm();
            }
        }
    }

    /// A broker that is frozen or cut off takes seconds to fail a publish, and later alarms queue up behind it. Until
    /// then, consumers are told to look in the table for whatever has been written.
    async fn announce_while_in_doubt(&self) -> Infallible {
        let store = &self.0.store;
        let from = store.clock().now() - DOUBT_AFTER;
        loop {
            sleep(DOUBT_AFTER).await;
            if self.timing_connection().is_some() {
                let _ = store.announce(Announcement::Due { from, until: store.clock().now() + DOUBT_AFTER }).await;
            }
        }
    }

    async fn gather(&self, mut alarms: Vec<Alarm>, waiting: &mut mpsc::Receiver<Vec<Alarm>>) -> Vec<Alarm> {
        let gather_until = |alarms: &[Alarm]| {
            let first_due = alarms.iter().map(|alarm| alarm.at.due).min().unwrap_or(Moment::MAX);
            Instant::now() + self.0.store.clock().until(first_due - LEAD).min(GATHER)
        };
        let mut deadline = gather_until(&alarms);
        while alarms.len() < MAX_GATHERED {
            let more = match waiting.try_recv() {
                Ok(more) => more,
                // Even a timer that has run out takes a millisecond to say so.
                Err(_) if deadline <= Instant::now() => break,
                Err(_) => match timeout_at(deadline, waiting.recv()).await {
                    Ok(Some(more)) => more,
                    _ => break,
                },
            };
            deadline = deadline.min(gather_until(&more));
            alarms.extend(more);
        }
        alarms
    }

    async fn keep_connected(&self, broker: &dyn Broker) {
        let installation = loop {
            match self.0.store.writer().installation_id().await {
                Ok(id) => break id,
                Err(_) => sleep(TRY_AGAIN_AFTER).await,
            }
        };
        let mut last_complaint = String::new();
        loop {
            match broker.connect(&installation, self.0.settings.choice, self.0.settings.horizon).await {
                Ok(connection) => {
                    last_complaint.clear();
                    info!(timer = connection.kind().as_str(), "connected to {}", broker.name());
                    self.serve_connection(connection).await;
                }
                Err(error) => {
                    let complaint = format!("{error:#}");
                    if complaint != last_complaint {
                        warn!("{complaint}; the table timer stands in until that is mended");
                        last_complaint = complaint;
                        self.note_table_timer().await;
                    }
                    self.0.has_tried.send_replace(true);
                }
            }
            sleep(TRY_AGAIN_AFTER).await;
        }
    }

    async fn serve_connection(&self, connection: Arc<dyn PublisherConnection>) {
        self.0.connection.send_replace(Some(connection.clone()));
        let has_been_away = self.0.has_tried.send_replace(true);
        self.show_state();
        let follows_kill = self.0.store.writer().note_start(&self.0.settings.place).await.unwrap_or(true);
        // A broker that was away may have come back without some of its alarms, and a second message is harmless.
        if has_been_away || !self.has_kept_alarms(&*connection).await {
            self.rearm();
        } else if follows_kill {
            self.make_up_for_kill().await;
        }

        let fault = connection.supervise().await;
        warn!("{fault}; the table timer stands in until that is mended");
        self.0.connection.send_replace(None);
        self.show_state();
        let until = self.0.store.clock().now() + AFTERMATH;
        let _ = timeout(TRY_AGAIN_AFTER, self.0.store.announce(Announcement::Due { from: Moment(0), until })).await;
        self.note_table_timer().await;
        connection.wait_before_reconnect().await;
    }

    async fn rearm_on_demand(&self) {
        loop {
            self.0.rearm.notified().await;
            if let Err(error) = self.arm_horizon_anew().await {
                debug!(%error, "the horizon was not armed; trying again");
                self.rearm();
            }
            sleep(TRY_AGAIN_AFTER).await;
        }
    }

    fn show_state(&self) {
        let (metrics, in_use) = (&self.0.metrics, self.kind());
        for kind in TimerKind::ALL {
            metrics.timer.get_or_create(&TimerLabels { timer: kind.as_str() }).set(i64::from(kind == in_use));
        }
        metrics.broker_away.set(i64::from(self.broker_state() == BrokerState::Away));
    }
}

/// The messages for `alarms`, each delayed so that it arrives a little before its first alarm is due.
fn delayed_messages(alarms: &mut [Alarm], now: Moment) -> Vec<DelayedMessage> {
    let message = |part: &[Alarm]| DelayedMessage {
        priority: part[0].lane.priority,
        delay: part[0].at.due.since(now + LEAD),
        arrival: part[0].at.due - LEAD,
        body: message::write(part),
    };
    message::group(alarms).map(message).collect()
}
