//! Says how many more rows each lane may claim. No I/O.
//!
//! A target takes one slot for each row that it holds, up to its cap; rows claimed ahead take none. Hosts and apps are
//! capped in slots, so whatever has been claimed can be sent as soon as its destination has room.
//!
//! A send that hangs cannot be taken back, so no one is given all that is free. An app may have half of what the other
//! apps leave. The first half of an app's or a host's slots goes to whoever comes. Of the second half, a target gets a few,
//! and one more for each answer: receivers that hang stay at those few, and the rest is left to the ones that answer.

use std::collections::HashMap;

use punctual_shared::domain::{Lane, Moment, NameHash, Scope};

use super::{pace::Pace, turns::Level};

/// In destinations' caps.
pub(super) const HOST_CAP: usize = 4;
const SHARED_LANE_CAP: usize = 3;
pub(super) const PROCESS_CAP: usize = 32;
/// The sends that a receiver may have in flight before it has answered any, when slots are scarce.
pub(super) const INITIAL_WINDOW: usize = 4;
/// An app has this many slots even if the others have taken all.
pub(super) const MIN_APP_SLOTS: usize = 4 * INITIAL_WINDOW;

/// What the lanes of one app, target and priority hold.
#[derive(Default)]
struct Target {
    /// Rows that are being claimed, waiting or in flight.
    held: usize,
    /// Its answers, less the attempts that got none.
    answers: usize,
    pace: Pace,
}

pub(super) struct Slots {
    cap: usize,
    total: usize,
    apps: HashMap<NameHash, usize>,
    hosts: HashMap<Scope, usize>,
    targets: HashMap<Lane, Target>,
}

pub(super) fn host_of(lane: Lane) -> Scope {
    Scope { destination: lane.target.host(), app: lane.app }
}

impl Slots {
    /// `cap` is the most sends that one app may have in flight to one destination.
    pub fn new(cap: usize) -> Self {
        Self { cap, total: 0, apps: HashMap::new(), hosts: HashMap::new(), targets: HashMap::new() }
    }

    /// The most sends that the lanes of this app, target and priority may have in flight.
    pub fn cap_of(&self, lane: Lane) -> usize {
        lane.priority.share_of(if lane.target.is_host() { self.cap * SHARED_LANE_CAP } else { self.cap })
    }

    /// Whether a lane in `branch` may have room. Only at the level of a target is the answer sure.
    pub fn has_room(&self, level: Level, branch: Lane, is_paced: bool, now: Moment) -> bool {
        match level {
            Level::App => self.free_in_app(branch).0 > 0,
            Level::Host => self.free_in_host(branch).0 > 0,
            Level::Target => self.room(branch, is_paced, now) > 0,
            Level::Group => true,
        }
    }

    /// How many more rows `lane` may claim. One whose sends a limit paces is not claimed ahead.
    pub fn room(&self, lane: Lane, is_paced: bool, now: Moment) -> usize {
        let (idle, cap) = (Target::default(), self.cap_of(lane));
        let target = self.targets.get(&Level::Target.branch_of(lane)).unwrap_or(&idle);
        let ahead = if is_paced { 0 } else { target.pace.ahead(now) };
        let room = (cap + ahead).saturating_sub(target.held);
        // A claim that only tops up the rows ahead should bring a good part of them.
        if room == 0 || room < ahead / 2 {
            return 0;
        }
        let ((in_app, plenty_in_app), (in_host, plenty_in_host)) = (self.free_in_app(lane), self.free_in_host(lane));
        // The paths of a shared lane are held to their windows when their sends start.
        let plenty = if lane.target.is_host() { plenty_in_app } else { plenty_in_app.min(plenty_in_host) };
        let in_window = (INITIAL_WINDOW + target.answers).saturating_sub(target.held);
        let free = in_app.min(in_host).min(plenty.max(in_window));
        if free > 0 && cap.saturating_sub(target.held) <= free { room } else { room.min(free) }
    }

    pub fn hold(&mut self, lane: Lane, count: usize) {
        self.change(lane, count.cast_signed());
    }

    pub fn let_go(&mut self, lane: Lane, count: usize) {
        self.change(lane, -count.cast_signed());
    }

    /// Lets go of one row whose send has ended.
    pub fn finish(&mut self, lane: Lane, was_answered: bool, now: Moment) {
        let cap = self.cap_of(lane);
        let target = self.change(lane, -1);
        target.answers = count_answer(target.answers, was_answered, cap);
        target.pace.note_finish(now);
    }

    /// A target is not forgotten the moment that it holds nothing, or it would lose its answers between two claims.
    pub fn forget_idle(&mut self, now: Moment) {
        self.targets.retain(|_, target| target.held > 0 || target.pace.ahead(now) > 0);
        self.hosts.retain(|_, slots| *slots > 0);
        self.apps.retain(|_, slots| *slots > 0);
    }

    pub fn is_empty(&self) -> bool {
        self.targets.is_empty()
    }

    /// The free slots of the lane's app: all, and those of the first half.
    fn free_in_app(&self, lane: Lane) -> (usize, usize) {
        let slots = self.apps.get(&lane.app).copied().unwrap_or(0);
        let left_by_others = (self.cap * PROCESS_CAP).saturating_sub(self.total - slots);
        free_of((left_by_others / 2).max(MIN_APP_SLOTS), slots, lane)
    }

    fn free_in_host(&self, lane: Lane) -> (usize, usize) {
        free_of(self.cap * HOST_CAP, self.hosts.get(&host_of(lane)).copied().unwrap_or(0), lane)
    }

    fn change(&mut self, lane: Lane, rows: isize) -> &mut Target {
        let cap = self.cap_of(lane);
        let target = self.targets.entry(Level::Target.branch_of(lane)).or_default();
        let before = target.held.min(cap);
        target.held = target.held.strict_add_signed(rows);
        let after = target.held.min(cap);
        if after != before {
            for slots in
                [&mut self.total, self.apps.entry(lane.app).or_default(), self.hosts.entry(host_of(lane)).or_default()]
            {
                *slots = *slots + after - before;
            }
        }
        target
    }
}

fn free_of(cap: usize, taken: usize, lane: Lane) -> (usize, usize) {
    (lane.priority.share_of(cap).saturating_sub(taken), (cap / 2).saturating_sub(taken))
}

pub(super) fn count_answer(answers: usize, was_answered: bool, cap: usize) -> usize {
    if was_answered { (answers + 1).min(cap) } else { answers.saturating_sub(1) }
}

#[cfg(test)]
impl Slots {
    /// How many things are remembered.
    pub fn size(&self) -> usize {
        self.apps.len() + self.hosts.len() + self.targets.len()
    }
}
