//! What each firing of a schedule says, and to whom.

use serde::{Deserialize, Serialize};

use crate::domain::{
    Defaulted, DestinationId, Extras, Moment, Notification, Period, Priority, RetryDelays, Timeout, TokenAccess,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Template {
    pub channel: String,
    pub to: Option<String>,
    pub contact: Option<String>,
    pub template: Option<String>,
    #[serde(default)]
    pub extras: Extras,
    pub destination: DestinationId,
    pub title: Option<String>,
    pub content: String,
    pub data: Option<String>,
    pub group: Option<String>,
    pub expires_after: Option<Period>,
    pub max_attempts: Option<i32>,
    pub timeout: Option<Timeout>,
    pub retry_delays: Option<RetryDelays>,
    /// Without one, a firing is bulk only if many share its moment.
    pub priority: Option<Priority>,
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
            contact: notification.contact,
            template: notification.template,
            extras: notification.extras,
            destination: notification.destination,
            title: notification.title,
            content: notification.content,
            data: notification.data,
            group: notification.group,
            expires_after: notification.expires_after.and_then(|text| text.parse().ok()),
            max_attempts: notification.max_attempts,
            timeout: notification.timeout,
            retry_delays: notification.retry_delays,
            priority: None,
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
            contact: self.contact.clone(),
            template: self.template.clone(),
            extras: self.extras.clone(),
            destination: self.destination,
            priority: self.priority.unwrap_or_default(),
            title: self.title.clone(),
            content: self.content.clone(),
            data: self.data.clone(),
            group: self.group.clone(),
            expires_after: self.expires_after.map(|period| period.to_string()),
            max_attempts: self.max_attempts,
            timeout: self.timeout,
            retry_delays: self.retry_delays.clone(),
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
    carry!(channel, to, contact, destination, defaulted.channel);
    carry!(extras.options);
    carry!(title);
    carry!(content, template);
    carry!(extras.category);
    carry!(extras.locale);
    carry!(extras.check);
    carry!(extras.then);
    carry!(extras.complete_within);
    carry!(extras.overlap);
    carry!(extras.has_fixed_delay);
    carry!(data);
    carry!(group);
    carry!(expires_after, expire_time);
    carry!(time_zone, window, defaulted.zone, extras.has_contacts_window);
    carry!(max_attempts);
    carry!(timeout);
    carry!(retry_delays);
    carry!(priority);
    carry!(token_access);
    firing
}
