//! Counts what this process has under way, and says how much more each lane may claim. No I/O.
//!
//! A destination takes one slot for each row that it holds, up to its cap; rows claimed ahead take none. Origins and
//! the process are capped in slots, so whatever has been claimed can be sent as soon as its destination has room.

use std::collections::{HashMap, HashSet, VecDeque};

use punctual_shared::domain::{DestinationId, Lane, Moment, OriginId, PerPriority, Priority};

/// In destinations' caps.
const ORIGIN_CAP: usize = 4;
const PROCESS_CAP: usize = 16;
/// Once half of the slots are taken, as by receivers that hang, caps are reckoned from this instead.
const CAP_UNDER_PRESSURE: usize = 8;
/// A destination is claimed ahead by as many rows as it has finished in this time.
const PACE_SPAN_MS: i64 = 80;
const MAX_AHEAD: usize = 2000;

pub(super) struct Load<Job> {
    cap: usize,
    destinations: HashMap<DestinationId, Destination<Job>>,
    origins: HashMap<OriginId, Origin>,
    slots: usize,
    in_flight: usize,
    /// Destinations that have let go of rows since blocked lanes were last looked at.
    relieved: HashSet<DestinationId>,
}

struct Destination<Job> {
    lanes: PerPriority<LaneLoad<Job>>,
    pace: Pace,
}

struct LaneLoad<Job> {
    /// Rows that are being claimed, waiting or in flight.
    held: usize,
    in_flight: usize,
    waiting: VecDeque<Job>,
    blocked: bool,
}

#[derive(Default)]
struct Origin {
    slots: usize,
    blocked: PerPriority<VecDeque<Lane>>,
}

/// Finishes in this span of time and in the one before.
#[derive(Default)]
struct Pace {
    span: i64,
    counts: [usize; 2],
}

impl Pace {
    fn counts_at(&self, now: Moment) -> [usize; 2] {
        match now.0 / PACE_SPAN_MS - self.span {
            0 => self.counts,
            1 => [0, self.counts[0]],
            _ => [0, 0],
        }
    }

    fn note(&mut self, now: Moment) {
        let [current, previous] = self.counts_at(now);
        *self = Self { span: now.0 / PACE_SPAN_MS, counts: [current + 1, previous] };
    }

    fn ahead(&self, now: Moment) -> usize {
        let [current, previous] = self.counts_at(now);
        current.max(previous).min(MAX_AHEAD)
    }
}

impl<Job> Destination<Job> {
    fn new() -> Self {
        let lane = || LaneLoad { held: 0, in_flight: 0, waiting: VecDeque::new(), blocked: false };
        Self { lanes: PerPriority { single: lane(), bulk: lane() }, pace: Pace::default() }
    }

    fn held(&self) -> usize {
        self.lanes.single.held + self.lanes.bulk.held
    }

    /// Zero until it is worth a claim: one that only tops up the rows ahead should bring a good part of them.
    fn room(&self, cap: usize, priority: Priority, ahead: usize) -> usize {
        let room = (priority.share_of(cap) + ahead).saturating_sub(self.lanes[priority].held);
        if room >= ahead / 2 { room } else { 0 }
    }
}

impl<Job> Load<Job> {
    pub fn new(cap: usize) -> Self {
        Self {
            cap,
            destinations: HashMap::new(),
            origins: HashMap::new(),
            slots: 0,
            in_flight: 0,
            relieved: HashSet::new(),
        }
    }

    pub fn in_flight(&self) -> usize {
        self.in_flight
    }

    pub fn is_full(&self, priority: Priority) -> bool {
        self.slots >= priority.share_of(self.cap * PROCESS_CAP)
    }

    /// Sets aside room for up to `wanted` rows, and says for how many. If for none, the lane is blocked until
    /// [`Load::take_unblocked`] names it. A lane whose sends are `paced` by a limit or a pause is not claimed ahead.
    pub fn reserve(&mut self, lane: Lane, wanted: usize, paced: bool, now: Moment) -> usize {
        let (cap, fair_cap, priority) = (self.cap, self.fair_cap(), lane.priority);
        let destination = self.destinations.entry(lane.destination).or_insert_with(Destination::new);
        let origin = self.origins.entry(lane.destination.origin()).or_default();
        let in_destination = fair_cap.saturating_sub(destination.lanes[priority].held);
        let in_origin = priority.share_of(fair_cap * ORIGIN_CAP).saturating_sub(origin.slots);
        let in_process = priority.share_of(cap * PROCESS_CAP).saturating_sub(self.slots);
        let free = in_origin.min(in_process).min(if fair_cap < cap { in_destination } else { usize::MAX });
        let needs_no_more_slots = cap.saturating_sub(destination.held()) <= free;
        let room = destination.room(cap, priority, if paced { 0 } else { destination.pace.ahead(now) });
        let granted = wanted.min(room).min(if needs_no_more_slots { usize::MAX } else { free });

        if granted == 0 && destination.lanes[priority].held > 0 {
            destination.lanes[priority].blocked = true;
        } else if granted == 0 {
            origin.blocked[priority].push_back(lane);
        }
        self.hold(lane, granted as isize);
        granted
    }

