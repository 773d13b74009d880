//! A JSON object whose members are still raw.

use std::{borrow::Cow, fmt};

use punctual_shared::domain::{Invalid, nearest_name, quoted};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IgnoredAny, MapAccess, Visitor, value::MapDeserializer},
};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use super::{
    syntax_hints::{syntax_hint, without_position},
    value,
};
use crate::error::{Error, Result};

/// More than any object of the API has. The largest is that of a template's languages.
const MAX_MEMBERS: usize = 128;
/// The fields that hold a map of the caller's own. PHP writes an empty map as `[]`.
const MAPS: [&str; 2] = ["data", "options"];
/// The parameter that takes a list, which clients write by repeating it, or as `status[]` or `status[0]`.
const LIST_PARAMETER: &str = "status";

#[derive(Clone, Debug, Default)]
pub struct Object<'a>(Vec<(Cow<'a, str>, Cow<'a, RawValue>)>);

impl<'a> Object<'a> {
    pub fn of_body(text: &'a str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let start = text.trim_start();
            let detail = match serde_json::from_str::<IgnoredAny>(text) {
                _ if start.is_empty() => "the body is empty; send a JSON object".into(),
                Err(error) => match syntax_hint(text, &error) {
                    Some(hint) => {
                        format!("the body is not valid JSON at line {} column {}: {hint}", error.line(), error.column())
                    }
                    None if start.starts_with(['{', '[']) => format!("the body is not valid JSON: {error}"),
                    None => "the body is not JSON; send an object in {…}, not a form or plain text".into(),
                },
                Ok(_) if start.starts_with('{') => format!("the body {}", without_position(&error)),
                Ok(_) => "the body must be one JSON object in {…}".into(),
            };
            Error::invalid("malformed_json", detail)
        })
    }

    /// The parameters of a query.
    pub fn of_texts(pairs: impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>) -> Result<Self, Invalid> {
        let mut object = Self::default();
        for (index, (name, text)) in pairs.enumerate() {
            if index == MAX_MEMBERS {
                return Err(Invalid::new(printable(&name), format!("is past the limit of {MAX_MEMBERS} parameters")));
            } else if name.split('[').next() == Some(LIST_PARAMETER) {
                let all = object.text(LIST_PARAMETER).map_or(text.to_string(), |earlier| format!("{earlier},{text}"));
                object.set_text(LIST_PARAMETER, &all);
            } else if object.get(&name).is_some() {
                return Err(Invalid::new(printable(&name), "is given twice"));
            } else {
                object.set_text(name, &text);
            }
        }
        Ok(object)
    }

    /// An object inside another, or PHP's `[]`. An error is a reason that reads well after its name.
    pub(crate) fn nested(raw: &'a RawValue) -> Result<Self, String> {
        match value::kind(raw) {
            _ if raw.get() == "[]" => Ok(Self::default()),
            value::OBJECT => serde_json::from_str(raw.get()).map_err(|error| without_position(&error)),
            kind => Err(format!("must be an object in {{…}}, not {kind}")),
        }
    }

    /// Reads the object at `place` in a request, and names that place in a refusal.
    pub(crate) fn read_at<T>(
        raw: &'a RawValue,
        place: &str,
        read: impl FnOnce(Self) -> Result<T, Invalid>,
    ) -> Result<T, Invalid> {
        read(Self::nested(raw).map_err(|reason| Invalid::new(place, reason))?).map_err(|invalid| invalid.inside(place))
    }

    /// The members that `answer` is written with.
    pub(crate) fn of_answer(answer: &impl Serialize) -> Self {
        let json = serde_json::to_string(answer).expect("plain data serializes");
        let members = serde_json::from_str::<Object<'_>>(&json).expect("an answer is an object").0.into_iter();
        Self(members.map(|(name, value)| (name.into_owned().into(), Cow::Owned(value.into_owned()))).collect())
    }

    /// A member, even a null one.
    pub(crate) fn get(&self, name: &str) -> Option<&RawValue> {
        self.0.iter().find(|(given, _)| given == name).map(|(_, value)| value.as_ref())
    }

    /// A member as a value that can be compared. One that is missing is null.
    pub(crate) fn value(&self, name: &str) -> Value {
        self.get(name).and_then(|raw| raw.get().parse().ok()).unwrap_or_default()
    }

    /// Whether it has this member, and that is not null.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some_and(|raw| !value::is_null(raw))
    }

    /// A member as a cell of a file has it: text without its quotes, and any other value as JSON.
    pub(crate) fn text(&self, name: &str) -> Option<Cow<'_, str>> {
        let raw = self.get(name).filter(|raw| !value::is_null(raw))?;
        Some(value::string(raw).unwrap_or(raw.get().into()))
    }

    pub(crate) fn is_null(&self, name: &str) -> bool {
        self.get(name).is_some_and(value::is_null)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_ref())
    }

    pub(crate) fn members(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(name, value)| (name.as_ref(), value.as_ref()))
    }

    pub(crate) fn remove(&mut self, name: &str) {
        self.0.retain(|(given, _)| given != name);
    }

    pub(crate) fn set(&mut self, name: impl Into<Cow<'a, str>>, value: Cow<'a, RawValue>) {
        let name = name.into();
        self.remove(&name);
        self.push(name, value);
    }

    fn push(&mut self, name: Cow<'a, str>, value: Cow<'a, RawValue>) {
        let is_empty_map = value.get() == "[]" && MAPS.contains(&name.as_ref());
        self.0.push((name, if is_empty_map { Cow::Borrowed(RawValue::NULL) } else { value }));
    }

    /// Sets a member from where there are no types: a query, or a cell of a file.
    pub(crate) fn set_text(&mut self, name: impl Into<Cow<'a, str>>, text: &str) {
        self.set(name, Cow::Owned(to_raw_value(text).expect("text serializes")));
    }

    /// This object with the members of `patch` on top. A null one then stands for a field that is left out.
    pub(crate) fn with(mut self, patch: &Self) -> Self {
        patch.0.iter().for_each(|(name, value)| self.set(name.clone(), value.clone()));
        self
    }

    /// Whether it is an answer that has been sent back. Ask before its read-only fields are taken.
    pub(crate) fn is_copy_of_answer(&self) -> bool {
        self.has("id") && self.has("createTime")
    }

    /// Reads an object that has no other members than the fields of `T`.
    pub fn parse<'s, T: Deserialize<'s>>(&'s self) -> Result<T, Invalid> {
        self.refuse_unknown(&[field_names::<T>()])?;
        self.read()
    }

    /// Refuses a member that is in none of the lists of `known` names.
    pub fn refuse_unknown(&self, known: &[&[&str]]) -> Result<(), Invalid> {
        let unknown = self.names().find(|name| !known.iter().any(|names| names.contains(name)));
        unknown.map_or(Ok(()), |name| Err(unknown_name(name, "field", &known.concat())))
    }

    /// Reads the fields of `T`, and passes over any other member. Null counts as missing.
    pub fn read<'s, T: Deserialize<'s>>(&'s self) -> Result<T, Invalid> {
        let members = || MapDeserializer::new(self.members().filter(|(_, value)| !value::is_null(value)));
        // Keeping track of the field copies each name, so it is left to a second reading of what was refused.
        let read =
            T::deserialize(members()).or_else(|_: serde_json::Error| serde_path_to_error::deserialize(members()));
        read.map_err(|error| {
            let reason = without_position(error.inner());
            match reason.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
                Some(name) => missing(name),
                None => Invalid::new(error.path().to_string(), reason),
            }
        })
    }
}

