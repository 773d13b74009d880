//! Remembers which lanes have rows to claim, from where, and when. No I/O.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    time::Duration,
};

use punctual_shared::{
    domain::{Alarm, DestinationId, Lane, Moment, PerPriority, Position, Priority},
    timer::{AckGuard, AlarmBatch},
};

/// Alarms past this many entries are dropped, and the reconciler brings them back. Bulk gets the first half only.
const MAX_ENTRIES: usize = 400_000;
const MIN_BACKOFF: Duration = Duration::from_millis(2);
const MAX_BACKOFF: Duration = Duration::from_millis(250);

/// Rows that are thought to wait in a lane.
pub(super) struct Backlog {
    /// None of them lies before this.
    pub floor: Position,
    /// Where the next claim starts. Between the floor and here lie only rows that an earlier claim skipped.
    pub from: Position,
    /// A guess, which only sizes the claim.
    pub count: usize,
    pub acks: Vec<AckGuard>,
    /// Whether the destination was last seen paused or down.
    pub is_paused: bool,
    /// How long to wait if the next claim brings nothing.
    backoff: Duration,
}

impl Backlog {
    pub fn at(position: Position) -> Self {
        Self { floor: position, from: position, count: 0, acks: Vec::new(), is_paused: false, backoff: MIN_BACKOFF }
    }

    /// When to look again after a claim that came short. Each fruitless one doubles the wait.
    pub fn next_look(&mut self, now: Moment, was_fruitful: bool) -> Moment {
        self.backoff = if was_fruitful { MIN_BACKOFF } else { (self.backoff * 2).min(MAX_BACKOFF) };
        now + self.backoff
    }

    fn absorb(&mut self, other: Self) {
        self.floor = self.floor.min(other.floor);
        self.from = self.from.min(other.from);
        self.count = self.count.saturating_add(other.count);
        self.is_paused |= other.is_paused;
        other.acks.iter().for_each(|ack| self.hold(ack));
    }

    fn hold(&mut self, ack: &AckGuard) {
        if !self.acks.last().is_some_and(|last| last.is_for_same_message(ack)) {
            self.acks.push(ack.clone());
        }
    }
}

enum LaneState {
    /// In line for a claim.
    Ready(Backlog),
    /// A claim has its backlog. Alarms that come meanwhile make a new one.
    Claiming(Option<Backlog>),
    /// Its destination is full.
    Blocked(Backlog),
    BackingOff(Backlog, Moment),
}

/// What a claim leaves of a lane's backlog.
pub(super) enum NextStep {
    Nothing,
    Now(Backlog),
    WhenUnblocked(Backlog),
    At(Backlog, Moment),
}

#[derive(Default)]
pub(super) struct Lanes {
    coming: BTreeMap<(Moment, Lane), Backlog>,
    due: HashMap<Lane, LaneState>,
    /// The lanes that are `Ready`, in turn.
    line: PerPriority<VecDeque<Lane>>,
    backoffs: BTreeSet<(Moment, Lane)>,
}

impl Lanes {
    pub fn add_alarms(&mut self, batch: AlarmBatch) {
        for Alarm { at, lane } in batch.alarms {
            if self.coming.len() + self.due.len() >= MAX_ENTRIES >> u8::from(lane.priority.is_bulk()) {
                continue;
            }
            let backlog = self.coming.entry((at.due, lane)).or_insert_with(|| Backlog::at(at));
            backlog.absorb(Backlog { count: 1, ..Backlog::at(at) });
            batch.ack.iter().for_each(|ack| backlog.hold(ack));
        }
    }

    pub fn next_wake(&self) -> Option<Moment> {
        self.coming.keys().next().into_iter().chain(self.backoffs.first()).map(|(moment, _)| *moment).min()
    }

