//! Finds the header, and what each of its columns means.

use std::io::BufRead;

use punctual_shared::domain::{nearest_name, quoted};

use super::{
    encoding::NOT_TEXT,
    export::READ_ONLY,
    limits::ROWS_TO_HEADER,
    records::{Record, Records},
};
use crate::notifications::NotificationFields;

pub const SEPARATORS: [u8; 4] = *b",;\t|";

/// Names that people give to a field. They are not read as that field, and are too likely to be it to be ignored.
const OTHER_NAMES: [(&str, &[&str]); 5] = [
    ("content", &["message", "text", "body"]),
    ("triggerTime", &["time", "date", "datetime", "when", "at", "sendat", "sendtime", "due"]),
    ("timeZone", &["tz", "zone"]),
    ("to", &["recipient", "email", "emailaddress", "mail", "address", "phone", "mobile", "url", "webhook", "token"]),
    ("title", &["subject"]),
];

#[derive(Debug, PartialEq)]
pub struct Header {
    pub line: u64,
    /// The field of each column, up to the last that has a name.
    pub fields: Vec<Option<&'static str>>,
    /// The names of the columns that are not read, apart from those that an export adds.
    pub ignored: Vec<String>,
    /// The place and name of each of those, and of each nameless column, that the caller has not said to leave out.
    pub unexplained: Vec<(usize, String)>,
    /// The places of the columns in which an export says which notification a row is, and what became of it.
    pub id_column: Option<usize>,
    pub status_column: Option<usize>,
}

/// A row that may be the header.
pub struct Candidate {
    pub separator: u8,
    pub line: u64,
    /// How many fields it names. A title or an exporter's note above the header names fewer.
    pub score: usize,
    names: Vec<String>,
}

impl Candidate {
    /// The first of the best rows near the start of `text`.
    pub fn best(text: impl BufRead, separator: u8) -> Option<Self> {
        let (mut records, mut record, mut best) = (Records::new(text, separator), Record::default(), None::<Self>);
        for _ in 0..ROWS_TO_HEADER {
            // With the wrong separator, good quotes look broken. With the right one, the full reading says so.
            let Ok(true) = records.read(&mut record) else { break };
            let names = || record.cells().map(|cell| cell.unwrap_or("\u{fffd}").trim());
            let named: Vec<_> = names().filter_map(field_named).collect();
            let score = message_fields().chain(["content", "template"]).filter(|field| named.contains(field)).count();
            if score > best.as_ref().map_or(0, |best| best.score) {
                best = Some(Self { separator, line: record.line, score, names: names().map(String::from).collect() });
            }
        }
        best
    }

    /// An error is worded to follow "the header".
    pub fn into_header(mut self, ignore: &[String]) -> Result<Header, String> {
        self.names.truncate(self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if self.names.iter().any(|name| name.contains('\u{fffd}')) {
            return Err(NOT_TEXT.into());
        }
        let is_wanted = |name: &&String| !ignore.iter().any(|ignored| fold(ignored) == fold(name));
        let fields: Vec<_> = self.names.iter().map(|name| field_named(name).filter(|_| is_wanted(&name))).collect();
        if let Some(field) = known().find(|field| fields.iter().filter(|found| **found == Some(field)).count() > 1) {
            return Err(format!("has the column {field} twice; remove one"));
        }
        let has = |field: &str| fields.contains(&Some(field));
        let is_timed = has("triggerTime") || has("delay");
        let is_missing = |field: &&str| match *field {
            "triggerTime" | "delay" => !is_timed,
            "content" => !has(field) && !has("template"),
            "to" => !has(field) && !has("contact"),
            _ => !has(field),
        };
        let is_unread = |(index, name): &(usize, &String)| {
            fields[*index].is_none() && !READ_ONLY.iter().any(|ours| fold(ours) == fold(name))
        };
        let unread = || self.names.iter().enumerate().filter(is_unread);
        let ignored: Vec<&String> = unread().map(|(_, name)| name).filter(|name| !name.is_empty()).collect();
        for name in ignored.iter().copied().filter(is_wanted) {
            let usual = OTHER_NAMES.iter().find(|(_, names)| names.contains(&fold(name).as_str()));
            let meant = usual.map(|(field, _)| *field).or_else(|| nearest_name(name, likely_columns()));
            if let Some(field) = meant.filter(is_missing) {
                let name = quoted(name);
                return Err(format!(
                    "has the column {name}, which is not a field; \
                     rename it to {field} if it means that, or leave it out with the option ignore={name}"
                ));
            }
        }
        let ignored = ignored.into_iter().map(|name| name.chars().take(60).collect()).collect();
        let unexplained = unread().filter(|(_, name)| is_wanted(name)).map(|(at, name)| (at, name.clone())).collect();
        let column = |ours: &str| self.names.iter().position(|name| fold(name) == ours && is_wanted(&name));
        let (id_column, status_column) = (column("id"), column("status"));
        Ok(Header { line: self.line, fields, ignored, unexplained, id_column, status_column })
    }
}

fn known() -> impl Iterator<Item = &'static str> {
    NotificationFields::names().iter().copied()
}

/// The fields that say something about a notification. `app` and `owner` only repeat whose import it is.
pub fn message_fields() -> impl Iterator<Item = &'static str> {
    known().filter(|field| !matches!(*field, "app" | "owner"))
}

/// The fields that a column's name is taken for a misspelling of. The names of the others are close to those of columns
/// that files have for other purposes, such as `Contact Name`, `Local Time` or `Check-in`.
fn likely_columns() -> impl Iterator<Item = &'static str> {
    message_fields().filter(|field| !matches!(*field, "contact" | "locale" | "check" | "then" | "digest" | "options"))
}

fn field_named(name: &str) -> Option<&'static str> {
    // Under the wrong separator, a whole line is one cell. UTF-16 that is read as UTF-8 has a NUL after each letter.
    let name = fold(Some(name).filter(|name| !name.bytes().any(|byte| byte == 0 || SEPARATORS.contains(&byte)))?);
    known().find(|field| field.eq_ignore_ascii_case(&name))
}

/// `Trigger Time`, `trigger_time` and `TRIGGERTIME` are one name.
fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).take(64).flat_map(char::to_lowercase).collect()
}