fn missing(name: &str) -> Invalid {
    let example = match name {
        "app" => r#""shop""#,
        "owner" => r#""user-42""#,
        "by" => r#""-2h""#,
        "delay" => r#""1h""#,
        "attempt" => "1",
        "error" => r#""mailbox full""#,
        "contacts" => r#"[{"id": "ann", "timeZone": "Europe/Berlin"}]"#,
        "before" => r#""1d""#,
        "time" => r#""2027-03-01T09:00""#,
        "notifications" => r#"[{"content": "Stand up", "delay": "5s"}]"#,
        "reminders" => r#"[{"before": "1d", "content": "Your visit is tomorrow."}]"#,
        _ => return Invalid::new(name, "is required"),
    };
    Invalid::new(name, format!("is required, as in {{\"{name}\": {example}}}"))
}

/// The names of a struct's fields, as serde knows them.
pub fn field_names<'de, T: Deserialize<'de>>() -> &'static [&'static str] {
    /// Is told the names, and reads nothing.
    struct Asker<'a>(&'a mut &'static [&'static str]);

    impl<'de> Deserializer<'de> for Asker<'_> {
        type Error = de::value::Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
            Err(de::Error::custom(""))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            names: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Self::Error> {
            *self.0 = names;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
            newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }
    let mut names: &[&str] = &[];
    let _ = T::deserialize(Asker(&mut names));
    names
}

pub fn unknown_name(given: &str, what: &str, known: &[&str]) -> Invalid {
    let reason = match nearest_name(given, known.iter().copied()) {
        Some(name) => format!("is not a known {what}; did you mean {name:?}?"),
        None if known.is_empty() => format!("is not a known {what}; there are none here"),
        None => format!("is not a known {what}; the known ones are {}", known.join(", ")),
    };
    Invalid::new(printable(given), reason)
}

fn printable(name: &str) -> String {
    name.chars().take(60).flat_map(char::escape_debug).collect()
}

/// Unlike a map, it refuses a name that comes twice, and stops at a bound.
impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

        while let Some((Name(name), value)) = map.next_entry()? {
            if self.get(&name).is_some() {
                return Err(de::Error::custom(format!("has the field {} twice", quoted(&name))));
            } else if self.0.len() == MAX_MEMBERS {
                return Err(de::Error::custom(format!("has over {MAX_MEMBERS} fields, which is too many")));
            }
            self.push(name, Cow::Borrowed(value));
        }
        Ok(self)
    }
}
