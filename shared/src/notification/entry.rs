//! A notification as the store keeps it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Alarm, DestinationId, Failure, Invalid, Lane, Moment, Notification, Position, Status, TokenAccess};
use crate::rules::{ZonedWindow, check_recent};

/// Everything that is written when a notification is made.
#[derive(Clone, Debug)]
pub struct Entry {
    pub notification: Notification,
    pub lane: Lane,
    pub create_time: Moment,
    pub token_access: TokenAccess,
    pub defaulted: Defaulted,
    pub time_zone: String,
    /// As text that reads back. The instant that it comes to is `notification.expire_time`.
    pub expires_after: Option<String>,
    pub window: Option<ZonedWindow>,
    pub max_attempts: Option<i32>,
    /// Tells a repeated request from another with the same key.
    pub request_hash: Option<i64>,
    pub schedule_id: Option<Uuid>,
    /// The time that its schedule or event planned for it, wherever it is moved to. No two rows of one schedule share it.
    pub firing_time: Option<Moment>,
    /// A firing is dropped if no consumer has seen it due by this time.
    pub misfire_time: Option<Moment>,
    pub event_id: Option<Uuid>,
}

/// Which fields the caller left to their defaults. A change of `to`, or of the time, chooses those again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defaulted {
    pub channel: bool,
    pub zone: bool,
}

impl Entry {
    /// An entry in UTC with no options.
    pub fn plain(notification: Notification, destination: DestinationId, create_time: Moment) -> Self {
        Self {
            notification,
            lane: Lane { destination, bulk: false },
            create_time,
            token_access: TokenAccess::Private,
            defaulted: Defaulted::default(),
            time_zone: "UTC".into(),
            expires_after: None,
            window: None,
            max_attempts: None,
            request_hash: None,
            schedule_id: None,
            firing_time: None,
            misfire_time: None,
            event_id: None,
        }
    }

    /// Whether it cannot be the repeat of a stored one: it has no key, and is no firing.
    pub(crate) fn is_always_new(&self) -> bool {
        self.notification.key.is_none() && self.schedule_id.is_none()
    }

    /// Refuses a time that was long past when it was asked for, unless `expiresAfter` says what to do about that.
    pub fn check_recent(&self) -> Result<(), Invalid> {
        match self.expires_after {
            Some(_) => Ok(()),
            None => check_recent(self.notification.trigger_time, self.create_time)
                .map_err(|reason| Invalid::new("triggerTime", reason)),
        }
    }

    /// The alarm for its first attempt. A time that had passed when it was made means at once.
    pub fn alarm(&self) -> Alarm {
        self.alarm_from(self.notification.trigger_time.max(self.create_time))
    }

    /// The alarm for an attempt no sooner than `earliest`.
    pub fn alarm_from(&self, earliest: Moment) -> Alarm {
        let due = due_from(earliest, self.window.as_ref(), self.notification.expire_time, self.create_time);
        Alarm { at: Position { due, id: self.notification.id }, lane: self.lane }
    }
}

/// When to look at a row that may be tried from `earliest`: once its window is open, or as soon as it has expired.
pub fn due_from(earliest: Moment, window: Option<&ZonedWindow>, expire_time: Option<Moment>, now: Moment) -> Moment {
    let open = window.map_or(earliest, |window| window.next_open(earliest));
    expire_time.map_or(open, |expiry| open.min((expiry + Duration::from_millis(1)).max(now)))
}

/// How far a notification has come.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub status: Status,
    /// `None` once it is finished.
    pub due: Option<Moment>,
    pub attempts: i32,
    pub finish_time: Option<Moment>,
    /// Whether some attempt's outcome is unknown.
    pub maybe_sent: bool,
    pub last_error: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Stored {
    pub entry: Entry,
    pub progress: Progress,
}

impl Stored {
    /// Whether it was to be tried only once, and that attempt may have arrived. Only a retry of this one notification,
    /// and not a replay of many, may then risk a second copy.
    pub fn may_have_had_its_only_send(&self) -> bool {
        self.entry.max_attempts == Some(1) && self.progress.maybe_sent
    }

    /// What the store holds once `entry` is inserted.
    pub fn new(entry: Entry) -> Self {
        let due = Some(entry.alarm().at.due);
        let progress = Progress {
            status: Status::Pending,
            due,
            attempts: 0,
            finish_time: None,
            maybe_sent: false,
            last_error: None,
        };
        Self { entry, progress }
    }
}
