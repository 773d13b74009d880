//! Remembers which lanes have rows to claim, from where, and when. No I/O.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry};

use punctual_shared::{
    domain::{Alarm, GroupLanes, Lane, Moment, NameHash, PerPriority, Priority, Scope},
    timer::AlarmBatch,
};

use super::{
    backlog::{Backlog, MAX_BACKOFF},
    turns::{Level, Turns},
};

/// An app may have half of what the other apps leave of this many entries. Its alarms past that are dropped, and the
/// reconciler brings them back.
const MAX_ENTRIES: usize = 500_000;

enum LaneState {
    /// In line for a claim, which it gets once it has room.
    Ready(Backlog),
    /// A claim has its backlog. Alarms that come meanwhile make a new one.
    Claiming(Option<Backlog>),
    BackingOff(Backlog, Moment),
    /// It waits in a [`Hold`].
    Held(Backlog),
}

/// Whose limit, pause or outage holds lanes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Holder {
    Destination(Scope),
    Group(GroupLanes),
}

/// The lanes that a limit, a pause or an outage holds back. They ask again one at a time, since all get the same answer.
#[derive(Default)]
struct Hold {
    next_try: Moment,
    /// May still list lanes that an alarm has woken.
    lanes: PerPriority<Turns>,
}

/// What a claim leaves of a lane's backlog.
pub(super) enum NextStep {
    Nothing,
    Now(Backlog),
    At(Backlog, Moment),
    Held(Backlog, Holder, Moment),
}

#[derive(Default)]
pub(super) struct Lanes {
    coming: BTreeMap<(Moment, Lane), Backlog>,
    due: HashMap<Lane, LaneState>,
    /// How many of those two each app has.
    entries: HashMap<NameHash, usize>,
    /// The lanes that are `Ready`.
    line: PerPriority<Turns>,
    backoffs: BTreeSet<(Moment, Lane)>,
    holds: HashMap<Holder, Hold>,
    next_tries: BTreeSet<(Moment, Holder)>,
}

impl Lanes {
    pub fn add_alarms(&mut self, batch: AlarmBatch) {
        for Alarm { at, lane } in batch.alarms {
            let own = self.entries.entry(lane.app).or_default();
            let left_by_others = MAX_ENTRIES.saturating_sub(self.coming.len() + self.due.len() - *own);
            if *own >= lane.priority.share_of(left_by_others / 2).max(1) {
                continue;
            }
            let backlog = self.coming.entry((at.due, lane)).or_insert_with(|| {
                *own += 1;
                Backlog::at(at)
            });
            backlog.absorb(Backlog::of_one(at));
            batch.ack.iter().for_each(|ack| backlog.hold(ack));
        }
    }

    pub fn next_wake(&self) -> Option<Moment> {
        let lanes = self.coming.keys().next().into_iter().chain(self.backoffs.first()).map(|(moment, _)| *moment);
        lanes.chain(self.next_tries.first().map(|(moment, _)| *moment)).min()
    }

