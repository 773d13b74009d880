//! What the dispatcher remembers of the rows that wait in one lane. No I/O.

use std::time::Duration;

use punctual_shared::{
    domain::{Moment, Position},
    timer::AckGuard,
};

const MIN_BACKOFF: Duration = Duration::from_millis(2);
pub(super) const MAX_BACKOFF: Duration = Duration::from_millis(250);

/// Rows that are thought to wait in a lane.
pub(super) struct Backlog {
    /// None of them lies before this.
    pub floor: Position,
    /// Where the next claim starts. Between the floor and here lie only rows that an earlier claim skipped.
    pub from: Position,
    /// A guess, which only sizes the claim.
    pub count: usize,
    pub acks: Vec<AckGuard>,
    /// Whether the lane was last seen paused or down.
    pub is_paused: bool,
    /// How long to wait if the next claim brings nothing.
    backoff: Duration,
}

impl Backlog {
    pub fn at(position: Position) -> Self {
        Self { floor: position, from: position, count: 0, acks: Vec::new(), is_paused: false, backoff: MIN_BACKOFF }
    }

    /// For the row of one alarm.
    pub fn of_one(position: Position) -> Self {
        Self { count: 1, ..Self::at(position) }
    }

    /// When to look again after a claim that came short. Each fruitless one doubles the wait.
    pub fn next_look(&mut self, now: Moment, was_fruitful: bool) -> Moment {
        self.backoff = if was_fruitful { MIN_BACKOFF } else { (self.backoff * 2).min(MAX_BACKOFF) };
        now + self.backoff
    }

    pub fn absorb(&mut self, other: Self) {
        self.floor = self.floor.min(other.floor);
        self.from = self.from.min(other.from);
        self.count = self.count.saturating_add(other.count);
        self.is_paused |= other.is_paused;
        other.acks.iter().for_each(|ack| self.hold(ack));
    }

    pub fn hold(&mut self, ack: &AckGuard) {
        if !self.acks.last().is_some_and(|last| last.is_for_same_message(ack)) {
            self.acks.push(ack.clone());
        }
    }
}
