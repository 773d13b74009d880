//! A notification: what is said, to whom and when.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{
    Alarm, DestinationId, Extras, Invalid, Lane, Moment, NameHash, NotificationId, Overlap, Position, Priority,
    RetryDelays, Timeout, TokenAccess, ZonedWindow, check_recent,
};

/// The app of the admin key, and of an installation with no keys.
pub const DEFAULT_APP: &str = "default";
/// The owner of what an erased person owned. No caller can have it, and it keeps those rows out of the app's own groups.
pub const ERASED_OWNER: &str = "*";

/// The app that an annex such as `shop/callbacks` belongs to. Any other app is its own.
pub fn without_annex(app: &str) -> &str {
    app.split_once('/').map_or(app, |(name, _)| name)
}

/// Everything that is written when a notification is made. Sending changes none of it.
///
/// Its JSON is stored in the journal of an unfinished import, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notification {
    pub id: NotificationId,
    pub app: String,
    /// The app's own name for the user that it belongs to, or empty.
    pub owner: String,
    pub key: Option<String>,
    pub group: Option<String>,
    pub channel: String,
    /// A push subscription is kept as its JSON text.
    pub to: Option<String>,
    /// The person that it is for. Without `to`, it goes to the addresses that they have when it is sent.
    pub contact: Option<String>,
    pub title: Option<String>,
    /// Empty if it has a template, if `data` is all that it says, or if it has been erased.
    pub content: String,
    pub template: Option<String>,
    /// The label under which later requests add to its items.
    pub digest: Option<String>,
    /// The step before it in a chain.
    pub parent_id: Option<NotificationId>,
    /// The notification that was snoozed to make it.
    pub copy_of: Option<NotificationId>,
    pub extras: Extras,
    /// The text of a JSON object.
    pub data: Option<String>,
    /// The latest correction of its group that its words take into account, or zero.
    pub revision: i64,
    pub trigger_time: Moment,
    pub time_zone: String,
    /// The lifetime as text that reads back. The instant that it comes to is `expire_time`.
    pub expires_after: Option<String>,
    /// After this it is not sent.
    pub expire_time: Option<Moment>,
    pub window: Option<ZonedWindow>,
    pub max_attempts: Option<i32>,
    pub timeout: Option<Timeout>,
    pub retry_delays: Option<RetryDelays>,
    pub token_access: TokenAccess,
    pub defaulted: Defaulted,
    pub destination: DestinationId,
    pub priority: Priority,
    pub create_time: Moment,
    /// The W3C trace context of the request that made it.
    pub traceparent: Option<String>,
    /// Tells a repeated request from another with the same key.
    pub request_hash: Option<i64>,
    /// Whether it has been changed since the request that `request_hash` stands for.
    pub edited: bool,
    /// When a PUT last replaced its fields.
    pub replace_time: Option<Moment>,
    pub schedule_id: Option<Uuid>,
    pub event_id: Option<Uuid>,
    /// The time that its schedule or event planned for it, wherever it is moved to. No two rows of one schedule share it.
    pub firing_time: Option<Moment>,
    /// A firing is dropped if no consumer has seen it due by this time.
    pub misfire_time: Option<Moment>,
    /// The stored text of a window that this version cannot read. Such a notification fails instead of being sent.
    pub unreadable_window: Option<String>,
    /// Whether this version cannot read its shared text or its group's correction. It then fails too.
    pub has_unreadable_words: bool,
}

/// Which fields the caller left to their defaults. A change of `to`, or of the time, chooses those again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defaulted {
    pub channel: bool,
    pub zone: bool,
}

impl Notification {
    /// An empty notification with a new id, which is made at `now` and is due at once.
    pub fn new(now: Moment) -> Self {
        let id = NotificationId::generate();
        Self { id, create_time: now, trigger_time: now, time_zone: "UTC".into(), ..Self::default() }
    }

