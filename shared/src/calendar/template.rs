//! What each firing of a schedule says, and to whom.

use serde::{Deserialize, Serialize};

use crate::{
    notification::{Defaulted, DestinationId, Entry, TokenAccess},
    rules::Period,
};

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

impl From<Entry> for Template {
    fn from(entry: Entry) -> Self {
        let notification = entry.notification;
        Self {
            channel: notification.channel,
            to: notification.to,
            destination: entry.lane.destination,
            title: notification.title,
            content: notification.content,
            data: notification.data,
            group: notification.group,
            expires_after: entry.expires_after.and_then(|text| text.parse().ok()),
            max_attempts: entry.max_attempts,
            token_access: entry.token_access,
            defaulted: entry.defaulted,
        }
    }
}
