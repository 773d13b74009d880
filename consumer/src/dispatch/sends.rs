//! Starts the sends that have room, and learns from those that finish.

use std::time::Duration;

use punctual_channels::recipient_host;
use punctual_shared::domain::{ClaimedNotification, DestinationId, Lane, Moment, Notification};
use tracing::{debug, info, warn};

use super::{Dispatcher, Event, circuit_breaker::CircuitChange};
use crate::pipeline::{AckGuards, DestinationSignal};

/// A row that was claimed ahead goes back to the table after this long, since its destination has stalled.
const MAX_WAIT: Duration = Duration::from_secs(2);

pub(super) struct Job {
    pub row: ClaimedNotification,
    pub acks: AckGuards,
    /// Whether its destination was down when it was claimed.
    pub probing: bool,
    pub claimed: Moment,
}

pub(super) struct Finished {
    lane: Lane,
    signal: DestinationSignal,
    probing: bool,
    /// Present unless the send only showed once more that its destination is well.
    names: Option<Box<Names>>,
}

/// What an operator knows a destination by.
struct Names {
    app: String,
    channel: String,
    host: Option<String>,
}

impl Names {
    fn of(notification: &Notification) -> Box<Self> {
        let host = notification.to.as_deref().and_then(recipient_host);
        Box::new(Self { app: notification.app.clone(), channel: notification.channel.clone(), host })
    }
}

impl Dispatcher {
    pub(super) fn start_sends(&mut self, destination: DestinationId, now: Moment) {
        if self.stopping || self.breaker.paused_until(destination, now).is_some() {
            let unsent = self.load.withdraw(|job| job.row.notification.lane.destination == destination);
            return self.release(unsent);
        }
        while let Some(Job { row, acks, probing, .. }) = self.load.start(destination) {
            let (consumer, recorder, lane) = (self.consumer.clone(), self.recorder.clone(), row.notification.lane);
            self.tasks.spawn(async move {
                let (result, signal) = consumer.attempt(row).await;
                let names =
                    (probing || signal != DestinationSignal::Answered).then(|| Names::of(&result.claimed.notification));
                // The recorder outlives every sender.
                let _ = recorder.send((result, acks)).await;
                Event::Finished(Finished { lane, signal, probing, names })
            });
        }
    }

    pub(super) fn on_finished(&mut self, Finished { lane, signal, probing, names }: Finished, now: Moment) {
        self.load.finish(lane, now);
        if let Some(change) = self.breaker.observe(lane.destination, signal, probing, now) {
            log_change(lane.destination, change, names.as_deref());
            self.tell_pool(lane.destination, change);
        }
        self.start_sends(lane.destination, now);
    }

    pub(super) fn release_stale(&mut self, now: Moment) {
        let stale = self.load.withdraw(|job| job.claimed + MAX_WAIT <= now);
        self.release(stale);
    }

    pub(super) fn release(&mut self, jobs: Vec<Job>) {
        if jobs.is_empty() {
            return;
        }
        let (consumer, recorder) = (self.consumer.clone(), self.recorder.clone());
        tokio::spawn(async move {
            for Job { row, acks, .. } in jobs {
                let _ = recorder.send((consumer.release(row), acks)).await;
            }
        });
    }

    fn tell_pool(&mut self, destination: DestinationId, change: CircuitChange) {
        let store = self.consumer.service.store.clone();
        self.tasks.spawn(async move {
            let changed = match change {
                CircuitChange::Pause { until, down } => store.pause_destination(destination, until, down).await,
                CircuitChange::Resume => store.resume_destination(destination).await,
            };
            // The next result from that destination brings the same news.
            if let Err(error) = changed {
                debug!(%error, "the pool was not told of a destination's state");
            }
            Event::DestinationChanged(destination)
        });
    }
}

fn log_change(destination: DestinationId, change: CircuitChange, names: Option<&Names>) {
    let (app, channel) = names.map(|names| (&names.app, &names.channel)).unzip();
    let host = names.and_then(|names| names.host.as_ref());
    match change {
        CircuitChange::Pause { down: true, .. } => {
            warn!(app, channel, host, %destination, "a destination is down; only probes go to it until it answers")
        }
        CircuitChange::Pause { until, .. } => {
            info!(app, channel, host, %destination, %until, "a destination asks for a pause")
        }
        CircuitChange::Resume => info!(app, channel, host, %destination, "a destination answers again"),
    }
}
