//! Checks one raw value. Each error is a reason that reads well after the name of its field.

use std::{borrow::Cow, fmt, ops::RangeInclusive};

use serde::{
    Deserializer,
    de::{Error, SeqAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::syntax_hints::{syntax_hint, without_position};
use crate::limits;

pub(super) const OBJECT: &str = "an object";
pub(super) const LIST: &str = "a list";
const NUMBER: &str = "a number";

pub(super) fn kind(raw: &RawValue) -> &'static str {
    match raw.get().as_bytes().first() {
        Some(b'"') => "text",
        Some(b'{') => OBJECT,
        Some(b'[') => LIST,
        Some(b't' | b'f') => "a boolean",
        Some(b'n') => "null",
        _ => NUMBER,
    }
}

pub(crate) fn is_null(raw: &RawValue) -> bool {
    raw.get() == "null"
}

pub(super) fn string(raw: &RawValue) -> Result<Cow<'_, str>, String> {
    match raw.get().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Ok(plain.into()),
        Some(_) => serde_json::from_str::<String>(raw.get())
            .map(Cow::Owned)
            .map_err(|_| "has half of a surrogate pair, such as an emoji that was cut in two".into()),
        None => Err(format!("must be text in double quotes, not {}", kind(raw))),
    }
}

/// Text, or a number as it was written.
pub(super) fn scalar(raw: &RawValue) -> Result<Cow<'_, str>, String> {
    if kind(raw) == NUMBER { Ok(raw.get().into()) } else { string(raw) }
}

/// Text that both databases can store.
pub(super) fn text(text: &str, max_bytes: usize) -> Result<String, String> {
    match text {
        _ if text.len() > max_bytes => Err(format!("is {} bytes long; the limit is {max_bytes}", text.len())),
        _ if text.contains('\0') => Err("contains a NUL character, which cannot be stored".into()),
        _ => Ok(text.into()),
    }
}

/// A caller's own name for something.
pub fn name(name: &str) -> Result<String, String> {
    match text(name, limits::NAME_BYTES)? {
        name if name.is_empty() => Err("is empty; give a name such as \"order-42\", or leave it out".into()),
        name if name.contains(char::is_control) => Err("contains a line break or another control character".into()),
        name if name == "." || name == ".." => Err("cannot be . or .., which a URL cannot hold".into()),
        name => Ok(name),
    }
}

pub(crate) fn category(category: &str) -> Result<String, String> {
    name(&text(category, limits::CATEGORY_BYTES)?)
}

pub fn owner(owner: &str) -> Result<String, String> {
    match owner {
        "*" => Err("cannot be * here; that is every owner, for lists, groups and the cancel of an event".into()),
        _ => name(owner),
    }
}

pub fn app_name(app: &str) -> Result<String, String> {
    let is_plain = app.starts_with(|c: char| c.is_ascii_alphanumeric())
        && app.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && app.len() <= limits::APP_NAME_BYTES {
        return Ok(app.into());
    }
    let most = limits::APP_NAME_BYTES;
    Err(format!("must be up to {most} letters, digits, -, _ and ., and start with a letter or digit, like \"shop\""))
}

pub(super) fn integer(raw: &RawValue, range: RangeInclusive<i64>) -> Result<i64, String> {
    let number = scalar(raw).ok().and_then(|text| text.trim().parse::<f64>().ok());
    let whole = number.filter(|number| number.fract() == 0.0).map(|number| number as i64);
    let refuse = || format!("must be a whole number from {} to {}", range.start(), range.end());
    whole.filter(|number| range.contains(number)).ok_or_else(refuse)
}

/// A JSON object as it was written, so that no number loses digits on its way to the receiver.
pub(crate) fn data(raw: &RawValue) -> Result<String, String> {
    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    let json = text(raw.get(), limits::DATA_BYTES)?;
    if kind(raw) != OBJECT {
        return Err("must be a JSON object, such as {\"orderId\": 42}".into());
    }
    match json.parse::<Value>().map_err(|error| without_position(&error)) {
        Ok(value) if depth(&value) <= limits::DATA_DEPTH => Ok(json),
        Err(cause) if !cause.contains("recursion limit") => Err(format!("is not valid JSON: {cause}")),
        _ => Err(format!("is nested more than {} levels deep", limits::DATA_DEPTH)),
    }
}

/// JSON that stands as text in a cell of a file or in a query.
pub(crate) fn json_in_text(text: &str) -> Result<&RawValue, String> {
    serde_json::from_str(text).map_err(|error| match syntax_hint(text, &error) {
        _ if !text.starts_with(['{', '[']) => "must be a JSON object in {…}".into(),
        Some(hint) => format!("is not valid JSON: {hint}"),
        None => format!("is not valid JSON: {}", without_position(&error)),
    })
}

/// The items of a list that has at most `limit`. It stops there, so that a long list takes no memory.
pub(crate) fn items(raw: &RawValue, limit: usize) -> Result<Vec<&RawValue>, String> {
    struct Items(usize);

    impl<'de> Visitor<'de> for Items {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(LIST)
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = list.next_element()? {
                if items.len() == self.0 {
                    return Err(A::Error::custom(format!("has more than the limit of {} items", self.0)));
                }
                items.push(item);
            }
            Ok(items)
        }
    }
    match kind(raw) {
        LIST => raw.deserialize_seq(Items(limit)).map_err(|error| without_position(&error)),
        kind => Err(format!("must be a list in […], not {kind}")),
    }
}
