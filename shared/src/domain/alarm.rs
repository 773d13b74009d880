//! A reason to look at the table.

use super::{Lane, Moment, NotificationId};

/// A place in the order in which open rows come due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub due: Moment,
    pub id: NotificationId,
}

impl Position {
    pub const START: Self = Self::before(Moment(0));

    /// Just before every row that is due at `due`.
    pub const fn before(due: Moment) -> Self {
        Self { due, id: NotificationId::MIN }
    }

    /// Just after every row that is due at `due`.
    pub const fn after(due: Moment) -> Self {
        Self { due, id: NotificationId::MAX }
    }

    /// The first place after this one.
    pub fn next(self) -> Self {
        match self.id.0.as_u128().checked_add(1) {
            Some(id) => Self { due: self.due, id: NotificationId(uuid::Uuid::from_u128(id)) },
            None => Self::before(Moment(self.due.0.saturating_add(1))),
        }
    }
}

/// Says that a row comes due. It is only a hint: it may be early, late, repeated or out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alarm {
    pub at: Position,
    pub lane: Lane,
}
