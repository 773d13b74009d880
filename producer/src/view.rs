//! A notification as the API shows it.

use punctual_shared::{
    notification::{Failure, Moment, NotificationId, Status, Stored},
    rules::Window,
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::access::Caller;

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Notification)]
pub struct View {
    id: NotificationId,
    status: Status,
    content: String,
    trigger_time: Moment,
    time_zone: String,
    #[serde(flatten)]
    #[schema(inline)]
    particulars: Particulars,
    create_time: Moment,
    /// While it is PENDING: when it will really be tried, after retries and its window.
    next_attempt_time: Option<Moment>,
    sent_time: Option<Moment>,
    /// When it became SENT, FAILED, CANCELLED or EXPIRED.
    finish_time: Option<Moment>,
    attempts: i32,
    last_error: Option<Failure>,
    app: String,
    owner: Option<String>,
    schedule_id: Option<Uuid>,
    event_id: Option<Uuid>,
}

// What a schedule shows just as a notification does.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Particulars {
    pub channel: String,
    /// Text, or the object of a push subscription. Null for a browser token.
    #[schema(value_type = Value)]
    pub to: Option<Box<RawValue>>,
    pub title: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub data: Option<Box<RawValue>>,
    pub key: Option<String>,
    pub group: Option<String>,
    pub expires_after: Option<String>,
    pub max_attempts: Option<i32>,
    pub window: Option<Window>,
    /// Whether its owner's browser tokens can reach it.
    pub shared: bool,
}

impl View {
    /// A browser token is shown neither the recipient, which may hold a password, nor what the receiver answered.
    pub fn for_caller(mut row: Stored, caller: &Caller) -> Self {
        if caller.is_browser() {
            row.entry.notification.to = None;
            row.progress.last_error.iter_mut().for_each(hide_message);
        }
        row.into()
    }
}

/// For a browser token, since a failure's message can quote the recipient and the receiver's answer.
pub fn hide_message(failure: &mut Failure) {
    failure.message = format!("the attempt failed with {}", failure.code);
}

impl From<Stored> for View {
    fn from(Stored { entry, progress }: Stored) -> Self {
        let notification = entry.notification;
        let will_be_tried =
            |due: &Moment| progress.status == Status::Pending && notification.expire_time.is_none_or(|end| *due <= end);
        Self {
            next_attempt_time: progress.due.filter(will_be_tried),
            id: notification.id,
            status: progress.status,
            content: notification.content,
            trigger_time: notification.trigger_time,
            time_zone: entry.time_zone,
            particulars: Particulars {
                channel: notification.channel,
                to: notification.to.as_deref().and_then(raw_recipient),
                title: notification.title,
                data: notification.data.as_deref().and_then(raw_object),
                key: notification.key,
                group: notification.group,
                expires_after: entry.expires_after,
                max_attempts: entry.max_attempts,
                window: entry.window.map(|zoned| zoned.window),
                shared: !entry.token_access.is_private(),
            },
            create_time: entry.create_time,
            sent_time: progress.finish_time.filter(|_| progress.status == Status::Sent),
            finish_time: progress.finish_time,
            attempts: progress.attempts,
            last_error: progress.last_error,
            app: notification.app,
            owner: Some(notification.owner).filter(|owner| !owner.is_empty()),
            schedule_id: entry.schedule_id,
            event_id: entry.event_id,
        }
    }
}

/// A push subscription goes out as the object that it is, and any other recipient as text.
pub fn raw_recipient(to: &str) -> Option<Box<RawValue>> {
    raw_object(to).or_else(|| to_raw_value(to).ok())
}

pub fn raw_object(text: &str) -> Option<Box<RawValue>> {
    text.starts_with('{').then(|| RawValue::from_string(text.to_owned()).ok())?
}
