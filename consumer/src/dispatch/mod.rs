//! Turns alarms into claims, and claims into sends.
//!
//! An alarm only says where in a lane to look. When it is due the lane gets a backlog, which is claimed from the
//! table as fast as it has room. So a reminder, a campaign and an hour's backlog take one path, and
//! what waits costs neither memory nor writes.
//!
//! [`Lanes`], [`Load`] and [`CircuitBreaker`] are plain state. All I/O runs in tasks, which report back as [`Event`]s.

mod backlog;
mod circuit_breaker;
mod claims;
#[cfg(test)]
mod fairness_tests;
mod lanes;
mod load;
mod pace;
mod precise_sleep;
mod sends;
mod slots;
mod turns;

use std::{sync::Arc, time::Duration};

use circuit_breaker::CircuitBreaker;
use claims::{Claim, Survey};
use lanes::Lanes;
use load::Load;
use precise_sleep::PreciseSleep;
use punctual_shared::{
    domain::{Alarm, Lane, Moment, PerPriority, Priority, Scope},
    timer::AlarmBatch,
};
use sends::{Finished, Job};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use crate::{Consumer, pipeline::Recorder};

/// How often rows that were claimed ahead are checked for having waited too long, and what is idle is forgotten.
const TIDY_EVERY: Duration = Duration::from_millis(100);

enum Event {
    Claimed(Box<Claim>),
    Surveyed(Box<Survey>),
    Finished(Finished),
    /// The recorder has unsent rows of these lanes, one for each.
    GivenBack(Vec<Lane>),
    /// One of these was paused or resumed in the database.
    StateChanged(Vec<Scope>),
}

/// Alarms from someone who waits until the dispatcher has done all that it can at this moment.
pub(crate) struct Nudge {
    pub alarms: Vec<Alarm>,
    /// Is told how many rows have been claimed since the start.
    pub idle: oneshot::Sender<usize>,
}

struct Dispatcher {
    consumer: Arc<Consumer>,
    recorder: Recorder,
    lanes: Lanes,
    load: Load<Job>,
    breaker: CircuitBreaker,
    tasks: JoinSet<Event>,
    /// The claims that are under way.
    claims: PerPriority<usize>,
    rows_claimed: usize,
    next_tidy: Moment,
    stopping: bool,
}

/// Dispatches until `batches` ends. It then lets the sends under way finish, and passes the rest on to the pool.
pub(crate) async fn run(
    consumer: Arc<Consumer>,
    mut batches: mpsc::Receiver<AlarmBatch>,
    mut nudges: mpsc::Receiver<Nudge>,
    recorder: Recorder,
) {
    let mut dispatcher = Dispatcher {
        load: Load::new(consumer.settings.concurrency),
        consumer: consumer.clone(),
        recorder,
        lanes: Lanes::default(),
        breaker: CircuitBreaker::default(),
        tasks: JoinSet::new(),
        claims: PerPriority::default(),
        rows_claimed: 0,
        next_tidy: Moment(0),
        stopping: false,
    };
    let (clock, mut sleep) = (consumer.service.store.clock(), PreciseSleep::default());
    let mut when_idle = None;
    while !(dispatcher.stopping && dispatcher.tasks.is_empty()) {
        let wake = dispatcher.next_wake();
        tokio::select! {
            batch = batches.recv(), if !dispatcher.stopping => match batch {
                Some(batch) => dispatcher.lanes.add_alarms(batch),
                None => dispatcher.stop(),
            },
            Some(Nudge { alarms, idle }) = nudges.recv() => {
                dispatcher.lanes.add_alarms(AlarmBatch { alarms, ack: None });
                when_idle = Some(idle);
            }
            Some(event) = dispatcher.tasks.join_next() => dispatcher.handle(event.expect("a send's panic is contained")),
            () = sleep.at(wake, clock) => {}
        }
        while let Some(event) = dispatcher.tasks.try_join_next() {
            dispatcher.handle(event.expect("a send's panic is contained"));
        }
        dispatcher.step(clock.now());
        if let Some(idle) = when_idle.take_if(|_| dispatcher.tasks.is_empty()) {
            let _ = idle.send(dispatcher.rows_claimed);
        }
    }
    consumer.service.timer.arm(dispatcher.lanes.into_alarms().collect());
}

impl Dispatcher {
    fn handle(&mut self, event: Event) {
        let now = self.consumer.service.now();
        match event {
            Event::Claimed(claim) => self.on_claimed(*claim, now),
            Event::Surveyed(survey) => self.on_surveyed(*survey, now),
            Event::Finished(finished) => self.on_finished(finished, now),
            Event::GivenBack(lanes) => lanes.into_iter().for_each(|lane| self.load.slots.let_go(lane, 1)),
            Event::StateChanged(scopes) => scopes.into_iter().for_each(|scope| self.lanes.lift_hold(scope)),
        }
    }

    fn step(&mut self, now: Moment) {
        if self.next_tidy <= now || self.next_tidy > now + TIDY_EVERY {
            self.next_tidy = now + TIDY_EVERY;
            self.give_back_stale(now);
            self.lanes.acknowledge_full(|lane| self.load.slots.room(lane, true, now) == 0);
            self.load.forget_idle(now);
            self.breaker.forget_old(now);
        }
        self.lanes.advance(now);
        if !self.stopping {
            Priority::ALL.into_iter().for_each(|priority| self.start_claims(priority, now));
        }
        self.consumer.service.metrics.in_flight.set(self.load.in_flight() as i64);
    }

    fn next_wake(&self) -> Option<Moment> {
        let tidy = (!self.load.slots.is_empty()).then_some(self.next_tidy);
        self.lanes.next_wake().into_iter().chain(tidy).min()
    }

    fn stop(&mut self) {
        self.stopping = true;
        let unsent = self.load.withdraw(|_, _, _| true);
        self.give_back(unsent);
    }
}
