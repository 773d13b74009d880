//! An event as answers show it.

use punctual_shared::domain::{Moment, StoredNotification, calendar::Event};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::notifications::NotificationView;

/// It can be changed and sent back as it is.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Event)]
pub struct EventView {
    /// The `eventId` of its notifications.
    id: Uuid,
    key: String,
    status: EventStatus,
    version: Option<i64>,
    /// Null only if it was cancelled before it was booked.
    time: Option<Moment>,
    time_zone: Option<String>,
    #[schema(value_type = Option<Object>)]
    defaults: Option<Box<RawValue>>,
    #[schema(value_type = Option<Vec<Object>>)]
    reminders: Option<Box<RawValue>>,
    /// In the order of their times.
    notifications: Vec<EventNotification>,
    create_time: Moment,
    app: String,
    owner: Option<String>,
    /// After a PUT, if there are any: the reminders that will not be sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) skipped: Vec<Skipped>,
    /// After a cancel with `?owner=*`, if there are any: the other owners' events that have this key.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(no_recursion)]
    pub(super) others: Vec<EventView>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
enum EventStatus {
    Active,
    Cancelled,
}

#[derive(Serialize, ToSchema)]
struct EventNotification {
    #[serde(flatten)]
    notification: NotificationView,
    /// In a cancelled event: whether this one was never sent and never will be.
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped: Option<bool>,
}

/// A reminder that will not be sent.
#[derive(Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Skipped {
    /// Its place in `reminders`, from 0.
    pub index: usize,
    pub trigger_time: Moment,
    pub cause: SkipCause,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum SkipCause {
    Past,
    AfterEvent,
    Duplicate,
    /// It was sent or cancelled earlier.
    Ended,
    /// Its window does not open before the event begins, or before the reminder expires.
    OutsideWindow,
}

impl EventView {
    pub(super) fn new(event: Event, reminders: Vec<StoredNotification>) -> Self {
        let notifications = reminders.into_iter().map(|stored| EventNotification {
            stopped: event.cancelled.then(|| !stored.may_have_arrived()),
            notification: stored.into(),
        });
        let booking = event.booking.as_ref();
        Self {
            notifications: notifications.collect(),
            id: event.id,
            key: event.key,
            status: if event.cancelled { EventStatus::Cancelled } else { EventStatus::Active },
            version: event.version,
            time: booking.map(|booking| booking.time),
            time_zone: booking.map(|booking| booking.zone.name().into()),
            defaults: booking.and_then(|booking| booking.defaults.clone()),
            reminders: booking.map(|booking| booking.reminders.clone()),
            create_time: event.create_time,
            app: event.app,
            owner: Some(event.owner).filter(|owner| !owner.is_empty()),
            skipped: Vec::new(),
            others: Vec::new(),
        }
    }
}