    /// A new notification that says the same at `time`. It is no step of a chain, and has no place in a series.
    pub fn copy_at(&self, time: Moment, now: Moment) -> Self {
        let mut copy = Self {
            id: NotificationId::generate(),
            create_time: now,
            key: None,
            request_hash: None,
            edited: false,
            replace_time: None,
            digest: None,
            parent_id: None,
            copy_of: Some(self.id),
            firing_time: None,
            misfire_time: None,
            expire_time: None,
            ..self.clone()
        };
        (copy.extras.local_time, copy.extras.postponements) = (None, 0);
        copy.move_to(time);
        if self.event_id.is_some() || self.extras.event.is_some() {
            // Like the reminder, it does not outlast its event.
            copy.expire_time = copy.expire_time.into_iter().chain(self.expire_time).min();
        }
        copy
    }

    /// The owner as answers and webhooks show it.
    pub fn named_owner(&self) -> Option<&str> {
        Some(self.owner.as_str()).filter(|owner| !owner.is_empty() && *owner != ERASED_OWNER)
    }

    /// The size of the fields that can be long.
    pub fn text_bytes(&self) -> usize {
        let optional = [&self.to, &self.title, &self.data];
        self.content.len() + self.extras.text_bytes() + optional.into_iter().flatten().map(String::len).sum::<usize>()
    }

    pub fn has_same_recipient(&self, other: &Self) -> bool {
        (&self.channel, &self.to, &self.contact) == (&other.channel, &other.to, &other.contact)
    }

    /// Whether the two agree in all that a correction of a group can set.
    pub fn has_same_words(&self, other: &Self) -> bool {
        (&self.title, &self.content, &self.template, &self.data)
            == (&other.title, &other.content, &other.template, &other.data)
    }

    /// Whether it is sent just as it is stored, with nothing to resolve, ask or render first.
    pub fn is_plain(&self) -> bool {
        self.contact.is_none()
            && self.template.is_none()
            && self.extras.check.is_none()
            && self.job().is_none()
            && self.extras.complete_within.is_none()
    }

    /// Its schedule, if that must know when it begins or ends.
    pub fn job(&self) -> Option<Uuid> {
        self.schedule_id.filter(|_| self.extras.overlap != Overlap::Allow || self.extras.has_fixed_delay)
    }

    /// Refuses a time that was long past when it was asked for, unless `expiresAfter` says what to do about that.
    pub fn check_recent(&self) -> Result<(), Invalid> {
        if self.expires_after.is_some() {
            return Ok(());
        }
        check_recent(self.trigger_time, self.create_time).map_err(|reason| Invalid::new("triggerTime", reason))
    }

    /// When to look at this notification if it may be tried from `earliest` on: once its window is open, or as soon as
    /// it has expired. Every due time is worked out here.
    pub fn due_from(&self, earliest: Moment, now: Moment) -> Moment {
        let earliest = earliest.max(now);
        let open = self.window.as_ref().map_or(earliest, |window| window.next_open(earliest));
        match self.expire_time {
            // A window that opens at the very moment of the expiry leaves no time to send.
            Some(expiry) if open > expiry || open == expiry && open > earliest => {
                (expiry + Duration::from_millis(1)).max(now)
            }
            _ => open,
        }
    }

    /// The due time of its first attempt.
    pub fn first_due(&self) -> Moment {
        self.due_from(self.trigger_time, self.create_time)
    }

    /// Its lane, if it waits for `target`: its destination, or that destination's host.
    pub fn lane(&self, target: DestinationId) -> Lane {
        let group =
            self.group.as_deref().filter(|_| self.priority.is_bulk()).map(|name| NameHash::of_group(&self.owner, name));
        let group = group.unwrap_or(NameHash::NONE);
        Lane { app: NameHash::of(&self.app), target, priority: self.priority, group }
    }

    pub fn alarm(&self, due: Moment, target: DestinationId) -> Alarm {
        Alarm { at: Position { due, id: self.id }, lane: self.lane(target) }
    }
}

/// What a list's filter compares: a mail address without its name and in small letters, and any other recipient whole.
/// It is stored, so its form must not change.
pub fn searched_recipient(to: &str) -> String {
    let address = to.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>')).unwrap_or(to);
    if address.contains('@') && !address.contains('/') { address.to_ascii_lowercase() } else { to.into() }
}
