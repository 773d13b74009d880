//! A notification's fields as a caller gave them, on their way to a row.
//!
//! Every way in shares this: `Draft::read` (or `set`, cell by cell), then `or` with any defaults, then `finish`.

mod edit;
mod finish;
mod schema;

use punctual_shared::{
    notification::{Invalid, Status},
    rules::{Period, TriggerTime, Window, Zone},
};
use serde_json::{Value, json};

pub use self::{
    finish::{Context, forgotten_recipients, hash_suffix},
    schema::NotificationFields,
};
use crate::{
    limits,
    request::{Given, Object, ReadOnly, unknown_name},
};

pub const FIELDS: [&str; 14] = [
    "content",
    "triggerTime",
    "delay",
    "timeZone",
    "channel",
    "to",
    "title",
    "data",
    "key",
    "group",
    "expiresAfter",
    "maxAttempts",
    "window",
    "shared",
];

const BY_PUNCTUAL: &str = "punctual sets it, so leave it out";

/// What answers add to a notification.
pub const READ_ONLY: ReadOnly = ReadOnly(&[
    (
        "status",
        "cancel with DELETE /api/notifications/{id}, retry with POST /api/notifications/{id}/retry, \
         or leave it out to schedule this one",
    ),
    ("id", "punctual gives each notification its id; put your own name for it in key"),
    ("createTime", BY_PUNCTUAL),
    ("nextAttemptTime", "move it with triggerTime or delay"),
    ("sentTime", BY_PUNCTUAL),
    ("finishTime", BY_PUNCTUAL),
    ("attempts", "limit them with maxAttempts"),
    ("lastError", BY_PUNCTUAL),
    ("scheduleId", "fire a schedule with POST /api/schedules/{id}/run"),
    ("eventId", "add a reminder with PUT /api/events/{key}"),
]);

/// Each field is well-formed by itself. Whether they fit together is settled by [`Draft::finish`].
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub content: Option<String>,
    pub trigger_time: Option<TriggerTime>,
    pub delay: Option<Period>,
    pub time_zone: Option<Zone>,
    /// Stands in for the server's zone: it applies if there is no `time_zone`, and the time was written in no other.
    pub fallback_zone: Option<Zone>,
    pub channel: Option<String>,
    pub to: Option<String>,
    pub title: Option<String>,
    pub data: Option<String>,
    pub key: Option<String>,
    pub group: Option<String>,
    pub expires_after: Option<Period>,
    pub max_attempts: Option<i32>,
    pub window: Option<Window>,
    pub shared: Option<bool>,
    /// Read-only too, but one that is not the truth is refused: to ignore it would file the row elsewhere.
    pub app: Option<String>,
    pub owner: Option<String>,
}

impl Draft {
    /// Reads a new notification from the members of `object` that the caller has not taken for itself.
    pub fn read(mut object: Object<'_>) -> Result<Self, Invalid> {
        if READ_ONLY.any_in(&object) {
            let is_copy = object.is_copy_of_answer();
            READ_ONLY.take(&mut object, &json!({"status": Status::Pending, "attempts": 0}), is_copy)?;
        }
        Self::default().patched(&object)
    }

    /// Overwrites the fields that `object` has. Null clears one, and either kind of time replaces the other.
    pub fn patched(mut self, object: &Object<'_>) -> Result<Self, Invalid> {
        let before = (self.trigger_time.take(), self.delay.take());
        for (name, given) in object.rest() {
            if !self.set(name, given)? {
                return Err(unknown_name(name, "field", &[object.asked(), &FIELDS].concat()));
            }
        }
        if !self.has_time() {
            (self.trigger_time, self.delay) = before;
        }
        Ok(self)
    }

    /// Reads one field, and says whether there is one of that name.
    pub fn set(&mut self, name: &str, given: Given<'_>) -> Result<bool, Invalid> {
        let result = match name {
            "content" => given.put(&mut self.content, read_content),
            "triggerTime" => given.put(&mut self.trigger_time, Given::time),
            "delay" => given.put(&mut self.delay, read_forward_period),
            "timeZone" => given.put(&mut self.time_zone, Given::parsed),
            "channel" => given.put(&mut self.channel, Given::name),
            "to" => given.put(&mut self.to, read_recipient),
            "title" => given.put(&mut self.title, |given| given.text(limits::TITLE_BYTES)),
            "data" => given.put(&mut self.data, read_data),
            "key" => given.put(&mut self.key, Given::name),
            "group" => given.put(&mut self.group, Given::name),
            "expiresAfter" => given.put(&mut self.expires_after, read_lifetime),
            "maxAttempts" => given.put(&mut self.max_attempts, |given| Ok(given.integer(1..=limits::ATTEMPTS)? as i32)),
            "window" => given.put(&mut self.window, read_window),
            "shared" => given.put(&mut self.shared, Given::flag),
            "app" => given.put(&mut self.app, Given::name),
            "owner" => given.put(&mut self.owner, Given::name),
            _ => return Ok(false),
        };
        result.map(|()| true).map_err(|reason| Invalid::new(name, reason))
    }

