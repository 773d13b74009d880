//! The lines in which notifications wait. Whoever has a lane of their own waits behind no one else's backlog.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{DestinationId, Priority};

/// The notifications that are claimed in the order of their due times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lane {
    pub app: NameHash,
    /// A host, for the many paths that share a lane, or else one destination. A destination has lanes of its own if it is
    /// a channel, is limited, has a campaign, or has held up the other paths of its host.
    pub target: DestinationId,
    pub priority: Priority,
    /// Bulk rows have a lane for their group. Single ones may have a group for each order, so they move to its lane only
    /// if they come due while it is paused or has a rate.
    pub group: NameHash,
}

impl Lane {
    /// Every scope whose limits, pauses and outages apply to all rows of this lane.
    pub fn scopes(self) -> impl Iterator<Item = Scope> {
        let of_app = Scope { destination: self.target, app: self.app };
        [Scope::of_every_app(self.target), of_app].into_iter().chain((!self.target.is_host()).then(|| of_app.host()))
    }

    pub fn group_lanes(self) -> Option<GroupLanes> {
        (self.group != NameHash::NONE).then_some(GroupLanes { app: self.app, group: self.group })
    }
}

/// What a group's pause or rate applies to: its lanes, whatever their target and priority.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupLanes {
    pub app: NameHash,
    pub group: NameHash,
}

/// Stands for the name of an app or a group. It is stored, so the hash must never change. Two names that collide only
/// share their turns and pauses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct NameHash(pub i32);

impl NameHash {
    /// No name has this hash.
    pub const NONE: Self = Self(0);

    pub fn of(name: &str) -> Self {
        let mut hasher = FnvHasher::default();
        hasher.write(name.as_bytes());
        Self((hasher.finish() ^ hasher.finish() >> 32) as i32 | 1)
    }

    /// No name holds a NUL, so the groups of different owners differ.
    pub fn of_group(owner: &str, name: &str) -> Self {
        if owner.is_empty() { Self::of(name) } else { Self::of(&format!("{owner}\0{name}")) }
    }
}

/// What a limit, a pause or an outage applies to: a destination or a whole host, for one app or for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope {
    pub destination: DestinationId,
    /// [`NameHash::NONE`] for every app.
    pub app: NameHash,
}

impl Scope {
    pub fn of_every_app(destination: DestinationId) -> Self {
        Self { destination, app: NameHash::NONE }
    }

    pub fn host(self) -> Self {
        Self { destination: self.destination.host(), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_hash_is_stable() {
        // FNV-1a of "a" is 0xaf63dc4c_8601ec8c.
        assert_eq!(NameHash::of("a"), NameHash(0x2962_30c1));
    }
}
