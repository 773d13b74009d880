//! Shares turns out: between apps, then between an app's hosts and channels, then between their lanes. No I/O.

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use punctual_shared::domain::{DestinationId, Lane, NameHash};

/// The levels at which lanes take turns, and at which a cap can hold all lanes below back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    App,
    Host,
    Target,
    Group,
}

impl Level {
    const ALL: [Self; 4] = [Self::App, Self::Host, Self::Target, Self::Group];

    /// What `lane` has in common with the other lanes of its branch at this level.
    pub fn branch_of(self, lane: Lane) -> Lane {
        match self {
            Self::App => Lane { target: DestinationId::default(), group: NameHash::NONE, ..lane },
            Self::Host => Lane { target: lane.target.host(), group: NameHash::NONE, ..lane },
            Self::Target => Lane { group: NameHash::NONE, ..lane },
            Self::Group => lane,
        }
    }
}

/// A round robin of round robins. No branch is empty, so its size follows the lanes in it.
#[derive(Default)]
pub(super) struct Turns {
    order: VecDeque<Lane>,
    branches: HashMap<Lane, Turns>,
}

impl Turns {
    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    /// A lane that is in line already keeps its place.
    pub fn push(&mut self, lane: Lane) {
        let mut turns = self;
        for branch in Level::ALL.map(|level| level.branch_of(lane)) {
            let entry = turns.branches.entry(branch);
            if let Entry::Vacant(_) = entry {
                turns.order.push_back(branch);
            }
            turns = entry.or_default();
        }
    }

    /// Takes out the next lane that has room at every level. A branch that has none is passed over as a whole.
    pub fn pop(&mut self, has_room: &impl Fn(Level, Lane) -> bool) -> Option<Lane> {
        self.pop_below(&Level::ALL, has_room)
    }

    fn pop_below(&mut self, levels: &[Level], has_room: &impl Fn(Level, Lane) -> bool) -> Option<Lane> {
        let (&level, below) = levels.split_first()?;
        for _ in 0..self.order.len() {
            let branch = self.order[0];
            self.order.rotate_left(1);
            let Some(turns) = self.branches.get_mut(&branch).filter(|_| has_room(level, branch)) else { continue };
            let Some(lane) = (if below.is_empty() { Some(branch) } else { turns.pop_below(below, has_room) }) else {
                continue;
            };
            if turns.is_empty() {
                self.branches.remove(&branch);
                self.order.pop_back();
            }
            return Some(lane);
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane(app: i32, host: i64, group: i32) -> Lane {
        Lane { app: NameHash(app), target: DestinationId(host << 32), group: NameHash(group), ..Lane::default() }
    }

    #[test]
    fn apps_take_turns_before_hosts_do_and_hosts_before_campaigns() {
        let (mut turns, lanes) = (Turns::default(), [lane(1, 1, 1), lane(1, 1, 2), lane(1, 2, 1), lane(2, 1, 1)]);
        lanes.into_iter().chain(lanes).for_each(|lane| turns.push(lane));
        let order: Vec<Lane> = std::iter::from_fn(|| turns.pop(&|_, _| true)).collect();
        assert_eq!(order, [0, 3, 2, 1].map(|index| lanes[index]));
        assert!(turns.branches.is_empty());
    }

    #[test]
    fn a_branch_without_room_is_asked_once_however_many_lanes_it_has() {
        let (mut turns, asked) = (Turns::default(), std::cell::Cell::new(0));
        (0..1000).for_each(|host| turns.push(lane(1, host, 0)));
        turns.push(lane(2, 1, 0));
        let has_room = |_, branch: Lane| {
            asked.set(asked.get() + 1);
            branch.app == NameHash(2)
        };
        assert_eq!((turns.pop(&has_room), asked.get()), (Some(lane(2, 1, 0)), 1 + Level::ALL.len()));
    }
}
