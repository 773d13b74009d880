//! Takes an erased person out of events.

use punctual_shared::{domain::calendar::Booking, store::StoreError};
use serde_json::{Map, Value, value::to_raw_value};
use uuid::Uuid;

use crate::unit_of_work::UnitOfWork;

/// What `defaults` says to or about its contact.
const PERSONAL_FIELDS: [&str; 9] =
    ["options", "contact", "to", "title", "content", "data", "check", "timeZone", "locale"];

impl UnitOfWork<'_> {
    /// Deletes the events that `person` owns or that are for no one else, and takes their reminders out of the others.
    pub async fn erase_from_events(&mut self, app: &str, person: &str, mentioning: &[Uuid]) -> Result<(), StoreError> {
        for mut event in self.transaction.lock_events_of(app, person, mentioning).await? {
            match event.booking.take().filter(|_| event.owner != person).and_then(|it| without(it, person)) {
                Some(booking) => {
                    event.booking = Some(booking);
                    self.transaction.update_event(&event).await?;
                }
                None => self.transaction.delete_event(event.id).await?,
            }
        }
        Ok(())
    }
}

/// `None` if no reminder is left.
fn without(booking: Booking, person: &str) -> Option<Booking> {
    let defaults = booking.defaults.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok());
    let mut defaults: Map<String, Value> = defaults.unwrap_or_default();
    let mut reminders: Vec<Map<String, Value>> = serde_json::from_str(booking.reminders.get()).ok()?;
    let is_default = names(defaults.get("contact"), person).unwrap_or(false);
    defaults.retain(|name, _| !(is_default && PERSONAL_FIELDS.contains(&name.as_str())));
    reminders.retain(|reminder| !names(reminder.get("contact"), person).unwrap_or(is_default));
    for (fields, mut is_theirs) in reminders.iter_mut().map(|it| (it, false)).chain([(&mut defaults, is_default)]) {
        let Some(steps) = fields.get_mut("then").and_then(Value::as_array_mut) else { continue };
        // A step that names no contact has that of the one before it.
        steps.retain(|step| {
            is_theirs = names(step.get("contact"), person).unwrap_or(is_theirs);
            !is_theirs
        });
    }
    let reminders = to_raw_value(&reminders).ok().filter(|_| !reminders.is_empty())?;
    Some(Booking { defaults: to_raw_value(&defaults).ok(), reminders, ..booking })
}

/// Whether a `contact` field, which may be a number, names `person`. `None` if it names no one.
fn names(contact: Option<&Value>, person: &str) -> Option<bool> {
    match contact? {
        Value::Null => None,
        Value::String(name) => Some(name == person),
        number => Some(person.parse::<Value>().is_ok_and(|written| written == *number)),
    }
}
