//! Holds the rows that this process has claimed, and starts each as soon as its caps allow. No I/O.
//!
//! A row first waits for a place under the cap of its lane's target, and then for one under that of its destination. The
//! two differ in a lane that the paths of a host share.

use std::collections::{HashMap, VecDeque};

use punctual_shared::domain::{DestinationId, Lane, Moment, PerPriority, Priority, Scope};

use super::{
    slots::{HOST_CAP, INITIAL_WINDOW, Slots, count_answer},
    turns::Level,
};

/// Where a claimed row counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub lane: Lane,
    pub destination: DestinationId,
}

impl Place {
    pub fn scope(self) -> Scope {
        Scope { destination: self.destination, app: self.lane.app }
    }
}

pub(super) struct Load<Job> {
    cap: usize,
    pub slots: Slots,
    targets: HashMap<Lane, Stage<Job>>,
    destinations: HashMap<Scope, Destination<Job>>,
    in_flight_by_host: HashMap<Scope, usize>,
    in_flight: usize,
    started: VecDeque<(Place, Job)>,
}

/// The rows that have passed a cap, and those that wait to.
struct Stage<Job> {
    passed: usize,
    waiting: VecDeque<(Place, Job)>,
}

impl<Job> Default for Stage<Job> {
    fn default() -> Self {
        Self { passed: 0, waiting: VecDeque::new() }
    }
}

struct Destination<Job> {
    stages: PerPriority<Stage<Job>>,
    /// Its answers, less the attempts that got none.
    answers: usize,
    /// Whether rows of a shared lane have waited too long for it.
    has_stalled: bool,
}

impl<Job> Destination<Job> {
    fn new() -> Self {
        Self { stages: PerPriority::default(), answers: 0, has_stalled: false }
    }

    fn in_flight(&self) -> usize {
        self.stages.single.passed + self.stages.bulk.passed
    }

    /// Once half of its host's sends are in flight, it must earn more than a few by answering.
    fn has_room(&self, priority: Priority, cap: usize, in_flight_to_host: usize) -> bool {
        let window = if in_flight_to_host < cap * HOST_CAP / 2 { cap } else { INITIAL_WINDOW + self.answers };
        self.in_flight() < cap && self.stages[priority].passed < window.min(priority.share_of(cap))
    }
}

impl<Job> Load<Job> {
    pub fn new(cap: usize) -> Self {
        let (targets, destinations, in_flight_by_host, started) = Default::default();
        Self { cap, slots: Slots::new(cap), targets, destinations, in_flight_by_host, in_flight: 0, started }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    /// Whether a row at `place` would only hold up the other paths of its shared lane.
    pub fn is_stalled(&self, place: Place) -> bool {
        self.destinations.get(&place.scope()).is_some_and(|destination| {
            let in_flight_to_host = self.in_flight_by_host.get(&place.scope().host()).copied().unwrap_or(0);
            destination.has_stalled && !destination.has_room(place.lane.priority, self.cap, in_flight_to_host)
        })
    }

    pub fn add(&mut self, place: Place, job: Job) {
        self.slots.hold(place.lane, 1);
        self.targets.entry(Level::Target.branch_of(place.lane)).or_default().waiting.push_back((place, job));
        self.advance_target(place.lane, 0);
    }

    /// The next job that may start. It must come back through [`Load::finish`].
    pub fn start(&mut self) -> Option<(Place, Job)> {
        self.started.pop_front()
    }

    pub fn finish(&mut self, place: Place, was_answered: bool, now: Moment) {
        self.in_flight -= 1;
        self.in_flight_by_host.entry(place.scope().host()).and_modify(|in_flight| *in_flight -= 1);
        self.slots.finish(place.lane, was_answered, now);
        if let Some(destination) = self.destinations.get_mut(&place.scope()) {
            destination.stages[place.lane.priority].passed -= 1;
            destination.answers = count_answer(destination.answers, was_answered, self.cap);
        }
        self.advance_target(place.lane, 1);
        self.advance_destination(place.scope());
    }

    /// Takes back the waiting jobs that are `unwanted`, which is told whether one waits only for its destination. Their
    /// slots stay held until [`Slots::let_go`].
    pub fn withdraw(&mut self, unwanted: impl Fn(Place, &Job, bool) -> bool) -> Vec<(Place, Job)> {
        let take_from = |stage: &mut Stage<Job>, is_last_stage: bool| {
            let count = stage.waiting.iter().rposition(|(place, job)| unwanted(*place, job, is_last_stage));
            let front: Vec<(Place, Job)> = stage.waiting.drain(..count.map_or(0, |last| last + 1)).collect();
            let (taken, kept): (Vec<_>, Vec<_>) =
                front.into_iter().partition(|(place, job)| unwanted(*place, job, is_last_stage));
            kept.into_iter().rev().for_each(|entry| stage.waiting.push_front(entry));
            taken
        };
        let mut jobs: Vec<(Place, Job)> = self.targets.values_mut().flat_map(|stage| take_from(stage, false)).collect();
        let first_passed = jobs.len();
        for destination in self.destinations.values_mut() {
            for priority in Priority::ALL {
                let taken = take_from(&mut destination.stages[priority], true);
                destination.has_stalled |= !taken.is_empty();
                jobs.extend(taken);
            }
        }
        jobs[first_passed..].iter().for_each(|(place, _)| self.advance_target(place.lane, 1));
        jobs
    }

    pub fn forget_idle(&mut self, now: Moment) {
        self.slots.forget_idle(now);
        self.targets.retain(|_, stage| stage.passed > 0);
        self.in_flight_by_host.retain(|_, in_flight| *in_flight > 0);
    }

    /// Frees `left` places under the cap of the lane's target, and passes rows on to their destinations.
    fn advance_target(&mut self, lane: Lane, mut left: usize) {
        let (target, cap) = (Level::Target.branch_of(lane), self.slots.cap_of(lane));
        while let Some(stage) = self.targets.get_mut(&target) {
            stage.passed -= std::mem::take(&mut left);
            let Some((place, job)) = stage.waiting.pop_front_if(|_| stage.passed < cap) else { return };
            stage.passed += 1;
            let destination = self.destinations.entry(place.scope()).or_insert_with(Destination::new);
            destination.stages[lane.priority].waiting.push_back((place, job));
            self.advance_destination(place.scope());
        }
    }

    /// Starts what has room, single notifications first. A destination with nothing in flight always has room.
    fn advance_destination(&mut self, scope: Scope) {
        let Some(destination) = self.destinations.get_mut(&scope) else { return };
        let in_flight_to_host = self.in_flight_by_host.entry(scope.host()).or_default();
        for priority in Priority::ALL {
            while destination.has_room(priority, self.cap, *in_flight_to_host)
                && let Some(entry) = destination.stages[priority].waiting.pop_front()
            {
                destination.stages[priority].passed += 1;
                *in_flight_to_host += 1;
                self.in_flight += 1;
                self.started.push_back(entry);
            }
        }
        if destination.in_flight() == 0 {
            self.destinations.remove(&scope);
        }
    }
}

#[cfg(test)]
impl<Job> Load<Job> {
    /// How many things are remembered.
    pub fn size(&self) -> usize {
        self.slots.size() + self.targets.len() + self.destinations.len() + self.in_flight_by_host.len()
    }
}

#[cfg(test)]
#[path = "load_tests.rs"]
mod tests;
