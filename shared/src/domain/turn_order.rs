//! The order in which the whole pool serves the lanes that a limit or an outage has held back.
//!
//! Each consumer hears of other lanes. Without one order for all, whichever asks most often would get every turn.

use serde::{Deserialize, Serialize};

use super::{DestinationId, Lane, Moment, NameHash, NotificationId, Position, Priority};

/// Keeps the stored order short. An app's other lanes join as these are served.
const MAX_LANES_PER_APP: usize = 4;

/// A lane of the destination, and where its rows begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaitingLane {
    app: NameHash,
    bulk: bool,
    group: NameHash,
    due: i64,
    id: NotificationId,
    /// Whether its app had no other lane waiting when it joined.
    is_newcomer: bool,
}

impl WaitingLane {
    pub fn new(lane: Lane, from: Position) -> Self {
        Self {
            app: lane.app,
            bulk: lane.priority.is_bulk(),
            group: lane.group,
            due: from.due.0,
            id: from.id,
            is_newcomer: false,
        }
    }

    pub fn lane(&self, target: DestinationId) -> Lane {
        Lane { app: self.app, target, priority: Priority::from_bulk(self.bulk), group: self.group }
    }

    pub fn from(&self) -> Position {
        Position { due: Moment(self.due), id: self.id }
    }
}

/// It is only a hint: a lane that is dropped from it joins again with its next claim.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnOrder(Vec<WaitingLane>);

impl TurnOrder {
    /// A lane that is waiting already keeps its place.
    pub fn join(&mut self, new: WaitingLane) {
        let is_newcomer = self.0.iter().all(|lane| (lane.app, lane.bulk) != (new.app, new.bulk));
        self.add(WaitingLane { is_newcomer, ..new }, MAX_LANES_PER_APP);
    }

    /// For a lane that has had its turn and has more. It leaves a place free for another lane of its app.
    pub fn join_again(&mut self, served: WaitingLane) {
        self.add(served, MAX_LANES_PER_APP - 1);
    }

    /// The lane whose turn it is. Single notifications go before bulk, and an app that has just come before those that
    /// have had a turn.
    pub fn first(&self) -> Option<WaitingLane> {
        self.0.iter().min_by_key(|lane| (lane.bulk, !lane.is_newcomer)).copied()
    }

    /// Ends the turn of a lane. The other lanes of its app go to the back, so that apps take turns before campaigns do.
    pub fn leave(&mut self, served: WaitingLane) {
        self.0.retain(|lane| *lane != served);
        self.0.sort_by_key(|lane| lane.app == served.app);
    }

    pub fn lane_count(&self) -> usize {
        self.0.len()
    }

    fn add(&mut self, new: WaitingLane, places: usize) {
        let alike = || self.0.iter().filter(|lane| (lane.app, lane.bulk) == (new.app, new.bulk));
        if alike().count() < places && alike().all(|lane| lane.group != new.group) {
            self.0.push(new);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(app: i32, bulk: bool, group: i32) -> WaitingLane {
        let (app, priority, group) = (NameHash(app), Priority::from_bulk(bulk), NameHash(group));
        WaitingLane::new(Lane { app, priority, group, ..Lane::default() }, Position::START)
    }

    #[test]
    fn singles_go_first_and_then_apps_take_turns_however_many_campaigns_they_have() {
        let mut order = TurnOrder::default();
        (1..=9).for_each(|group| order.join(waiting(1, true, group)));
        [waiting(2, true, 1), waiting(2, true, 1), waiting(3, false, 0)].into_iter().for_each(|lane| order.join(lane));
        let served = std::iter::from_fn(|| order.first().inspect(|lane| order.leave(*lane)));
        let served: Vec<_> = served.map(|lane| (lane.app.0, lane.group.0)).collect();
        assert_eq!(served, [(3, 0), (1, 1), (2, 1), (1, 2), (1, 3), (1, 4)]);
    }

    #[test]
    fn an_app_that_has_just_come_takes_the_next_turn() {
        let mut order = TurnOrder::default();
        order.join_again(waiting(1, false, 0));
        [waiting(1, false, 0), waiting(2, false, 0)].into_iter().for_each(|lane| order.join(lane));
        assert_eq!(order.first().map(|lane| lane.app), Some(NameHash(2)));
    }
}
