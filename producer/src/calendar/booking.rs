//! Reads the body of an event's PUT.

use punctual_shared::{
    calendar::{Booking, reminder_time, slot},
    notification::{Entry, Invalid, Moment, Stored, short_hash},
    rules::{Period, TriggerTime, Zone, check_range},
};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::definition::refuse_own_time;
use crate::{
    draft::{Context, Draft, forgotten_recipients, hash_suffix},
    request::{Given, Object, ReadOnly},
};

const MOST_REMINDERS: usize = 100;
/// The largest whole number that JavaScript holds exactly. An epoch time in microseconds fits.
const HIGHEST_VERSION: i64 = (1 << 53) - 1;

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("status", "cancel with DELETE /api/events/{key}, or leave it out to book the event"),
    ("id", "punctual gives each event its id, and the URL has your own name for it"),
    ("createTime", "punctual sets it, so leave it out"),
    ("notifications", "they follow from reminders; cancel one with DELETE /api/notifications/{id}"),
    ("skipped", "it follows from reminders"),
]);

/// What the body of a PUT asks for.
pub struct Wanted {
    pub booking: Booking,
    /// A notification for each reminder that is before the event, even one in the past.
    pub entries: Vec<Entry>,
    /// The place of each of those in `reminders`.
    indexes: Vec<usize>,
    skipped: Vec<Skipped>,
}

/// A reminder for which there is no notification.
#[derive(Clone, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Skipped {
    /// Its place in `reminders`, from 0.
    index: usize,
    trigger_time: Moment,
    cause: SkipCause,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum SkipCause {
    Past,
    AfterEvent,
    Duplicate,
    /// It was sent or cancelled earlier.
    Ended,
}

impl Wanted {
    /// The reminders that were left out, now that the event has these `notifications`.
    pub fn skipped(mut self, notifications: &[Stored]) -> Vec<Skipped> {
        for (index, entry) in self.indexes.into_iter().zip(&self.entries) {
            if !notifications.iter().any(|row| slot(&row.entry) == slot(entry)) {
                self.skipped.push(Skipped {
                    index,
                    trigger_time: entry.notification.trigger_time,
                    cause: if entry.notification.trigger_time > entry.create_time {
                        SkipCause::Ended
                    } else {
                        SkipCause::Past
                    },
                });
            }
        }
        self.skipped.sort_by_key(|skipped| skipped.index);
        self.skipped
    }
}

pub fn read(mut body: Object<'_>, key: &str, mut context: Context) -> Result<Wanted, Invalid> {
    let is_copy = body.is_copy_of_answer();
    READ_ONLY.take(&mut body, &json!({"status": "ACTIVE"}), is_copy)?;
    let zone: Option<Zone> = body.optional("timeZone", Given::parsed)?;
    let time = body.required("time", "\"2027-06-01T10:30\"", Given::time)?;
    let version = body.optional("version", read_version)?;
    let (fields, defaults) = body.optional("defaults", |given| Ok((given.object()?, given.deserialized()?)))?.unzip();
    let fields = read_fields(&fields.unwrap_or_default()).map_err(|invalid| inside("defaults", invalid))?;
    context.zone = zone.unwrap_or_else(|| fields.zone(Some(&time), &context.zone));
    let time = time.resolve(&context.zone, context.now).map_err(|reason| Invalid::new("time", reason))?;
    let (items, reminders) = body.required("reminders", r#"[{"before": "2h"}]"#, |given| {
        Ok((given.items(MOST_REMINDERS)?, given.deserialized()?))
    })?;
    for (name, actual, place) in
        [("key", key, "the path"), ("app", &context.app, "?app="), ("owner", &context.owner, "?owner=")]
    {
        if body.optional(name, Given::name)?.is_some_and(|given| given != actual) {
            return Err(Invalid::new(name, format!("is read-only; choose it with {place} in the URL")));
        }
    }
    body.finish()?;

    let place = |index: usize| format!("reminders[{index}]");
    let all = items.into_iter().enumerate().map(|(index, item)| {
        let item = item.object().map_err(|reason| Invalid::new(place(index), reason))?;
        read_reminder(item, &fields, time, &context).map_err(|invalid| inside(&place(index), invalid))
    });
    let all: Vec<Entry> = all.collect::<Result<_, _>>()?;
    if let Some((index, invalid)) = forgotten_recipients(&all).next() {
        return Err(inside(&place(index), invalid));
    }
    let (mut entries, mut indexes, mut skipped, mut meanings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, entry) in all.into_iter().enumerate() {
        let (meaning, trigger_time) = (meaning(&entry), entry.notification.trigger_time);
        if trigger_time >= time {
            skipped.push(Skipped { index, trigger_time, cause: SkipCause::AfterEvent });
        } else if meanings.contains(&meaning) {
            // Two rules may come to the same moment, as "1d" and "1d at 18:00" do for an event at 18:00.
            skipped.push(Skipped { index, trigger_time, cause: SkipCause::Duplicate });
        } else {
            meanings.push(meaning);
            indexes.push(index);
            entries.push(entry);
        }
    }
    meanings.sort();
    let hash = short_hash(json!([time, context.zone, meanings]).to_string().as_bytes());
    let booking = Booking { version, time, zone: context.zone, defaults, reminders, hash };
    Ok(Wanted { booking, entries, indexes, skipped })
}

