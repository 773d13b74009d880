//! Reads the body of an event's PUT.

use punctual_shared::{
    calendar::{Booking, reminder_time},
    notification::{Entry, Invalid, Moment, short_hash},
    rules::{Period, TriggerTime, Zone, check_range},
};
use serde_json::{Value, json};

use super::definition::refuse_own_time;
use crate::{
    draft::{Context, Draft},
    request::{Given, Object},
};

const MOST_REMINDERS: usize = 100;
/// The largest whole number that JavaScript holds exactly. An epoch time in microseconds fits.
const HIGHEST_VERSION: i64 = (1 << 53) - 1;

/// The booking, and a notification for each of its reminders that is before the event, even one in the past.
pub fn read(mut body: Object<'_>, mut context: Context) -> Result<(Booking, Vec<Entry>), Invalid> {
    context.zone = body.optional("timeZone", Given::parsed)?.unwrap_or(context.zone);
    let time = body.required("time", "\"2027-06-01T10:30\"", Given::time)?;
    let time = time.resolve(&context.zone, context.now).map_err(|reason| Invalid::new("time", reason))?;
    let version = body.optional("version", read_version)?;
    let defaults = body.optional("defaults", |given| Ok((given.object()?, given.deserialized()?)))?;
    let (items, reminders) = body.required("reminders", r#"[{"before": "2h"}]"#, |given| {
        Ok((given.items(MOST_REMINDERS)?, given.deserialized()?))
    })?;
    body.ignore(&["id", "key", "status", "createTime", "notifications"]);
    for (name, actual) in [("app", &context.app), ("owner", &context.owner)] {
        if body.optional(name, Given::name)?.is_some_and(|given| given != *actual) {
            return Err(Invalid::new(name, format!("is read-only; choose it with ?{name}= in the URL")));
        }
    }
    body.finish()?;

    let (fields, defaults) = defaults.unzip();
    let fields = read_fields(&fields.unwrap_or_default()).map_err(|invalid| inside("defaults", invalid))?;
    let (mut entries, mut meanings) = (Vec::new(), Vec::new());
    for (index, item) in items.into_iter().enumerate() {
        let place = format!("reminders[{index}]");
        let item = item.object().map_err(|reason| Invalid::new(&place, reason))?;
        let entry = read_reminder(item, &fields, time, &context).map_err(|invalid| inside(&place, invalid))?;
        // Two rules may come to the same moment, as "1d" and "1d at 18:00" do for an event at 18:00.
        let meaning = meaning(&entry);
        if entry.notification.trigger_time < time && !meanings.contains(&meaning) {
            meanings.push(meaning);
            entries.push(entry);
        }
    }
    meanings.sort();
    let hash = short_hash(json!([time, context.zone, meanings]).to_string().as_bytes());
    Ok((Booking { version, time, zone: context.zone, defaults, reminders, hash }, entries))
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
    entry.notification.expire_time = Some(entry.notification.expire_time.map_or(time, |expiry| expiry.min(time)));
    Ok(entry)
}

fn read_fields(object: &Object<'_>) -> Result<Draft, Invalid> {
    refuse_own_time(object, "has no place in a reminder; give before, and perhaps at")?;
    match Draft::read(object)? {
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
    meaning.to_string()
}

fn inside(place: &str, invalid: Invalid) -> Invalid {
    Invalid::new(format!("{place}.{}", invalid.field), invalid.reason)
}