    /// Puts in line whatever has come due by `now`.
    pub fn advance(&mut self, now: Moment) {
        while let Some(entry) = self.coming.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((_, lane), backlog) = entry.remove_entry();
            self.add(lane, backlog);
        }
        while let Some(&(_, lane)) = self.backoffs.first().filter(|(until, _)| *until <= now) {
            self.wake(lane);
        }
    }

    /// Ends the backoffs of both of a destination's lanes.
    pub fn wake_destination(&mut self, destination: DestinationId) {
        Priority::ALL.into_iter().for_each(|priority| self.wake(Lane { destination, priority }));
    }

    pub fn unblock(&mut self, lane: Lane) {
        if let Some(LaneState::Blocked(_)) = self.due.get(&lane)
            && let Some(LaneState::Blocked(backlog)) = self.due.remove(&lane)
        {
            self.enqueue(lane, backlog);
        }
    }

    /// The next lane in line. It must come back through [`Lanes::settle`].
    pub fn take(&mut self, priority: Priority) -> Option<(Lane, Backlog)> {
        let lane = self.line[priority].pop_front()?;
        match self.due.insert(lane, LaneState::Claiming(None)) {
            Some(LaneState::Ready(backlog)) => Some((lane, backlog)),
            _ => unreachable!("only ready lanes are in line"),
        }
    }

    pub fn settle(&mut self, lane: Lane, next: NextStep) {
        let meanwhile = self.due.remove(&lane);
        match next {
            NextStep::Nothing => {}
            NextStep::Now(backlog) => self.enqueue(lane, backlog),
            NextStep::WhenUnblocked(backlog) => {
                self.due.insert(lane, LaneState::Blocked(Backlog { acks: Vec::new(), ..backlog }));
            }
            NextStep::At(backlog, until) => {
                self.backoffs.insert((until, lane));
                self.due.insert(lane, LaneState::BackingOff(backlog, until));
            }
        }
        if let Some(LaneState::Claiming(Some(backlog))) = meanwhile {
            self.add(lane, backlog);
        }
        if self.due.is_empty() {
            self.due.shrink_to(1024);
        }
    }

    /// One alarm for each backlog, so that another consumer can take it over.
    pub fn into_alarms(self) -> impl Iterator<Item = Alarm> {
        let due = self.due.into_iter().filter_map(|(lane, state)| match state {
            LaneState::Ready(backlog) | LaneState::Blocked(backlog) | LaneState::BackingOff(backlog, _) => {
                Some((lane, backlog))
            }
            LaneState::Claiming(backlog) => Some((lane, backlog?)),
        });
        let coming = self.coming.into_iter().map(|((_, lane), backlog)| (lane, backlog));
        due.chain(coming).map(|(lane, backlog)| Alarm { at: backlog.floor, lane })
    }

    fn add(&mut self, lane: Lane, more: Backlog) {
        match self.due.get_mut(&lane) {
            None => self.enqueue(lane, more),
            Some(LaneState::Claiming(nothing @ None)) => *nothing = Some(more),
            Some(LaneState::Ready(backlog) | LaneState::Claiming(Some(backlog))) => backlog.absorb(more),
            // A full destination holds no message: the note of its backlog is enough.
            Some(LaneState::Blocked(backlog)) => backlog.absorb(Backlog { acks: Vec::new(), ..more }),
            Some(LaneState::BackingOff(backlog, _)) => {
                backlog.absorb(more);
                self.wake(lane);
            }
        }
    }

    fn wake(&mut self, lane: Lane) {
        if let Some(LaneState::BackingOff(..)) = self.due.get(&lane)
            && let Some(LaneState::BackingOff(backlog, until)) = self.due.remove(&lane)
        {
            self.backoffs.remove(&(until, lane));
            self.enqueue(lane, backlog);
        }
    }

    fn enqueue(&mut self, lane: Lane, backlog: Backlog) {
        self.due.insert(lane, LaneState::Ready(backlog));
        self.line[lane.priority].push_back(lane);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LANE: Lane = Lane { destination: DestinationId(7), priority: Priority::Single };

    fn hear(lanes: &mut Lanes, dues: &[i64]) {
        let alarms = dues.iter().map(|due| Alarm { at: Position::before(Moment(*due)), lane: LANE }).collect();
        lanes.add_alarms(AlarmBatch { alarms, ack: None });
    }

    fn take(lanes: &mut Lanes, now: i64) -> Option<Backlog> {
        lanes.advance(Moment(now));
        lanes.take(Priority::Single).map(|(_, backlog)| backlog)
    }

    #[test]
    fn alarms_wait_for_their_time_and_then_become_one_backlog() {
        let mut lanes = Lanes::default();
        hear(&mut lanes, &[120, 100, 100, 500]);
        assert!(take(&mut lanes, 99).is_none());
        let backlog = take(&mut lanes, 120).unwrap();
        assert_eq!((backlog.from.due, backlog.count, lanes.next_wake()), (Moment(100), 3, Some(Moment(500))));
    }

    #[test]
    fn an_alarm_during_a_claim_is_kept_for_the_next() {
        let mut lanes = Lanes::default();
        hear(&mut lanes, &[100, 101]);
        take(&mut lanes, 100).unwrap();
        assert!(take(&mut lanes, 101).is_none(), "a lane has one claim at a time");
        lanes.settle(LANE, NextStep::Nothing);
        assert_eq!(take(&mut lanes, 101).unwrap().from.due, Moment(101));
    }

    #[test]
    fn a_blocked_lane_waits_for_room_and_one_that_backs_off_for_its_time_or_an_alarm() {
        let mut lanes = Lanes::default();
        hear(&mut lanes, &[100, 200, 400]);
        let backlog = take(&mut lanes, 100).unwrap();
        lanes.settle(LANE, NextStep::WhenUnblocked(backlog));
        assert!(take(&mut lanes, 200).is_none());
        lanes.unblock(LANE);
        for (until, woken) in [(300, 300), (900, 400)] {
            let backlog = take(&mut lanes, 0).unwrap();
            lanes.settle(LANE, NextStep::At(backlog, Moment(until)));
            assert!(take(&mut lanes, woken - 1).is_none());
            lanes.advance(Moment(woken));
        }
        assert_eq!(lanes.next_wake(), None);
        assert_eq!(lanes.into_alarms().map(|alarm| alarm.at.due).collect::<Vec<_>>(), [Moment(100)]);
    }
}
