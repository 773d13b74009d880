//! Starts the sends that have room, learns from those that finish, and gives back the rows that cannot go now.

use std::{sync::Arc, time::Duration};

use punctual_channels::recipient_host;
use punctual_shared::{
    domain::{ClaimedNotification, DestinationId, Lane, Moment, Notification},
    timer::AckGuard,
};
use tracing::{debug, info, warn};

use super::{
    Dispatcher, Event,
    circuit_breaker::{CircuitChange, Observation},
    load::Place,
};
use crate::pipeline::{AckGuards, DestinationSignal};

/// A row that was claimed ahead goes back to the table after this long, since its destination has stalled.
const MAX_WAIT: Duration = Duration::from_secs(2);
/// A row of a shared lane waits this long for its destination. Then it moves aside for the other paths.
const MAX_WAIT_IN_SHARED_LANE: Duration = Duration::from_millis(250);

pub(super) struct Job {
    row: ClaimedNotification,
    acks: AckGuards,
    /// Whether its lane was down when it was claimed.
    is_probe: bool,
    claimed: Moment,
}

pub(super) struct Finished {
    place: Place,
    seen: Observation,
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
    /// Takes on the rows of one lane that a claim has brought.
    pub(super) fn accept(
        &mut self,
        mut rows: Vec<ClaimedNotification>,
        mut acks: Vec<AckGuard>,
        is_probe: bool,
        now: Moment,
    ) {
        acks.iter_mut().for_each(AckGuard::claimed);
        let (acks, mut misplaced): (Arc<[AckGuard]>, _) = (acks.into(), Vec::new());
        rows.sort_by_key(ClaimedNotification::position);
        for mut row in rows {
            let place = Place { lane: row.lane, destination: row.destination() };
            row.lane.target = self.right_target(&row, place);
            row.lane.group = row.required_lane_group.unwrap_or(row.lane.group);
            let job = Job { row, acks: acks.clone(), is_probe, claimed: now };
            if job.row.lane == place.lane {
                self.load.add(place, job);
            } else {
                self.load.slots.hold(place.lane, 1);
                misplaced.push((place, job));
            }
        }
        self.give_back(misplaced);
        self.start_sends(now);
    }

    /// Gives back rows that a claim has brought for a lane with no room.
    pub(super) fn turn_away(&mut self, rows: Vec<ClaimedNotification>, now: Moment) {
        let jobs = rows.into_iter().map(|row| {
            let place = Place { lane: row.lane, destination: row.destination() };
            self.load.slots.hold(place.lane, 1);
            (place, Job { row, acks: AckGuards::default(), is_probe: false, claimed: now })
        });
        let jobs = jobs.collect();
        self.give_back(jobs);
    }

    /// The target of the lane that `row` belongs in by now. Limits are looked up here, so that one which was added since
    /// the row was written applies to it.
    fn right_target(&self, row: &ClaimedNotification, place: Place) -> DestinationId {
        let destination = row.notification.destination;
        let may_share =
            place.lane.target == destination.host() && !row.is_destination_paused && !self.load.is_stalled(place);
        let required = self.consumer.service.channels.required_lane_target(&row.notification);
        required.unwrap_or(if may_share { place.lane.target } else { destination })
    }

    pub(super) fn start_sends(&mut self, now: Moment) {
        let mut unsent = Vec::new();
        while let Some((place, mut job)) = self.load.start() {
            let pause = self.breaker.pause_of(Lane { target: place.destination, ..place.lane }.scopes(), now);
            if pause.is_none() && !self.stopping {
                self.spawn_send(place, job);
                continue;
            }
            if pause.is_some_and(|(scope, _)| !scope.destination.is_host()) {
                job.row.lane.target = place.destination;
            }
            self.load.slots.hold(place.lane, 1);
            self.load.finish(place, false, now);
            unsent.push((place, job));
        }
        self.give_back(unsent);
    }

