//! One attempt at a notification, from its claim to its result.

use serde::{Deserialize, Serialize};

use super::{
    Addresses, CancelReason, DestinationId, Failure, Lane, Moment, NameHash, Notification, NotificationId, Outcome,
    Position, Status,
};

/// A notification that is SENDING. `attempt` and `lease_until` together are the fencing token of whoever claimed it.
#[derive(Clone, Debug, Default)]
pub struct ClaimedNotification {
    /// Boxed, since a claim moves through half a dozen queues.
    pub notification: Box<Notification>,
    /// A consumer that gives the row back may first change its target or its group, which moves it to another lane.
    pub lane: Lane,
    /// Whether its destination was paused or down at the claim, although its lane was not.
    pub is_destination_paused: bool,
    /// Set if its group is paused or has a rate, and it was claimed from a lane that does not heed that. It must be given
    /// back into the lane of this group.
    pub required_lane_group: Option<NameHash>,
    pub due: Moment,
    pub attempt: i32,
    /// The count of attempts when it was last retried or replaced.
    pub attempt_base: i32,
    pub lease_until: Moment,
    /// Changes whenever an app does, so a consumer's copy of the apps is never staler than its claim.
    pub apps_version: i64,
    /// The JSON of its contact as the claim found it, if there is one.
    pub contact_profile: Option<String>,
}

impl ClaimedNotification {
    pub fn position(&self) -> Position {
        Position { due: self.due, id: self.notification.id }
    }

    /// The destination whose caps and limits it is sent under.
    pub fn destination(&self) -> DestinationId {
        if self.lane.target.is_host() { self.notification.destination } else { self.lane.target }
    }

    /// A row that has expired is only ended, one outside its window only put off, and one outside its group's lane only
    /// moved. None of those counts against a limit.
    pub fn uses_limits(&self, now: Moment) -> bool {
        self.required_lane_group.is_none() && self.instead_of_sending(now).is_none()
    }

    /// What becomes of it in place of a send, if it must not be sent at `now`.
    pub fn instead_of_sending(&self, now: Moment) -> Option<AttemptOutcome> {
        let notification = &self.notification;
        if notification.expire_time.into_iter().chain(notification.misfire_time).any(|end| now > end) {
            return Some(AttemptOutcome::Expired);
        } else if let Some(window) = &notification.unreadable_window {
            let cause = format!("this version of punctual cannot read its stored window, {window}");
            return Some(AttemptOutcome::Failed { failure: Failure::new("unreadable_row", cause, Outcome::Refused) });
        } else if notification.extras.unreadable.is_some() || notification.has_unreadable_words {
            let cause = "this version of punctual cannot read some of its stored fields";
            return Some(AttemptOutcome::Failed { failure: Failure::new("unreadable_row", cause, Outcome::Refused) });
        }
        // Its time is still ahead only if its contact has just turned out to be in another zone.
        let due = notification.due_from(notification.extras.local_time.map_or(now, |_| notification.trigger_time), now);
        (due > now).then_some(AttemptOutcome::Released { due })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AttemptOutcome {
    Sent,
    /// The receiver has answered 202, and has until then to report.
    Accepted {
        until: Moment,
    },
    /// It may succeed later.
    Retry {
        failure: Failure,
        due: Moment,
    },
    /// The provider refuses the sender. The attempt is on record, and does not count against the allowance.
    Deferred {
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
    /// Its check wants to be asked again. The attempt is given back.
    Postponed {
        due: Moment,
    },
    /// Nothing was sent, and nothing will be.
    Expired,
    /// It is not to be sent, for a reason that showed at its time.
    Cancelled {
        reason: CancelReason,
    },
}

impl AttemptOutcome {
    pub fn status(&self) -> Status {
        match self {
            Self::Sent => Status::Sent,
            Self::Accepted { .. } => Status::Sending,
            Self::Retry { .. } | Self::Deferred { .. } | Self::Released { .. } | Self::Postponed { .. } => {
                Status::Pending
            }
            Self::Cancelled { .. } => Status::Cancelled,
            Self::Failed { .. } => Status::Failed,
            Self::Expired => Status::Expired,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Retry { failure, .. } | Self::Deferred { failure, .. } | Self::Failed { failure } => Some(failure),
            _ => None,
        }
    }

    pub fn cancel_reason(&self) -> Option<CancelReason> {
        if let Self::Cancelled { reason } = self { Some(*reason) } else { None }
    }

    pub fn due(&self) -> Option<Moment> {
        match self {
            Self::Retry { due, .. } | Self::Deferred { due, .. } | Self::Released { due } | Self::Postponed { due } => {
                Some(*due)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct AttemptResult {
    pub claimed: ClaimedNotification,
    pub outcome: AttemptOutcome,
    pub started: Moment,
    pub ended: Moment,
    /// Where its app wants to hear that it has ended, if it has and the app does.
    pub callback_url: Option<String>,
    /// Present if it was sent, and an address or the title was settled only then, or its provider gave it an id.
    pub sent_as: Option<Box<SentAs>>,
    pub is_counted_against_cap: bool,
}

/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentAs {
    /// The contact's addresses that took it.
    pub to: Option<Addresses>,
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_id: Option<String>,
}

impl AttemptResult {
    /// The result of an attempt that ends as soon as it begins.
    pub fn new(claimed: ClaimedNotification, outcome: AttemptOutcome, now: Moment) -> Self {
        Self {
            claimed,
            outcome,
            started: now,
            ended: now,
            callback_url: None,
            sent_as: None,
            is_counted_against_cap: false,
        }
    }

    pub fn id(&self) -> NotificationId {
        self.claimed.notification.id
    }

    /// In milliseconds, cut to three significant digits so that a group of any size has few different values.
    pub fn lateness(&self) -> i64 {
        let exact = (self.started.0 - self.claimed.due.0).max(0);
        exact - exact % 10_i64.pow(exact.checked_ilog10().unwrap_or(0).saturating_sub(2))
    }
}
