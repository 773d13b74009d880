//! Keeps the numbers in a caller's `data` as they were written: `19.90` stays `19.90`, and a long id keeps its digits.

use std::collections::{BTreeMap, HashMap};

use minijinja::{Value, value::Object};
use punctual_shared::domain::{Invalid, JsonPiece, long_numbers, split_json};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

/// JSON text that can be put inside other JSON without being parsed again.
pub(crate) fn raw_json(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).expect("plain data serializes")
}

/// The same JSON without its layout, which would count against a provider's size limit.
pub(crate) fn without_spaces(json: &str) -> String {
    split_json(json).filter(|(kind, _)| *kind != JsonPiece::Space).map(|(_, text)| text).collect()
}

/// How each float in `data` was written. A template compares and adds real numbers, and prints them through this.
#[derive(Debug, Default)]
pub(crate) struct Spellings(HashMap<u64, String>);

impl Object for Spellings {}

impl Spellings {
    /// `json` as a value for a template. Notes the spelling of each number that becomes a float.
    pub fn read(&mut self, json: &str) -> Result<Value, Invalid> {
        self.read_to_depth(json, usize::MAX)
    }

    /// The same as [`Self::read`], but refuses lists and objects that are nested more than `depth` deep.
    pub fn read_to_depth(&mut self, json: &str, depth: usize) -> Result<Value, Invalid> {
        let malformed = |error: serde_json::Error| Invalid::new("data", format!("is not valid JSON: {error}"));
        Ok(match json.as_bytes().first() {
            Some(b'{' | b'[') if depth == 0 => return Err(Invalid::new("data", "is nested too deeply")),
            Some(b'{') => {
                let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(malformed)?;
                let members =
                    members.into_iter().map(|(name, member)| Ok((name, self.read_to_depth(member.get(), depth - 1)?)));
                Value::from_pairs(members.collect::<Result<Vec<_>, Invalid>>()?)
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json).map_err(malformed)?;
                let items = items.into_iter().map(|item| self.read_to_depth(item.get(), depth - 1));
                items.collect::<Result<Vec<_>, _>>()?.into()
            }
            Some(b'-' | b'0'..=b'9') => self.read_number(json)?,
            _ => serde_json::from_str(json).map_err(malformed)?,
        })
    }

    fn read_number(&mut self, written: &str) -> Result<Value, Invalid> {
        if let Ok(whole) = written.parse::<i128>() {
            return Ok(i64::try_from(whole).map_or(whole.into(), Value::from));
        }
        let float: f64 = written.parse().map_err(|_| Invalid::new("data", "has a number that cannot be read"))?;
        let first = self.0.entry(float.to_bits()).or_insert_with(|| written.into());
        // Two spellings of one value, as 1.5 and 1.50 are, both print as the first. Two values must not.
        if first != written && long_numbers(first).chain(long_numbers(written)).next().is_some() {
            return Err(Invalid::new(
                "data",
                "has two long numbers that a template cannot tell apart; send them as text",
            ));
        }
        Ok(float.into())
    }

    /// How `value` was written, if it is one of the floats.
    pub fn of(&self, value: &Value) -> Option<&str> {
        let float = (value.is_number() && !value.is_integer()).then(|| f64::try_from(value.clone()).ok())??;
        self.0.get(&float.to_bits()).map(String::as_str)
    }

    /// `json`, which a template has made of its values, with each of the floats as it was written.
    pub fn restore(&self, json: &str) -> String {
        let pieces = split_json(json).map(|(kind, text)| {
            let is_float = kind == JsonPiece::Number && text.contains(['.', 'e', 'E']);
            let float = is_float.then(|| text.parse::<f64>().ok()).flatten();
            float.and_then(|float| self.0.get(&float.to_bits())).map_or(text, String::as_str)
        });
        pieces.collect()
    }
}
