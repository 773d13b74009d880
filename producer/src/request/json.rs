//! Reads JSON one member at a time, so that each refusal can name its field. Nothing is copied until it is wanted.

use std::{borrow::Cow, fmt, ops::RangeInclusive, str::FromStr};

use punctual_shared::{
    notification::{Invalid, nearest_name},
    rules::{TriggerTime, quoted},
};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::value::RawValue;

use super::slips::slip_in;
use crate::{limits, problem::Problem};

/// More than any object of the API has, read-only fields included.
const MOST_MEMBERS: usize = 64;

/// One value from a caller. Its methods give a reason that reads well after the field's name.
#[derive(Clone, Copy, Debug)]
pub enum Given<'a> {
    Json(&'a RawValue),
    /// From where there are no types: a query, a path, a header or a CSV cell.
    Text(&'a str),
}

impl<'a> Given<'a> {
    /// As it was written.
    pub fn raw(self) -> &'a str {
        match self {
            Self::Json(json) => json.get(),
            Self::Text(text) => text,
        }
    }

    pub fn is_null(self) -> bool {
        matches!(self, Self::Json(json) if json.get() == "null")
    }

    /// Reads it into `slot`, which null clears.
    pub fn put<T>(self, slot: &mut Option<T>, read: impl FnOnce(Self) -> Result<T, String>) -> Result<(), String> {
        *slot = if self.is_null() { None } else { Some(read(self)?) };
        Ok(())
    }

    fn kind(self) -> &'static str {
        match (self, self.raw().as_bytes().first()) {
            (Self::Text(_), _) | (_, Some(b'"')) => "text",
            (_, Some(b'{')) => "an object",
            (_, Some(b'[')) => "a list",
            (_, Some(b't' | b'f')) => "a boolean",
            (_, Some(b'n')) => "null",
            _ => "a number",
        }
    }

    fn string(self) -> Result<Cow<'a, str>, String> {
        let Self::Json(json) = self else { return Ok(self.raw().into()) };
        match json.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => Ok(plain.into()),
            Some(_) => serde_json::from_str::<String>(json.get())
                .map(Cow::Owned)
                .map_err(|_| "has half of a surrogate pair, such as an emoji that was cut in two".into()),
            None => Err(format!("must be text in double quotes, not {}", self.kind())),
        }
    }

    /// Text, or a number as it was written.
    pub fn scalar(self) -> Result<Cow<'a, str>, String> {
        if self.kind() == "a number" { Ok(self.raw().into()) } else { self.string() }
    }

    /// Text that both databases can store.
    pub fn text(self, most_bytes: usize) -> Result<String, String> {
        match self.string()? {
            text if text.len() > most_bytes => Err(format!("is {} bytes long; the limit is {most_bytes}", text.len())),
            text if text.contains('\0') => Err("contains a NUL character, which cannot be stored".into()),
            text => Ok(text.into_owned()),
        }
    }

    /// A caller's own name for something. A number will do, as ids often are.
    pub fn name(self) -> Result<String, String> {
        match Given::Text(&self.scalar()?).text(limits::NAME_BYTES)? {
            name if name.is_empty() => Err("is empty; give a name such as \"order-42\", or leave it out".into()),
            name if name.contains(char::is_control) => Err("contains a line break or another control character".into()),
            name if name == "." || name == ".." => Err("cannot be . or .., which a URL cannot hold".into()),
            name => Ok(name),
        }
    }

    pub fn parsed<T: FromStr<Err = String>>(self) -> Result<T, String> {
        self.scalar()?.parse()
    }

    pub fn integer(self, range: RangeInclusive<i64>) -> Result<i64, String> {
        let number = self.scalar().ok().and_then(|text| text.trim().parse::<f64>().ok());
        let whole = number.filter(|number| number.fract() == 0.0).map(|number| number as i64);
        let refuse = || format!("must be a whole number from {} to {}", range.start(), range.end());
        whole.filter(|number| range.contains(number)).ok_or_else(refuse)
    }

    pub fn time(self) -> Result<TriggerTime, String> {
        TriggerTime::parse(&self.scalar()?, None)
    }

    /// A query parameter that is given with no value is true.
    pub fn flag(self) -> Result<bool, String> {
        match self.raw().to_ascii_lowercase().as_str() {
            "true" | "1" | "" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err("must be true or false".into()),
        }
    }

    /// A nested value, by its own `Deserialize`.
    pub fn deserialized<T: DeserializeOwned>(self) -> Result<T, String> {
        serde_json::from_str(self.raw()).map_err(|error| self.cause_of(&error))
    }

    pub fn object(self) -> Result<Object<'a>, String> {
        if matches!(self, Self::Json(_)) && self.kind() != "an object" {
            return Err(format!("must be an object in {{…}}, not {}", self.kind()));
        }
        serde_json::from_str(self.raw()).map_err(|error| self.cause_of(&error))
    }

    /// The items of a list that has at most `most`.
    pub fn items(self, most: usize) -> Result<Vec<Self>, String> {
        if self.kind() != "a list" {
            return Err(format!("must be a list in […], not {}", self.kind()));
        }
        let items = serde_json::Deserializer::from_str(self.raw()).deserialize_seq(Items { most });
        items.map_err(|error| self.cause_of(&error))
    }

    fn cause_of(self, error: &serde_json::Error) -> String {
        slip_in(self.raw(), error).map_or_else(|| without_position(error), String::from)
    }
}

/// A position inside one value would mislead, and serde quotes values at any length.
fn without_position(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).chars().take(300).collect()
}

