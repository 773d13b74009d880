//! What an attempt came to.

use super::Claimed;
use crate::notification::{Entry, Failure, Moment, NotificationId, Status};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Sent,
    /// It may succeed later.
    Retry {
        failure: Failure,
        due: Moment,
    },
    Failed {
        failure: Failure,
    },
    /// Nothing was sent, so the attempt is given back.
    Released {
        due: Moment,
    },
    /// Nothing was sent, and nothing will be.
    Expired,
}

impl Ending {
    pub fn status(&self) -> Status {
        match self {
            Self::Sent => Status::Sent,
            Self::Retry { .. } | Self::Released { .. } => Status::Pending,
            Self::Failed { .. } => Status::Failed,
            Self::Expired => Status::Expired,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Retry { failure, .. } | Self::Failed { failure } => Some(failure),
            _ => None,
        }
    }

    pub(super) fn due(&self) -> Option<Moment> {
        match self {
            Self::Retry { due, .. } | Self::Released { due } => Some(*due),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub claimed: Claimed,
    pub ending: Ending,
    pub started: Moment,
    pub ended: Moment,
    /// The notification that tells the app of this ending. It is saved if, and only if, the ending is.
    pub callback: Option<Box<Entry>>,
}

impl Verdict {
    pub fn id(&self) -> NotificationId {
        self.claimed.notification.id
    }
}