    fn spawn_send(&mut self, place: Place, Job { row, acks, is_probe, .. }: Job) {
        let (consumer, recorder) = (self.consumer.clone(), self.recorder.clone());
        self.tasks.spawn(async move {
            let (result, signal) = consumer.attempt(row).await;
            let about = &result.claimed.notification;
            let is_news = is_probe || signal != DestinationSignal::Answered;
            let is_shared = is_news && consumer.service.channels.is_shared(about, place.destination);
            let seen = Observation { scope: place.scope(), signal, is_shared, is_probe, started: result.started };
            let names = is_news.then(|| Names::of(about));
            // The recorder outlives every sender.
            let _ = recorder.send((result, acks)).await;
            Event::Finished(Finished { place, seen, names })
        });
    }

    pub(super) fn on_finished(&mut self, Finished { place, seen, names }: Finished, now: Moment) {
        self.load.finish(place, seen.signal != DestinationSignal::Unreachable, now);
        if let Some(change) = self.breaker.observe(seen, now) {
            log_change(place.destination, change, names.as_deref());
            self.tell_pool(place, change);
        }
        self.start_sends(now);
    }

    pub(super) fn give_back_stale(&mut self, now: Moment) {
        let mut stale = self.load.withdraw(|place, job, waits_for_destination| {
            let holds_up_others = waits_for_destination && place.lane.target.is_host();
            job.claimed + if holds_up_others { MAX_WAIT_IN_SHARED_LANE } else { MAX_WAIT } <= now
        });
        for (place, job) in stale.iter_mut().filter(|(place, _)| self.load.is_stalled(*place)) {
            job.row.lane.target = place.destination;
        }
        self.give_back(stale);
        self.start_sends(now);
    }

    /// Returns rows to the table unsent. They keep their slots until the recorder has them, so that a lane whose rows all
    /// go back is not claimed faster than it is recorded.
    pub(super) fn give_back(&mut self, jobs: Vec<(Place, Job)>) {
        if jobs.is_empty() {
            return;
        }
        let (consumer, recorder) = (self.consumer.clone(), self.recorder.clone());
        self.tasks.spawn(async move {
            let lanes = jobs.iter().map(|(place, _)| place.lane).collect();
            for (_, Job { row, acks, .. }) in jobs {
                let _ = recorder.send((consumer.release(row), acks)).await;
            }
            Event::GivenBack(lanes)
        });
    }

    fn tell_pool(&mut self, place: Place, change: CircuitChange) {
        let store = self.consumer.service.store.clone();
        let scopes: Vec<_> = Lane { target: place.destination, ..place.lane }.scopes().collect();
        self.tasks.spawn(async move {
            let changed = match change {
                CircuitChange::Pause { scope, until, down } => store.pause_scope(scope, until, down).await,
                CircuitChange::Resume => store.resume_scopes(&scopes).await,
            };
            // The next result from that destination brings the same news.
            if let Err(error) = changed {
                debug!(%error, "the pool was not told of a destination's state");
            }
            Event::StateChanged(scopes)
        });
    }
}

fn log_change(destination: DestinationId, change: CircuitChange, names: Option<&Names>) {
    let (app, channel) = names.map(|names| (&names.app, &names.channel)).unzip();
    let host = names.and_then(|names| names.host.as_ref());
    match change {
        CircuitChange::Pause { scope, down: true, .. } if scope.destination.is_host() => {
            warn!(app, channel, host, "a host is down; only probes go to it until it answers")
        }
        CircuitChange::Pause { scope, until, .. } if scope.destination.is_host() => {
            info!(app, channel, host, %until, "a host asks for a pause")
        }
        CircuitChange::Pause { down: true, .. } => {
            warn!(app, channel, host, %destination, "a destination is down; only probes go to it until it answers")
        }
        CircuitChange::Pause { until, .. } => {
            info!(app, channel, host, %destination, %until, "a destination asks for a pause")
        }
        CircuitChange::Resume => info!(app, channel, host, %destination, "a destination answers again"),
    }
}
