//! Shows what a sandbox has sent.

use punctual_channels::CapturedSend;
use punctual_shared::domain::{JsonText, Moment, NotificationId};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{caller::Caller, service::Service};

#[derive(Serialize, ToSchema)]
pub struct SentList {
    /// Oldest first.
    items: Vec<SentMessage>,
    /// How many older ones are left out, as only the latest 10,000 are kept.
    dropped: usize,
}

/// A send as its channel got it: rendered, and with its contact's address.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SentMessage {
    /// The notification's. One that goes to several addresses is listed once for each.
    id: NotificationId,
    sent_time: Moment,
    trigger_time: Moment,
    attempt: i32,
    /// True for a webhook that was really made.
    delivered: bool,
    channel: String,
    to: Option<String>,
    contact: Option<String>,
    key: Option<String>,
    group: Option<String>,
    schedule_id: Option<Uuid>,
    title: Option<String>,
    content: String,
    html: Option<String>,
    unsubscribe_url: Option<String>,
    #[schema(value_type = Option<Object>)]
    data: Option<JsonText>,
    /// Those of a digest.
    #[schema(value_type = Vec<Object>)]
    items: Vec<JsonText>,
    #[schema(value_type = Option<Object>)]
    options: Option<JsonText>,
}

impl From<&CapturedSend> for SentMessage {
    fn from(send: &CapturedSend) -> Self {
        let notification = send.notification.clone();
        Self {
            id: notification.id,
            sent_time: send.time,
            trigger_time: notification.trigger_time,
            attempt: send.attempt,
            delivered: send.is_delivered,
            channel: notification.channel,
            to: notification.to,
            contact: notification.contact,
            key: notification.key,
            group: notification.group,
            schedule_id: notification.schedule_id,
            title: notification.title,
            content: notification.content,
            html: send.html.clone(),
            unsubscribe_url: send.unsubscribe_url.clone(),
            data: notification.data.and_then(JsonText::new),
            items: notification.extras.items,
            options: notification.extras.options,
        }
    }
}

impl Service {
    pub fn captured_sends(&self, caller: &Caller) -> SentList {
        let sends = self.channels.sandbox.as_ref().map(|sandbox| sandbox.sends_of(&caller.app)).unwrap_or_default();
        SentList { items: sends.latest.iter().map(|send| send.as_ref().into()).collect(), dropped: sends.dropped }
    }

    pub fn forget_captured_sends(&self, caller: &Caller) {
        if let Some(sandbox) = &self.channels.sandbox {
            sandbox.forget_sends_of(&caller.app);
        }
    }
}
