//! A calendar invitation to a reminder's event (RFC 5545 and 5546).

use std::time::Duration;

use chrono::DateTime;
use lettre::Address;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use punctual_shared::domain::{EventFacts, Invalid, Moment, Period, short_hash};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Outgoing;

const FIELD: &str = "options.calendar";
const DEFAULT_LENGTH: Duration = Duration::from_hours(1);
const MAX_LENGTH: Duration = Duration::from_hours(366 * 24);
/// The start of 2025. A SEQUENCE has 31 bits, which hold the seconds from then until 2093.
const SEQUENCE_START: Moment = Moment(1_735_689_600_000);
const MAX_LINE: usize = 75;
const IN_MAILTO: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'@').remove(b'.').remove(b'-').remove(b'_').remove(b'+').remove(b'\'');

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    summary: Option<String>,
    location: Option<String>,
    duration: Option<Period>,
}

pub(crate) struct Invitation<'a> {
    event: &'a EventFacts,
    summary: Option<String>,
    location: Option<String>,
    length: Duration,
}

impl<'a> Invitation<'a> {
    /// Reads the option `calendar`.
    pub fn read(option: Value, event: Option<&'a EventFacts>) -> Result<Option<Self>, Invalid> {
        let Given { summary, location, duration } = match option {
            Value::Bool(false) => return Ok(None),
            Value::Bool(true) => Given::default(),
            Value::Object(_) => serde_path_to_error::deserialize(option)
                .map_err(|error| Invalid::new(format!("{FIELD}.{}", error.path()), error.inner().to_string()))?,
            _ => return Err(Invalid::new(FIELD, "must be true, or an object like {\"duration\": \"30m\"}")),
        };
        let length = duration.map_or(Some(DEFAULT_LENGTH), Period::to_duration);
        let length = length.filter(|length| (Duration::from_secs(1)..=MAX_LENGTH).contains(length));
        let length = length.ok_or_else(|| Invalid::new(format!("{FIELD}.duration"), "must be from 1s to 366d"))?;
        let event =
            event.ok_or_else(|| Invalid::new(FIELD, "is only for a reminder; book one with PUT /api/events/{key}"))?;
        Ok(Some(Self { event, summary, location, length }))
    }

    /// `domain` is the channel's. It keeps the ids of two installations apart in one person's calendar.
    pub fn write(&self, outgoing: &Outgoing<'_>, subject: &str, from: &Address, to: &Address, domain: &str) -> String {
        let about = outgoing.notification;
        let id = short_hash(json!([about.app, about.owner, self.event.key]).to_string().as_bytes());
        // Nothing counts an event's moves. The time of sending rises with each, whether the event moves forward or back.
        let sequence = outgoing.now.since(SEQUENCE_START).as_secs();
        let mailto = |address: &Address| format!("mailto:{}", utf8_percent_encode(address.as_ref(), IN_MAILTO));
        let mut lines = vec![
            "BEGIN:VCALENDAR".into(),
            "VERSION:2.0".into(),
            "PRODID:-//punctual//EN".into(),
            "METHOD:REQUEST".into(),
            "BEGIN:VEVENT".into(),
            format!("UID:{id:016x}@{domain}"),
            format!("SEQUENCE:{sequence}"),
            format!("DTSTAMP:{}", utc(outgoing.now)),
            format!("DTSTART:{}", utc(self.event.time)),
            format!("DTEND:{}", utc(self.event.time + self.length)),
            format!("SUMMARY:{}", escaped(self.summary.as_deref().unwrap_or(subject))),
            format!("DESCRIPTION:{}", escaped(&about.content)),
            format!("ORGANIZER:{}", mailto(from)),
            // punctual reads no mail, so it asks for no answer.
            format!("ATTENDEE;RSVP=FALSE:{}", mailto(to)),
            "STATUS:CONFIRMED".into(),
        ];
        lines.extend(self.location.as_deref().map(|location| format!("LOCATION:{}", escaped(location))));
        lines.extend(["END:VEVENT".into(), "END:VCALENDAR".into()]);
        lines.iter().map(|line| folded(line)).collect()
    }
}

fn utc(moment: Moment) -> String {
    DateTime::from_timestamp_millis(moment.0).unwrap_or_default().format("%Y%m%dT%H%M%SZ").to_string()
}

fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        match c {
            '\\' | ';' | ',' => escaped.extend(['\\', c]),
            '\n' | '\r' => escaped.push_str("\\n"),
            _ if c.is_control() && c != '\t' => escaped.push(' '),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// Breaks a line between characters, and ends it.
fn folded(line: &str) -> String {
    let (first, mut rest) = line.split_at(line.floor_char_boundary(MAX_LINE));
    let mut folded = format!("{first}\r\n");
    while !rest.is_empty() {
        let (next, after) = rest.split_at(rest.floor_char_boundary(MAX_LINE - 1));
        folded.extend([" ", next, "\r\n"]);
        rest = after;
    }
    folded
}
