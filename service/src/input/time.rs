//! Reads a time from JSON, where some languages write it as a list or an object.

use punctual_shared::domain::TriggerTime;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::value;

pub(super) fn check_time(raw: &RawValue) -> Result<TriggerTime, String> {
    let text = match value::kind(raw) {
        value::LIST => of_jackson(raw.get())
            .ok_or("as a list, must be year, month, day, hour and minute, like [2027, 3, 1, 9, 0]")?
            .into(),
        value::OBJECT => of_php(raw.get()).ok_or(r#"must be text like "2027-03-01T09:00", not an object"#)?.into(),
        _ => value::scalar(raw)?,
    };
    TriggerTime::parse(&text, None)
}

/// Jackson's `LocalDateTime`, which ends in seconds and nanoseconds unless they are zero.
pub(crate) fn of_jackson(json: &str) -> Option<String> {
    // An import asks this of every cell, and a parser's error costs an allocation.
    if !json.starts_with('[') {
        return None;
    }
    let parts: Vec<u32> = serde_json::from_str(json).ok()?;
    let (&[year, month, day, hour, minute], rest) = parts.split_first_chunk().filter(|(_, rest)| rest.len() <= 2)?;
    let [second, nanos] = [0, 1].map(|place| rest.get(place).copied().unwrap_or(0));
    (nanos < 1_000_000_000).then(|| format!("{year:04}-{month}-{day} {hour}:{minute:02}:{second:02}.{nanos:09}"))
}

/// PHP's `DateTime`. Its zone is a name if the type is 3, and else an offset or an abbreviation.
fn of_php(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct PhpTime {
        date: String,
        timezone_type: u8,
        timezone: String,
    }
    let PhpTime { date, timezone_type, timezone } = serde_json::from_str(json).ok()?;
    Some(if timezone_type == 3 { format!("{date}[{timezone}]") } else { format!("{date} {timezone}") })
}
