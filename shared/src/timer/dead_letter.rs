//! What operators read in the dead-letter queue.

use serde::Serialize;

use super::broker::DeadMessage;
use crate::domain::{Moment, NotificationId, Outcome};

/// How much of an unreadable message is kept.
const MAX_UNREADABLE_BYTES: usize = 64 << 10;

/// Tells of one failure, and replays it when it is moved to the due queue.
///
/// The broker keeps a letter for longer than `retention`, and shows it to whoever may open its UI. So a letter holds no
/// text, address or answer: the notification has those.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DeadLetter {
    pub id: NotificationId,
    pub app: String,
    pub channel: String,
    /// Of a recipient that is a URL or a push subscription.
    pub host: Option<String>,
    pub attempts: i32,
    pub last_error: LastError,
    pub create_time: Moment,
    pub trigger_time: Moment,
    pub fail_time: Moment,
}

#[derive(Debug, Serialize)]
pub struct LastError {
    pub code: String,
    pub outcome: Outcome,
}

impl DeadLetter {
    pub(super) fn message(&self) -> DeadMessage {
        let mut headers =
            vec![("cause", self.last_error.code.clone()), ("app", self.app.clone()), ("channel", self.channel.clone())];
        headers.extend(self.host.clone().map(|host| ("host", host)));
        DeadMessage { headers, body: serde_json::to_vec_pretty(self).expect("plain data serializes") }
    }
}

/// A message that could not be read, as it came, with headers that say why.
pub(super) fn unreadable(body: &[u8], reason: &str) -> DeadMessage {
    let headers = vec![("cause", "unreadable_message".into()), ("reason", reason.chars().take(300).collect())];
    DeadMessage { headers, body: body[..body.len().min(MAX_UNREADABLE_BYTES)].to_vec() }
}