/// A JSON object whose members are taken out one by one. What is left over is unknown.
#[derive(Clone, Default)]
pub struct Object<'a> {
    members: Vec<(Cow<'a, str>, &'a RawValue)>,
    asked: Vec<&'static str>,
}

impl<'a> Object<'a> {
    pub fn of_body(text: &'a str) -> Result<Self, Problem> {
        serde_json::from_str(text).map_err(|error| {
            let start = text.trim_start();
            let detail = match serde_json::from_str::<IgnoredAny>(text) {
                _ if start.is_empty() => "the body is empty; send a JSON object".into(),
                Err(error) => match slip_in(text, &error) {
                    Some(slip) => {
                        format!("the body is not valid JSON at line {} column {}: {slip}", error.line(), error.column())
                    }
                    None if start.starts_with(['{', '[']) => format!("the body is not valid JSON: {error}"),
                    None => "the body is not JSON; send an object in {…}, not a form or plain text".into(),
                },
                Ok(_) if start.starts_with('{') => format!("the body {}", without_position(&error)),
                Ok(_) => "the body must be one JSON object in {…}".into(),
            };
            Problem::bad_request("malformed_json", detail)
        })
    }

    /// Takes a member, even a null one.
    pub fn take(&mut self, name: &'static str) -> Option<Given<'a>> {
        self.asked.push(name);
        self.remove(name)
    }

    /// Like [`Self::take`], for a member that is not suggested in place of a misspelt one.
    pub fn remove(&mut self, name: &str) -> Option<Given<'a>> {
        let index = self.members.iter().position(|(given, _)| given == name)?;
        Some(Given::Json(self.members.remove(index).1))
    }

    /// Takes and reads a member. Null counts as missing.
    pub fn optional<T>(
        &mut self,
        name: &'static str,
        read: impl FnOnce(Given<'a>) -> Result<T, String>,
    ) -> Result<Option<T>, Invalid> {
        let given = self.take(name).filter(|given| !given.is_null());
        given.map(|given| read(given).map_err(|reason| Invalid::new(name, reason))).transpose()
    }

    /// Like [`Self::optional`]. If it is missing, a member that looks like a misspelling of it is blamed.
    pub fn required<T>(
        &mut self,
        name: &'static str,
        example: &str,
        read: impl FnOnce(Given<'a>) -> Result<T, String>,
    ) -> Result<T, Invalid> {
        self.optional(name, read)?.ok_or_else(|| match nearest_name(name, self.rest().map(|(given, _)| given)) {
            Some(misspelt) => unknown_name(misspelt, "field", &[name]),
            None => Invalid::new(name, format!("is required, as in {{\"{name}\": {example}}}")),
        })
    }

    /// Overwrites `slot` if there is such a member. Null clears it.
    pub fn patch<T>(
        &mut self,
        name: &'static str,
        slot: &mut Option<T>,
        read: impl FnOnce(Given<'a>) -> Result<T, String>,
    ) -> Result<(), Invalid> {
        let Some(given) = self.take(name) else { return Ok(()) };
        given.put(slot, read).map_err(|reason| Invalid::new(name, reason))
    }

    /// A member that has not been taken, even a null one.
    pub fn get(&self, name: &str) -> Option<Given<'a>> {
        self.rest().find(|(given, _)| *given == name).map(|(_, value)| value)
    }

    /// Whether it is an answer that has been sent back. Ask before its read-only fields are taken.
    pub fn is_copy_of_answer(&self) -> bool {
        ["id", "createTime"].iter().all(|name| self.get(name).is_some_and(|given| !given.is_null()))
    }

    /// The members that have not been taken.
    pub fn rest(&self) -> impl Iterator<Item = (&str, Given<'a>)> {
        self.members.iter().map(|(name, value)| (name.as_ref(), Given::Json(value)))
    }

    /// The names that have been asked for.
    pub fn asked(&self) -> &[&'static str] {
        &self.asked
    }

    /// Refuses any member that was not taken.
    pub fn finish(self) -> Result<(), Invalid> {
        self.rest().next().map_or(Ok(()), |(name, _)| Err(unknown_name(name, "field", &self.asked)))
    }
}

pub fn unknown_name(given: &str, what: &str, known: &[&str]) -> Invalid {
    let reason = match nearest_name(given, known.iter().copied()) {
        Some(name) => format!("is not a known {what}; did you mean {name:?}?"),
        None if known.is_empty() => format!("is not a known {what}; there are none here"),
        None => format!("is not a known {what}; the known ones are {}", known.join(", ")),
    };
    Invalid::new(given.chars().take(60).flat_map(char::escape_debug).collect::<String>(), reason)
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members)
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut object = Object::default();
        while let Some((Name(name), value)) = map.next_entry()? {
            if object.members.iter().any(|(seen, _)| *seen == name) {
                return Err(A::Error::custom(format!("has the field {} twice", quoted(&name))));
            } else if object.members.len() == MOST_MEMBERS {
                return Err(A::Error::custom(format!("has over {MOST_MEMBERS} fields; put your own under \"data\"")));
            }
            object.members.push((name, value));
        }
        Ok(object)
    }
}

struct Items {
    most: usize,
}

impl<'de> Visitor<'de> for Items {
    type Value = Vec<Given<'de>>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            if items.len() == self.most {
                return Err(A::Error::custom(format!("has more than the limit of {} items", self.most)));
            }
            items.push(Given::Json(item));
        }
        Ok(items)
    }
}