    /// Gives back what [`Load::reserve`] granted, once its claim is over and its rows are added.
    pub fn unreserve(&mut self, lane: Lane, count: usize) {
        self.hold(lane, -(count as isize));
    }

    pub fn add(&mut self, lane: Lane, jobs: impl ExactSizeIterator<Item = Job>) {
        self.hold(lane, jobs.len() as isize);
        if let Some(destination) = self.destinations.get_mut(&lane.destination) {
            destination.lanes[lane.priority].waiting.extend(jobs);
        }
    }

    /// The destination's next job, if one may start. It must come back through [`Load::finish`].
    pub fn start(&mut self, id: DestinationId) -> Option<Job> {
        let PerPriority { single: singles, bulk } = &mut self.destinations.get_mut(&id)?.lanes;
        let has_room = singles.in_flight + bulk.in_flight < self.cap;
        let lane = match singles.waiting.is_empty() {
            false if has_room => singles,
            true if has_room && bulk.in_flight < Priority::Bulk.share_of(self.cap) => bulk,
            _ => return None,
        };
        let job = lane.waiting.pop_front()?;
        lane.in_flight += 1;
        self.in_flight += 1;
        Some(job)
    }

    pub fn finish(&mut self, lane: Lane, now: Moment) {
        if let Some(destination) = self.destinations.get_mut(&lane.destination) {
            destination.lanes[lane.priority].in_flight -= 1;
            destination.pace.note(now);
        }
        self.in_flight -= 1;
        self.hold(lane, -1);
    }

    /// Takes back waiting jobs from the front of each lane, as long as they are `unwanted`.
    pub fn withdraw(&mut self, unwanted: impl Fn(&Job) -> bool) -> Vec<Job> {
        let (mut jobs, mut counts) = (Vec::new(), Vec::new());
        for (&id, destination) in &mut self.destinations {
            for priority in Priority::ALL {
                let load = &mut destination.lanes[priority];
                let count = load.waiting.iter().take_while(|job| unwanted(job)).count();
                jobs.extend(load.waiting.drain(..count));
                counts.extend((count > 0).then_some((Lane { destination: id, priority }, count)));
            }
        }
        counts.into_iter().for_each(|(lane, count)| self.unreserve(lane, count));
        jobs
    }

    /// The blocked lanes that may have room by now.
    pub fn take_unblocked(&mut self, now: Moment) -> Vec<Lane> {
        let (cap, fair_cap, mut lanes, mut origins) = (self.cap, self.fair_cap(), Vec::new(), HashSet::new());
        for id in self.relieved.drain() {
            origins.insert(id.origin());
            let Some(destination) = self.destinations.get_mut(&id) else { continue };
            for priority in Priority::ALL {
                let has_room = destination.room(cap, priority, destination.pace.ahead(now)) > 0;
                if has_room && std::mem::take(&mut destination.lanes[priority].blocked) {
                    lanes.push(Lane { destination: id, priority });
                }
            }
            if destination.held() == 0 {
                self.destinations.remove(&id);
            }
        }
        for id in origins {
            let Some(origin) = self.origins.get_mut(&id) else { continue };
            for priority in Priority::ALL {
                let free = priority.share_of(fair_cap * ORIGIN_CAP).saturating_sub(origin.slots);
                let blocked = &mut origin.blocked[priority];
                lanes.extend(blocked.drain(..free.min(blocked.len())));
            }
            if origin.slots == 0 && origin.blocked.single.is_empty() && origin.blocked.bulk.is_empty() {
                self.origins.remove(&id);
            }
        }
        lanes
    }

    fn fair_cap(&self) -> usize {
        if self.slots >= self.cap * PROCESS_CAP / 2 { self.cap.min(CAP_UNDER_PRESSURE) } else { self.cap }
    }

    fn hold(&mut self, lane: Lane, change: isize) {
        let destination = self.destinations.entry(lane.destination).or_insert_with(Destination::new);
        let before = destination.held().min(self.cap);
        let held = &mut destination.lanes[lane.priority].held;
        *held = held.strict_add_signed(change);
        let after = destination.held().min(self.cap);
        if after != before {
            let origin = self.origins.entry(lane.destination.origin()).or_default();
            origin.slots = origin.slots + after - before;
            self.slots = self.slots + after - before;
        }
        if change < 0 || destination.held() == 0 {
            self.relieved.insert(lane.destination);
        }
    }
}

#[cfg(test)]
#[path = "load_tests.rs"]
mod tests;