    /// Puts in line whatever has come due by `now`.
    pub fn advance(&mut self, now: Moment) {
        while let Some(entry) = self.coming.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((_, lane), backlog) = entry.remove_entry();
            self.add(lane, backlog);
            self.forget_entry(lane);
        }
        while let Some(&(_, lane)) = self.backoffs.first().filter(|(until, _)| *until <= now) {
            self.wake(lane);
        }
        while let Some(&(_, holder)) = self.next_tries.first().filter(|(next_try, _)| *next_try <= now) {
            self.try_next(holder, now + MAX_BACKOFF);
        }
    }

    /// Lets the next lane that `scope` holds back ask again.
    pub fn lift_hold(&mut self, scope: Scope) {
        if self.holds.contains_key(&Holder::Destination(scope)) {
            self.hold_until(Holder::Destination(scope), Moment(0));
        }
    }

    /// The next lane in line that has room. It must come back through [`Lanes::settle`].
    pub fn take(&mut self, priority: Priority, has_room: &impl Fn(Level, Lane) -> bool) -> Option<(Lane, Backlog)> {
        let lane = self.line[priority].pop(has_room)?;
        match self.due.insert(lane, LaneState::Claiming(None)) {
            Some(LaneState::Ready(backlog)) => Some((lane, backlog)),
            _ => unreachable!("only ready lanes are in line"),
        }
    }

    pub fn settle(&mut self, lane: Lane, next: NextStep) {
        let meanwhile = self.due.remove(&lane);
        if matches!(next, NextStep::Nothing | NextStep::Now(_)) && !self.holds.is_empty() {
            lane.scopes().for_each(|scope| self.lift_hold(scope));
            // A group may have a lane for each of many hosts, so each that gets through wakes two.
            for _ in 0..2 {
                let holder = lane.group_lanes().map(Holder::Group);
                if let Some((holder, hold)) = holder.and_then(|holder| Some((holder, self.holds.get(&holder)?))) {
                    self.try_next(holder, hold.next_try);
                }
            }
        }
        match next {
            NextStep::Nothing => self.forget_entry(lane),
            NextStep::Now(backlog) => self.enqueue(lane, backlog),
            NextStep::At(backlog, until) => {
                self.backoffs.insert((until, lane));
                self.due.insert(lane, LaneState::BackingOff(backlog, until));
            }
            NextStep::Held(mut backlog, holder, until) => {
                backlog.acks.clear();
                self.hold_until(holder, until).lanes[lane.priority].push(lane);
                self.due.insert(lane, LaneState::Held(backlog));
            }
        }
        if let Some(LaneState::Claiming(Some(backlog))) = meanwhile {
            self.add(lane, backlog);
        }
        if self.due.is_empty() {
            self.due.shrink_to(1024);
        }
    }

    /// Lets go of the messages of the lanes that are full. The note of their backlog is enough.
    pub fn acknowledge_full(&mut self, is_full: impl Fn(Lane) -> bool) {
        for (lane, state) in &mut self.due {
            match state {
                LaneState::Ready(backlog) if !backlog.acks.is_empty() && is_full(*lane) => backlog.acks.clear(),
                _ => {}
            }
        }
    }

    /// One alarm for each backlog, so that another consumer can take it over.
    pub fn into_alarms(self) -> impl Iterator<Item = Alarm> {
        let due = self.due.into_iter().filter_map(|(lane, state)| match state {
            LaneState::Ready(backlog) | LaneState::Held(backlog) | LaneState::BackingOff(backlog, _) => {
                Some((lane, backlog))
            }
            LaneState::Claiming(backlog) => Some((lane, backlog?)),
        });
        let coming = self.coming.into_iter().map(|((_, lane), backlog)| (lane, backlog));
        due.chain(coming).map(|(lane, backlog)| Alarm { at: backlog.floor, lane })
    }

    /// An alarm ends any wait, since what the lane waits for may have been lifted by another consumer.
    fn add(&mut self, lane: Lane, more: Backlog) {
        match self.due.get_mut(&lane) {
            None => {
                *self.entries.entry(lane.app).or_default() += 1;
                self.enqueue(lane, more);
            }
            Some(LaneState::Claiming(nothing @ None)) => *nothing = Some(more),
            Some(LaneState::Ready(backlog) | LaneState::Claiming(Some(backlog))) => backlog.absorb(more),
            Some(LaneState::BackingOff(backlog, _) | LaneState::Held(backlog)) => {
                backlog.absorb(more);
                self.wake(lane);
            }
        }
    }

    fn forget_entry(&mut self, lane: Lane) {
        if let Entry::Occupied(own) = self.entries.entry(lane.app).and_modify(|own| *own -= 1)
            && *own.get() == 0
        {
            own.remove();
        }
    }

    fn wake(&mut self, lane: Lane) {
        match self.due.remove(&lane) {
            Some(LaneState::BackingOff(backlog, until)) => {
                self.backoffs.remove(&(until, lane));
                self.enqueue(lane, backlog);
            }
            Some(LaneState::Held(backlog)) => self.enqueue(lane, backlog),
            _ => unreachable!("only a lane that waits is woken"),
        }
    }

    fn hold_until(&mut self, holder: Holder, next_try: Moment) -> &mut Hold {
        let hold = self.holds.entry(holder).or_default();
        self.next_tries.remove(&(std::mem::replace(&mut hold.next_try, next_try), holder));
        self.next_tries.insert((next_try, holder));
        hold
    }

    /// Wakes one lane of a hold. Its claim decides when the next one follows, but it may have no room for one, so that
    /// follows `at_latest`.
    fn try_next(&mut self, holder: Holder, at_latest: Moment) {
        let Some(mut hold) = self.holds.remove(&holder) else { unreachable!("each next try has its hold") };
        self.next_tries.remove(&(hold.next_try, holder));
        let mut listed =
            std::iter::from_fn(|| Priority::ALL.into_iter().find_map(|it| hold.lanes[it].pop(&|_, _| true)));
        if let Some(lane) = listed.find(|lane| matches!(self.due.get(lane), Some(LaneState::Held(_)))) {
            self.wake(lane);
        }
        if Priority::ALL.into_iter().any(|priority| !hold.lanes[priority].is_empty()) {
            self.hold_until(holder, at_latest).lanes = hold.lanes;
        }
    }

    fn enqueue(&mut self, lane: Lane, backlog: Backlog) {
        self.due.insert(lane, LaneState::Ready(backlog));
        self.line[lane.priority].push(lane);
    }
}

#[cfg(test)]
impl Lanes {
    /// How many things are remembered.
    pub fn size(&self) -> usize {
        assert_eq!(self.entries.values().sum::<usize>(), self.coming.len() + self.due.len());
        self.coming.len() + self.due.len() + self.backoffs.len() + self.holds.len() + self.next_tries.len()
    }
}

#[cfg(test)]
#[path = "lanes_tests.rs"]
mod tests;
