//! A notification as answers show it.

use punctual_shared::domain::{
    Addresses, CancelReason, Extras, Failure, JsonText, Locale, Moment, Notification, NotificationId, Period, Priority,
    RetryDelays, SentAs, Status, Step, StoredNotification, Timeout, WaitingFor, Window,
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{caller::Caller, endings::PUNCTUAL};

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Notification)]
pub struct NotificationView {
    pub id: NotificationId,
    status: Status,
    trigger_time: Moment,
    #[serde(flatten)]
    #[schema(inline)]
    message: MessageView,
    #[schema(inline)]
    priority: Priority,
    create_time: Moment,
    /// While it is PENDING: when it will really be tried, after retries and its window. Null if it will expire first.
    next_attempt_time: Option<Moment>,
    /// While it is PENDING or its receiver is still to report: what it waits for, if that is known.
    waiting_for: Option<WaitingFor>,
    /// The instant that `expiresAfter` stands for.
    expire_time: Option<Moment>,
    sent_time: Option<Moment>,
    /// When it became SENT, FAILED, CANCELLED or EXPIRED.
    finish_time: Option<Moment>,
    attempts: i32,
    last_error: Option<Failure>,
    /// Why it is CANCELLED.
    reason: Option<CancelReason>,
    /// While it is CANCELLED: the key, token or link that asked for it, with any `Actor` header, or `punctual`.
    cancelled_by: Option<String>,
    /// Likewise for its last change.
    changed_by: Option<String>,
    /// The contact's address that took it, or a list if several did.
    #[schema(inline)]
    sent_to: Option<Addresses>,
    /// The title that its template or its check gave it.
    sent_title: Option<String>,
    /// The provider's own name for the message, if it gave one.
    provider_id: Option<String>,
    ack_time: Option<Moment>,
    /// The step before it in a chain.
    parent_id: Option<NotificationId>,
    digest: Option<String>,
    /// The `data` of each request that its digest has gathered.
    #[schema(value_type = Option<Vec<Object>>)]
    items: Option<Vec<JsonText>>,
    schedule_id: Option<Uuid>,
    event_id: Option<Uuid>,
}

// What a schedule shows just as a notification does.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MessageView {
    /// Null with a template, if `data` is all that it says, and once it has been erased.
    content: Option<String>,
    template: Option<String>,
    contact: Option<String>,
    category: Option<String>,
    #[schema(value_type = Option<String>)]
    locale: Option<Locale>,
    /// Null for a browser token, as is `then`.
    check: Option<String>,
    #[schema(value_type = Option<Vec<Object>>)]
    then: Option<Vec<Step>>,
    time_zone: String,
    channel: String,
    /// Text, or the object of a push subscription. Null for a browser token.
    #[schema(value_type = Value)]
    to: Option<Box<RawValue>>,
    title: Option<String>,
    #[schema(value_type = Option<Object>)]
    data: Option<Box<RawValue>>,
    /// Null for a browser token.
    #[schema(value_type = Option<Object>)]
    options: Option<JsonText>,
    key: Option<String>,
    group: Option<String>,
    expires_after: Option<String>,
    max_attempts: Option<i32>,
    #[schema(value_type = Option<Vec<String>>)]
    retry_delays: Option<RetryDelays>,
    #[schema(value_type = Option<String>)]
    timeout: Option<Timeout>,
    #[schema(value_type = Option<String>)]
    complete_within: Option<Period>,
    window: Option<Window>,
    /// Whether its owner's browser tokens can reach it.
    shared: bool,
    app: String,
    owner: Option<String>,
}

impl NotificationView {
    /// A browser token is shown neither the recipient, which may hold a password, nor what the receiver answered, nor who
    /// has changed it. Of one that its contact has only received, it is shown no more than how it stands.
    pub(crate) fn for_caller(mut stored: StoredNotification, caller: &Caller) -> Self {
        if caller.token.is_none() {
            return stored.into();
        }
        let StoredNotification { notification, progress } = &mut stored;
        if !caller.reaches(notification) {
            let Notification { id, app, contact, channel, trigger_time, create_time, .. } = notification.clone();
            let blank = Notification { time_zone: notification.time_zone.clone(), ..Notification::new(create_time) };
            *notification = Notification { id, app, contact, channel, trigger_time, ..blank };
        }
        (notification.to, notification.extras.check, notification.extras.then) = (None, None, Vec::new());
        notification.extras.options = None;
        progress.last_error.iter_mut().for_each(hide_message);
        Self { cancelled_by: None, changed_by: None, sent_to: None, provider_id: None, ..stored.into() }
    }
}

/// For a browser token, since a failure's message can quote the recipient and the receiver's answer.
pub(super) fn hide_message(failure: &mut Failure) {
    failure.message = format!("the attempt failed with {}", failure.code);
}

impl From<StoredNotification> for NotificationView {
    fn from(stored: StoredNotification) -> Self {
        let (next_attempt_time, waiting_for) = (stored.next_attempt_time(), stored.waiting_for());
        let StoredNotification { mut notification, progress } = stored;
        let reason = (progress.status == Status::Cancelled).then(|| progress.cancel_reason.unwrap_or_default());
        let by_punctual = || reason.filter(|reason| reason.is_found_at_sending()).map(|_| PUNCTUAL.into());
        let SentAs { to: sent_to, title: sent_title, provider_id } = progress.sent_as.unwrap_or_default();
        Self {
            reason,
            cancelled_by: reason.and(progress.cancelled_by).or_else(by_punctual),
            changed_by: progress.changed_by,
            sent_to,
            sent_title,
            provider_id,
            ack_time: progress.ack_time,
            parent_id: notification.parent_id,
            digest: notification.digest.take(),
            items: Some(std::mem::take(&mut notification.extras.items)).filter(|items| !items.is_empty()),
            id: notification.id,
            status: progress.status,
            trigger_time: notification.trigger_time,
            create_time: notification.create_time,
            priority: notification.priority,
            next_attempt_time,
            waiting_for,
            expire_time: notification.expire_time,
            sent_time: progress.finish_time.filter(|_| progress.status == Status::Sent),
            finish_time: progress.finish_time,
            attempts: progress.attempts,
            last_error: progress.last_error,
            schedule_id: notification.schedule_id,
            event_id: notification.event_id,
            message: notification.into(),
        }
    }
}

impl From<Notification> for MessageView {
    fn from(notification: Notification) -> Self {
        let object = |text: &str| text.starts_with('{').then(|| RawValue::from_string(text.to_owned()).ok())?;
        let owner = notification.named_owner().map(String::from);
        let Extras { category, locale, check, then, complete_within, options, .. } = notification.extras;
        Self {
            owner,
            content: Some(notification.content).filter(|content| !content.is_empty()),
            template: notification.template,
            contact: notification.contact,
            category,
            locale,
            check,
            complete_within,
            options,
            then: Some(then).filter(|steps| !steps.is_empty()),
            time_zone: notification.time_zone,
            channel: notification.channel,
            to: notification.to.and_then(|to| object(&to).or_else(|| to_raw_value(&to).ok())),
            title: notification.title,
            data: notification.data.as_deref().and_then(object),
            key: notification.key,
            group: notification.group,
            expires_after: notification.expires_after,
            max_attempts: notification.max_attempts,
            retry_delays: notification.retry_delays,
            timeout: notification.timeout,
            window: notification.window.map(|zoned| zoned.window),
            shared: !notification.token_access.is_private(),
            app: notification.app,
        }
    }
}
