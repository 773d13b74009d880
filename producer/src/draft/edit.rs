//! Applies a PATCH to the fields of a stored notification, or of a schedule's firings.

use punctual_shared::{
    notification::{Entry, Invalid},
    rules::TriggerTime,
};

use super::Draft;
use crate::request::Object;

impl Draft {
    /// The fields that would make `entry` again.
    pub fn of(entry: &Entry) -> Self {
        let notification = entry.notification.clone();
        Self {
            content: Some(notification.content),
            trigger_time: Some(TriggerTime::Exact(notification.trigger_time)),
            time_zone: entry.time_zone.parse().ok(),
            channel: Some(notification.channel),
            to: notification.to,
            title: notification.title,
            data: notification.data,
            key: notification.key,
            group: notification.group,
            expires_after: entry.expires_after.as_ref().and_then(|text| text.parse().ok()),
            max_attempts: entry.max_attempts,
            window: entry.window.as_ref().map(|zoned| zoned.window.clone()),
            shared: Some(!entry.token_access.is_private()),
            ..Self::default()
        }
    }

    /// The fields of `old` with those of `patch` on top. The patch has no read-only fields left.
    ///
    /// A channel or a zone that was a default stays one, and so follows a new `to` or a new time. `is_copy` says that
    /// the patch is an answer sent back, which repeats those two without choosing them.
    pub fn edit(old: &Entry, patch: &Object<'_>, is_copy: bool) -> Result<Self, Invalid> {
        let before = Self::of(old);
        let mut draft = before.clone().patched(patch)?;
        let leaves_alone = |name: &str, is_same: bool| patch.get(name).is_none() || is_copy && is_same;
        // To drop the recipient must not turn it into a line in the log.
        let loses_recipient = before.to.is_some() && draft.to.is_none();
        if old.defaulted.channel && leaves_alone("channel", draft.channel == before.channel) && !loses_recipient {
            draft.channel = None;
        }
        if old.defaulted.zone && leaves_alone("timeZone", draft.time_zone == before.time_zone) {
            draft.fallback_zone = draft.time_zone.take();
        }
        Ok(draft)
    }

    /// The name of a field that differs from `other`, apart from the time, its zone and the recipient.
    pub fn changed_wording(&self, other: &Self) -> Option<&'static str> {
        let parsed = |data: &Option<String>| data.as_ref().map(|text| text.parse::<serde_json::Value>().ok());
        let changes = [
            ("content", self.content != other.content),
            ("title", self.title != other.title),
            ("data", parsed(&self.data) != parsed(&other.data)),
            ("group", self.group != other.group),
            ("expiresAfter", self.expires_after != other.expires_after),
            ("maxAttempts", self.max_attempts != other.max_attempts),
            ("window", self.window != other.window),
        ];
        changes.into_iter().find(|(_, is_changed)| *is_changed).map(|(name, _)| name)
    }
}
