//! What a caller asked for.

use super::{Moment, NotificationId};

/// The app of the admin key, and of an installation with no keys.
pub const DEFAULT_APP: &str = "default";

/// What is said, to whom and when: all that a channel needs. Sending never rewrites it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
    pub title: Option<String>,
    pub content: String,
    /// The text of a JSON object.
    pub data: Option<String>,
    pub trigger_time: Moment,
    /// After this it is not sent.
    pub expire_time: Option<Moment>,
    /// The W3C trace context of the request that made it.
    pub traceparent: Option<String>,
}

impl Notification {
    /// The owner as answers and webhooks show it.
    pub fn named_owner(&self) -> Option<&str> {
        Some(self.owner.as_str()).filter(|owner| !owner.is_empty())
    }

    /// The size of the fields that can be long.
    pub fn text_bytes(&self) -> usize {
        let optional = [&self.to, &self.title, &self.data];
        self.content.len() + optional.into_iter().flatten().map(String::len).sum::<usize>()
    }
}
