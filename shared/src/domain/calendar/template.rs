//! What each firing of a schedule says, and to whom.

use serde::{Deserialize, Serialize};

use crate::domain::{Defaulted, DestinationId, Lane, Moment, Notification, Period, Priority, TokenAccess};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    pub channel: String,
    pub to: Option<String>,
    pub destination: DestinationId,
    pub title: Option<String>,
    pub content: String,
    pub data: Option<String>,
    pub group: Option<String>,
    pub expires_after: Option<Period>,
    pub max_attempts: Option<i32>,
    #[serde(default)]
    pub token_access: TokenAccess,
    #[serde(default)]
    pub defaulted: Defaulted,
}

impl From<Notification> for Template {
    fn from(notification: Notification) -> Self {
        Self {
            channel: notification.channel,
            to: notification.to,
            destination: notification.lane.destination,
            title: notification.title,
            content: notification.content,
            data: notification.data,
            group: notification.group,
            expires_after: notification.expires_after.and_then(|text| text.parse().ok()),
            max_attempts: notification.max_attempts,
            token_access: notification.token_access,
            defaulted: notification.defaulted,
        }
    }
}

impl Template {
    /// A new notification with these fields.
    pub(super) fn notification(&self, now: Moment) -> Notification {
        Notification {
            channel: self.channel.clone(),
            to: self.to.clone(),
            lane: Lane { destination: self.destination, priority: Priority::Single },
            title: self.title.clone(),
            content: self.content.clone(),
            data: self.data.clone(),
            group: self.group.clone(),
            expires_after: self.expires_after.map(|period| period.to_string()),
            max_attempts: self.max_attempts,
            token_access: self.token_access,
            defaulted: self.defaulted,
            ..Notification::new(now)
        }
    }
}

/// `firing` with each of a schedule's fields that differs between `old` and `new`.
pub(super) fn carry_edit(old: &Notification, new: &Notification, mut firing: Notification) -> Notification {
    // The fields on one line belong together, and are all taken if any of them was edited.
    macro_rules! carry {
        ($($($field:ident).+),+) => {
            if $(old.$($field).+ != new.$($field).+)||+ {
                $(firing.$($field).+.clone_from(&new.$($field).+);)+
            }
        };
    }
    carry!(channel, to, lane.destination, defaulted.channel);
    carry!(title);
    carry!(content);
    carry!(data);
    carry!(group);
    carry!(expires_after, expire_time);
    carry!(time_zone, window);
    carry!(max_attempts);
    carry!(token_access);
    firing
}