    pub fn has_time(&self) -> bool {
        self.trigger_time.is_some() || self.delay.is_some()
    }

    /// Fills what is missing from `defaults`. A time of either kind shuts out both of theirs.
    pub fn or(self, defaults: &Self) -> Self {
        fn or<T: Clone>(own: Option<T>, default: &Option<T>) -> Option<T> {
            own.or_else(|| default.clone())
        }
        let timed = if self.has_time() { &self } else { defaults };
        let (trigger_time, delay) = (timed.trigger_time.clone(), timed.delay);
        // A zone in the item's own time is nearer to it than the zone of the defaults.
        let has_own_zone = matches!(self.trigger_time, Some(TriggerTime::Zoned(..)));
        Self {
            trigger_time,
            delay,
            content: or(self.content, &defaults.content),
            time_zone: if has_own_zone { self.time_zone } else { or(self.time_zone, &defaults.time_zone) },
            fallback_zone: or(defaults.time_zone.clone().filter(|_| has_own_zone), &defaults.fallback_zone),
            channel: or(self.channel, &defaults.channel),
            to: or(self.to, &defaults.to),
            title: or(self.title, &defaults.title),
            data: or(self.data, &defaults.data),
            key: or(self.key, &defaults.key),
            group: or(self.group, &defaults.group),
            expires_after: or(self.expires_after, &defaults.expires_after),
            max_attempts: or(self.max_attempts, &defaults.max_attempts),
            window: or(self.window, &defaults.window),
            shared: or(self.shared, &defaults.shared),
            app: or(self.app, &defaults.app),
            owner: or(self.owner, &defaults.owner),
        }
    }
}

fn read_content(given: Given<'_>) -> Result<String, String> {
    match given.text(limits::CONTENT_BYTES)? {
        text if text.is_empty() => Err("must not be empty; write what is to be said, such as \"Stand up\"".into()),
        text => Ok(text),
    }
}

fn read_forward_period(given: Given<'_>) -> Result<Period, String> {
    match given.parsed::<Period>()? {
        period if period.is_negative() => Err(format!("{period} is negative; write it like \"90s\"")),
        period => Ok(period),
    }
}

pub fn read_lifetime(given: Given<'_>) -> Result<Period, String> {
    match read_forward_period(given)? {
        period if period.is_zero() => Err("is zero, so it would expire at once; write it like \"15m\"".into()),
        period => Ok(period),
    }
}

/// Text, a chat's number, or a push subscription as the browser gives it.
pub fn read_recipient(given: Given<'_>) -> Result<String, String> {
    let text = match given {
        Given::Json(json) if json.get().starts_with('{') => read_data(given)?,
        _ => given.scalar()?.trim().to_owned(),
    };
    // One spelling for a subscription, so that a filter or a token matches it however it was written.
    let text = match text.starts_with('{').then(|| text.parse::<Value>()) {
        Some(Ok(mut subscription)) => {
            subscription.sort_all_objects();
            subscription.to_string()
        }
        _ => text,
    };
    if text.is_empty() {
        return Err("is empty; give an address, or leave it out".into());
    }
    Given::Text(&text).text(limits::RECIPIENT_BYTES)
}

/// Kept as it was written, so that no number loses digits on its way to the receiver.
fn read_data(given: Given<'_>) -> Result<String, String> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let text = Given::Text(given.raw().trim()).text(limits::DATA_BYTES)?;
    if !text.starts_with('{') {
        return Err("must be a JSON object, such as {\"orderId\": 42}".into());
    }
    match given.deserialized::<Value>() {
        Ok(value) if depth(&value) <= limits::DATA_DEPTH => Ok(text),
        Err(cause) if !cause.contains("recursion limit") => Err(format!("is not valid JSON: {cause}")),
        _ => Err(format!("is nested more than {} levels deep", limits::DATA_DEPTH)),
    }
}

fn read_window(given: Given<'_>) -> Result<Window, String> {
    let mut object = given.object().map_err(|cause| format!(r#"{cause}; write {{"from": "08:00", "to": "21:00"}}"#))?;
    let read = || -> Result<_, Invalid> {
        let from = object.required("from", "\"08:00\"", Given::parsed)?;
        let to = object.required("to", "\"21:00\"", Given::parsed)?;
        let days = object.optional("days", Given::deserialized)?;
        object.finish().map(|()| (from, to, days))
    };
    let (from, to, days) = read().map_err(|invalid| invalid.to_string())?;
    Window::new(from, to, days)
}
