//! What a list asks for.

use uuid::Uuid;

use crate::domain::{DestinationId, Moment, NotificationId, Status};

/// A place in the list's order. It stays good whatever is added, moved or pruned around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub trigger_time: Moment,
    pub id: NotificationId,
}

/// Whatever is left at its default matches every row.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub app: Option<String>,
    /// Empty keeps those that have no owner.
    pub owner: Option<String>,
    /// Leaves out what browser tokens may not see.
    pub for_token: bool,
    pub id: Option<NotificationId>,
    pub key: Option<String>,
    pub statuses: Vec<Status>,
    pub channel: Option<String>,
    pub group: Option<String>,
    pub to: Option<String>,
    /// What the recipient begins with. Its last character must be ASCII.
    pub to_prefix: Option<String>,
    pub destination: Option<DestinationId>,
    pub contact: Option<String>,
    /// The code of the last failed attempt.
    pub cause: Option<String>,
    pub schedule_id: Option<Uuid>,
    /// At this time or later.
    pub after: Option<Moment>,
    pub before: Option<Moment>,
    pub descending: bool,
    /// Where the page before this one ended.
    pub cursor: Option<Cursor>,
}