pub fn read_version(given: Given<'_>) -> Result<i64, String> {
    given.integer(0..=HIGHEST_VERSION)
}

fn read_reminder(mut item: Object<'_>, defaults: &Draft, time: Moment, context: &Context) -> Result<Entry, Invalid> {
    let before: Period = item.required("before", "\"2h\"", Given::parsed)?;
    let at = item.optional("at", Given::parsed)?;
    if before.is_negative() || (before.is_zero() && at.is_none()) {
        return Err(Invalid::new(
            "before",
            "must be more than zero, as nothing is sent after time; write it like \"5m\"",
        ));
    }
    let mut draft = read_fields(&item)?.or(defaults);
    let zone: &Zone = draft.time_zone.as_ref().unwrap_or(&context.zone);
    let too_long = || Invalid::new("before", format!("{before} is too long"));
    let trigger_time = reminder_time(time, before, at, zone).ok_or_else(too_long)?;
    check_range(trigger_time, context.now).map_err(|_| too_long())?;
    draft.trigger_time = Some(TriggerTime::Exact(trigger_time));
    let mut entry = draft.finish(context)?;
    // With no `expires_after`, a PATCH or a shift of the notification leaves the expiry where it is.
    entry.expires_after = None;
    entry.firing_time = Some(trigger_time);
    entry.notification.expire_time = Some(entry.notification.expire_time.map_or(time, |expiry| expiry.min(time)));
    Ok(entry)
}

fn read_fields(object: &Object<'_>) -> Result<Draft, Invalid> {
    refuse_own_time(object, "has no place in a reminder; give before, and perhaps at")?;
    match Draft::default().patched(object)? {
        Draft { key: Some(_), .. } => Err(Invalid::new("key", "has no place in a reminder; the URL names the event")),
        draft => Ok(draft),
    }
}

/// The same for two spellings of one reminder. Its hash is stored, so its parts must keep their order and form.
fn meaning(entry: &Entry) -> String {
    let it = &entry.notification;
    let data = it.data.as_ref().and_then(|text| text.parse::<Value>().ok());
    let mut meaning = json!([
        [it.trigger_time, it.expire_time, entry.max_attempts, entry.window],
        [it.channel, it.to, it.title, it.content, data, it.group],
    ]);
    meaning.sort_all_objects();
    meaning.to_string() + &hash_suffix(it.data.as_deref(), !entry.token_access.is_private())
}

fn inside(place: &str, invalid: Invalid) -> Invalid {
    Invalid::new(format!("{place}.{}", invalid.field), invalid.reason)
}
