//! What operators read in the dead-letter queue.

use serde::Serialize;

use super::{
    link::Envelope,
    topology::{DEAD_QUEUE, table, text},
};
use crate::notification::{Moment, NotificationId, Outcome};

/// How much of an unreadable message is kept.
const GARBAGE_BYTES: usize = 64 << 10;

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
    pub(super) fn envelope(&self) -> Envelope {
        let body = serde_json::to_vec_pretty(self).expect("plain data serializes");
        let headers =
            table([("cause", text(&self.last_error.code)), ("app", text(&self.app)), ("channel", text(&self.channel))]);
        Envelope { headers, ..Envelope::to(DEAD_QUEUE, body) }
    }
}

/// A message that could not be read, as it came, with fresh headers that say why.
pub(super) fn unreadable(body: &[u8], reason: &str) -> Envelope {
    let reason: String = reason.chars().take(300).collect();
    let headers = table([("cause", text("unreadable_message")), ("reason", text(&reason))]);
    Envelope { headers, ..Envelope::to(DEAD_QUEUE, body[..body.len().min(GARBAGE_BYTES)].to_vec()) }
}
