//! Turns alarms into claims, and claims into sends.
//!
//! An alarm only says where in a lane to look. When it is due the lane gets a backlog, which is claimed from the
//! table as fast as the destination has room. So a reminder, a campaign and an hour's backlog take one path, and
//! what waits costs neither memory nor writes.
//!
//! [`Lanes`], [`Load`] and [`Health`] are plain state. All I/O runs in tasks, which report back as [`Event`]s.

mod chime;
mod claims;
mod health;
mod lanes;
mod load;
mod sends;

use std::{sync::Arc, time::Duration};

use chime::Chime;
use claims::{Claim, Survey};
use health::Health;
use lanes::Lanes;
use load::Load;
use punctual_shared::{
    notification::{DestinationId, Moment},
    timer::Ring,
};
use sends::{Finished, Job};
use tokio::{sync::mpsc, task::JoinSet};

use crate::{Consumer, recorder::Recorder};

/// How often rows that were claimed ahead are checked for having waited too long.
const SWEEP_EVERY: Duration = Duration::from_millis(500);

enum Event {
    Claimed(Box<Claim>),
    Surveyed(Box<Survey>),
    Finished(Finished),
    /// A destination's gate was changed in the database.
    GateChanged(DestinationId),
}

struct Dispatcher {
    consumer: Arc<Consumer>,
    recorder: Recorder,
    lanes: Lanes,
    load: Load<Job>,
    health: Health,
    tasks: JoinSet<Event>,
    /// Claims under way, for single and for bulk lanes.
    claims: [usize; 2],
    next_sweep: Moment,
    stopping: bool,
}

/// Dispatches until `rings` ends. It then lets the sends under way finish, and passes the rest on to the pool.
pub(crate) async fn run(consumer: Arc<Consumer>, mut rings: mpsc::Receiver<Ring>, recorder: Recorder) {
    let mut dispatcher = Dispatcher {
        load: Load::new(consumer.settings.concurrency),
        consumer: consumer.clone(),
        recorder,
        lanes: Lanes::default(),
        health: Health::default(),
        tasks: JoinSet::new(),
        claims: [0; 2],
        next_sweep: Moment(0),
        stopping: false,
    };
    let (clock, mut chime) = (consumer.store.clock(), Chime::default());
    while !(dispatcher.stopping && dispatcher.tasks.is_empty()) {
        let wake = dispatcher.next_wake();
        tokio::select! {
            ring = rings.recv(), if !dispatcher.stopping => match ring {
                Some(ring) => dispatcher.lanes.hear(ring),
                None => dispatcher.stop(),
            },
            Some(event) = dispatcher.tasks.join_next() => dispatcher.handle(event.expect("a send's panic is contained")),
            () = chime.at(wake, clock) => {}
        }
        while let Some(event) = dispatcher.tasks.try_join_next() {
            dispatcher.handle(event.expect("a send's panic is contained"));
        }
        dispatcher.step(clock.now());
    }
    consumer.timer.arm(dispatcher.lanes.into_alarms());
}

impl Dispatcher {
    fn handle(&mut self, event: Event) {
        let now = self.consumer.store.clock().now();
        match event {
            Event::Claimed(claim) => self.on_claimed(*claim, now),
            Event::Surveyed(survey) => self.on_surveyed(*survey, now),
            Event::Finished(finished) => self.on_finished(finished, now),
            Event::GateChanged(destination) => self.lanes.wake(destination),
        }
    }

    fn step(&mut self, now: Moment) {
        if self.next_sweep <= now || self.next_sweep > now + SWEEP_EVERY {
            self.next_sweep = now + SWEEP_EVERY;
            self.release_stale(now);
            self.health.forget_old(now);
        }
        self.lanes.advance(now);
        for lane in self.load.take_unblocked(now) {
            self.lanes.unblock(lane);
        }
        if !self.stopping {
            self.start_claims(false, now);
            self.start_claims(true, now);
        }
        self.consumer.metrics.in_flight.set(self.load.in_flight() as i64);
    }

    fn next_wake(&self) -> Option<Moment> {
        let sweep = (self.load.in_flight() > 0).then_some(self.next_sweep);
        self.lanes.next_wake().into_iter().chain(sweep).min()
    }

    fn stop(&mut self) {
        self.stopping = true;
        let unsent = self.load.withdraw(|_| true);
        self.release(unsent);
    }
}
