//! Reads the body of an event's PUT.

use std::str::FromStr;

use punctual_shared::domain::{
    EventFacts, Invalid, Mention, Notification, Period, Status, StoredNotification, TimeOfDay, TriggerTime, Zone,
    calendar::{Booking, reminder_time, slot},
    check_range, short_hash,
};
use serde::{Deserialize, Serialize};
use serde_json::{json, value::RawValue};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{ArrayBuilder, RefOr, Schema},
};

use super::view::{SkipCause, Skipped};
use crate::{
    input::{Object, ReadOnly, field_names, merged_schema, read, value},
    limits,
    notifications::{
        NotificationFields,
        bulk::forgotten_recipients,
        canonical::{canonical_text, pipeline_fields, with_given},
        context::Context,
    },
};

const NOT_IN_REMINDER: [&str; 4] = ["triggerTime", "delay", "key", "digest"];

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("status", "cancel with DELETE /api/events/{key}, or leave it out to book the event"),
    ("id", "punctual gives each event its id, and the URL has your own name for it"),
    ("createTime", "punctual sets it, so leave it out"),
    ("notifications", "they follow from reminders; cancel one with DELETE /api/notifications/{id}"),
    ("skipped", "it follows from reminders"),
]);

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(examples(json!({"time": "2037-06-01T10:30", "reminders": [{"before": "2h", "content": "Your visit is near."}]})))]
pub struct EventFields<'a> {
    /// In any form of `triggerTime`. No reminder is sent or retried after it.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Value)]
    time: TriggerTime,
    /// An IANA name, or an offset. The default is that of `defaults`, of `time`, of the contact or of the server.
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    time_zone: Option<Zone>,
    /// The highest stands. Required once given.
    #[serde(default, deserialize_with = "read::version")]
    version: Option<i64>,
    #[serde(borrow)]
    #[schema(schema_with = defaults_schema)]
    defaults: Option<&'a RawValue>,
    #[schema(schema_with = reminders_schema)]
    reminders: &'a RawValue,
}

#[derive(Deserialize, ToSchema)]
struct ReminderTime {
    /// How long before `time`.
    #[serde(deserialize_with = "read::required")]
    #[schema(value_type = String, examples("1d"))]
    before: Period,
    /// The time of day, on the date that `before` comes to.
    #[serde(default, deserialize_with = "read::parsed")]
    at: Option<TimeOfDay>,
}

/// What a reminder and `defaults` have beside a notification's fields.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
struct ReminderOptions {
    /// For a reminder whose time has passed when the event is booked: `skip`, the default, or `send` at once.
    #[serde(deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>)]
    if_past: Option<IfPast>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum IfPast {
    Skip,
    Send,
}

impl FromStr for IfPast {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "skip" => Ok(Self::Skip),
            "send" => Ok(Self::Send),
            _ => Err("must be skip or send".into()),
        }
    }
}

fn defaults_schema() -> RefOr<Schema> {
    merged_schema(&[ReminderOptions::schema(), NotificationFields::schema()], &NOT_IN_REMINDER)
}

fn reminders_schema() -> ArrayBuilder {
    let reminder = merged_schema(
        &[ReminderTime::schema(), ReminderOptions::schema(), NotificationFields::schema()],
        &NOT_IN_REMINDER,
    );
    ArrayBuilder::new().items(reminder).max_items(Some(limits::REMINDERS))
}

/// What the body of a PUT asks for.
pub(crate) struct Wanted {
    pub booking: Booking,
    /// A notification for each reminder that is before the event, even one in the past.
    pub reminders: Vec<Notification>,
    /// The place of each of those in the body.
    indexes: Vec<usize>,
    skipped: Vec<Skipped>,
    pub mentions: Vec<Mention>,
}

impl Wanted {
    /// The reminders that will not be sent, now that the event has these `notifications`.
    pub(super) fn skipped(&self, notifications: &[StoredNotification]) -> Vec<Skipped> {
        let mut skipped = self.skipped.clone();
        for (&index, reminder) in self.indexes.iter().zip(&self.reminders) {
            let cause = match notifications.iter().find(|stored| slot(&stored.notification) == slot(reminder)) {
                Some(stored)
                    if stored.progress.status == Status::Pending
                        && stored.next_attempt_time().is_none()
                        && stored.notification.window.is_some() =>
                {
                    SkipCause::OutsideWindow
                }
                Some(_) => continue,
                None if reminder.trigger_time > reminder.create_time => SkipCause::Ended,
                None => SkipCause::Past,
            };
            skipped.push(Skipped { index, trigger_time: reminder.trigger_time, cause });
        }
        skipped.sort_by_key(|skipped| skipped.index);
        skipped
    }
}

