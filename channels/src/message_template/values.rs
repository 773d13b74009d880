//! The variables of a template, and how they are read from a notification.

use minijinja::Value;
use punctual_shared::domain::{Moment, Zone};

use super::{Effort, RenderError};
use crate::numbers::Spellings;

pub(super) const VARIABLES: [&str; 7] =
    ["data", "items", "contact", "event", "triggerTime", "ackUrl", "unsubscribeUrl"];
/// The engine prints, compares and drops a value by recursion, so the depth of one is bounded.
pub(super) const MAX_DEPTH: usize = 32;

/// What a template is filled with. A field that is `None` makes its variable undefined, except for `data`.
#[derive(Clone)]
pub struct TemplateValues<'a> {
    /// The text of a JSON object. Without it, `data` is an empty object.
    pub data: Option<&'a str>,
    /// The texts of a digest's JSON objects.
    pub items: Vec<&'a str>,
    pub contact: Option<ContactValues<'a>>,
    /// The event's key and time.
    pub event: Option<(&'a str, Moment)>,
    pub trigger_time: Moment,
    pub ack_url: Option<&'a str>,
    pub unsubscribe_url: Option<&'a str>,
    pub zone: &'a Zone,
    pub locale: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct ContactValues<'a> {
    pub id: &'a str,
    /// The text of a JSON object. Without it, `contact.data` is an empty object.
    pub data: Option<&'a str>,
}

/// Reads variables one at a time, so that the JSON of the unused ones is never parsed.
pub(super) struct Reader {
    pub spellings: Spellings,
    pub json_bytes: usize,
    effort: Effort,
}

impl Reader {
    pub fn new(effort: Effort) -> Self {
        Self { spellings: Spellings::default(), json_bytes: 0, effort }
    }

    pub fn variable(&mut self, name: &str, values: &TemplateValues<'_>) -> Result<Value, RenderError> {
        let time = |moment: Moment| Value::from(moment.to_string());
        let value = match name {
            "data" => Some(self.json(name, values.data)?),
            "items" => {
                Some(values.items.iter().map(|item| self.json(name, Some(item))).collect::<Result<Vec<_>, _>>()?.into())
            }
            "contact" => values.contact.map(|contact| self.contact(contact, values)).transpose()?,
            "event" => values.event.map(|(key, at)| Value::from_pairs([("key", key.into()), ("time", time(at))])),
            "triggerTime" => Some(time(values.trigger_time)),
            "ackUrl" => values.ack_url.map(Value::from),
            "unsubscribeUrl" => values.unsubscribe_url.map(Value::from),
            _ => None,
        };
        Ok(value.unwrap_or_default())
    }

    fn contact(&mut self, contact: ContactValues<'_>, values: &TemplateValues<'_>) -> Result<Value, RenderError> {
        let data = self.json("contact.data", contact.data)?;
        let fields = [("id", contact.id.into()), ("data", data), ("timeZone", values.zone.name().into())];
        Ok(Value::from_pairs(fields.into_iter().chain(values.locale.map(|locale| ("locale", locale.into())))))
    }

    fn json(&mut self, name: &str, json: Option<&str>) -> Result<Value, RenderError> {
        let json = json.unwrap_or("{}");
        self.json_bytes += json.len();
        if self.json_bytes > self.effort.json_bytes() {
            return Err(RenderError::TooCostly(format!("`{name}` is too large for a template; send less data")));
        }
        let value = self.spellings.read_to_depth(json.trim_start(), MAX_DEPTH);
        value.map_err(|invalid| RenderError::Other(format!("`{name}` {}", invalid.reason)))
    }
}