pub(super) fn read_booking(mut body: Object<'_>, key: &str, mut context: Context) -> Result<Wanted, Invalid> {
    let is_copy = body.is_copy_of_answer();
    READ_ONLY.take(&mut body, &Object::of_answer(&json!({"status": "ACTIVE"})), is_copy)?;
    for (name, actual, place) in
        [("key", key, "the path"), ("app", &context.app, "?app="), ("owner", &context.owner, "?owner=")]
    {
        // A number will do for a name.
        if body.has(name) && body.value(name) != actual && body.get(name).map(RawValue::get) != Some(actual) {
            return Err(Invalid::new(name, format!("is read-only; choose it with {place} in the URL")));
        }
        body.remove(name);
    }
    let fields: EventFields<'_> = body.parse()?;
    let read_defaults = |object: Object<'_>| Ok((read_message(&object, &[])?, object.read()?));
    let defaults = fields.defaults.map(|raw| Object::read_at(raw, "defaults", read_defaults)).transpose()?;
    let (defaults, options): (NotificationFields, ReminderOptions) = defaults.unwrap_or_default();
    let has_own_zone = fields.time_zone.is_some();
    context.zone = fields.time_zone.unwrap_or_else(|| defaults.zone(Some(&fields.time), &context.zone));
    let time = fields.time.resolve(&context.zone, context.now).map_err(|reason| Invalid::new("time", reason))?;

    let place = |index: usize| format!("reminders[{index}]");
    let items =
        value::items(fields.reminders, limits::REMINDERS).map_err(|reason| Invalid::new("reminders", reason))?;
    let event = EventFacts { key: key.into(), time };
    let read = |item: Object<'_>| read_reminder(&item, (&defaults, options), &event, &context);
    let all = items.into_iter().enumerate().map(|(index, item)| Object::read_at(item, &place(index), read));
    let mut all: Vec<Notification> = all.collect::<Result<_, _>>()?;
    // `at` is on the clock of the event's own zone, wherever its contact is.
    all.iter_mut().filter(|_| has_own_zone).for_each(|reminder| reminder.extras.local_time = None);
    if let Some((index, invalid)) = forgotten_recipients(&all).next() {
        return Err(invalid.inside(&place(index)));
    }
    let mentions = all.iter().flat_map(Notification::mentions).collect();
    let (mut reminders, mut indexes, mut skipped, mut meanings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, reminder) in all.into_iter().enumerate() {
        let (meaning, trigger_time) = (meaning(&reminder), reminder.trigger_time);
        if trigger_time >= time {
            skipped.push(Skipped { index, trigger_time, cause: SkipCause::AfterEvent });
        } else if meanings.contains(&meaning) {
            // Two rules may come to the same moment, as "1d" and "1d at 18:00" do for an event at 18:00.
            skipped.push(Skipped { index, trigger_time, cause: SkipCause::Duplicate });
        } else {
            meanings.push(meaning);
            indexes.push(index);
            reminders.push(reminder);
        }
    }
    meanings.sort();
    let hash = short_hash(json!([time, context.zone, meanings]).to_string().as_bytes());
    let (version, defaults) = (fields.version, fields.defaults.map(RawValue::to_owned));
    let booking = Booking { version, time, zone: context.zone, defaults, reminders: fields.reminders.to_owned(), hash };
    Ok(Wanted { booking, reminders, indexes, skipped, mentions })
}

/// The contact of the first reminder in `body`, in whose zone a local `time` is read. A wrong body has none.
pub(super) fn first_contact(body: &Object<'_>) -> Option<String> {
    let contact_in = |raw: &RawValue| Object::nested(raw).ok()?.text("contact").map(String::from);
    let first = value::items(body.get("reminders")?, limits::REMINDERS).ok()?.into_iter().next();
    first.and_then(contact_in).or_else(|| contact_in(body.get("defaults")?))
}

fn read_reminder(
    item: &Object<'_>,
    (defaults, default_options): (&NotificationFields, ReminderOptions),
    event: &EventFacts,
    context: &Context,
) -> Result<Notification, Invalid> {
    let mut fields = read_message(item, field_names::<ReminderTime>())?.or(defaults);
    let (ReminderTime { before, at }, ReminderOptions { if_past }, time) = (item.read()?, item.read()?, event.time);
    if before.is_negative() || (before.is_zero() && at.is_none()) {
        return Err(Invalid::new(
            "before",
            "must be more than zero, as nothing is sent after time; write it like \"5m\"",
        ));
    }
    let trigger_time = reminder_time(time, before, at, fields.time_zone.as_ref().unwrap_or(&context.zone));
    let trigger_time = trigger_time.and_then(|time| check_range(time, context.now).ok());
    let trigger_time = trigger_time.ok_or_else(|| Invalid::new("before", format!("{before} is too long")))?;
    fields.trigger_time = Some(TriggerTime::Exact(trigger_time));
    fields.carried.local_time = at.and_then(|_| context.zone.local(trigger_time));
    fields.carried.event = Some(event.clone());
    fields.carried.is_sent_if_past = if_past.or(default_options.if_past) == Some(IfPast::Send);
    let reminder = fields.validate(context)?;
    // With no `expires_after`, a PATCH or a shift of the notification leaves the expiry where it is.
    let expire_time = Some(reminder.expire_time.map_or(time, |expiry| expiry.min(time)));
    Ok(Notification { expires_after: None, expire_time, firing_time: Some(trigger_time), ..reminder })
}

/// Reads a notification's fields from an object that may also have the `others`.
fn read_message(object: &Object<'_>, others: &[&str]) -> Result<NotificationFields, Invalid> {
    object.refuse_unknown(&[others, field_names::<ReminderOptions>(), NotificationFields::names()])?;
    match NOT_IN_REMINDER.into_iter().find(|name| object.has(name)) {
        Some("key") => Err(Invalid::new("key", "has no place in a reminder; the URL names the event")),
        Some("digest") => Err(Invalid::new("digest", "has no place in a reminder")),
        Some(name) => Err(Invalid::new(name, "has no place in a reminder; give before, and perhaps at")),
        None => object.read(),
    }
}

/// The same for two spellings of one reminder.
fn meaning(reminder: &Notification) -> String {
    let options = json!([reminder.trigger_time, reminder.expire_time, reminder.max_attempts, reminder.window]);
    let priority = Some(reminder.priority).filter(|priority| priority.is_bulk());
    let options = with_given(options, json!([priority, reminder.timeout, reminder.retry_delays]));
    canonical_text(with_given(options, pipeline_fields(reminder)), reminder, !reminder.token_access.is_private())
}
