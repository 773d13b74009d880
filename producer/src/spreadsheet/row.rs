//! Reads one row's cells as a notification's fields.

use punctual_shared::{
    notification::Invalid,
    rules::{DateOrder, TriggerTime, quoted},
};

use super::{encoding::NOT_TEXT, formula::unguard, header::Header, records::Record};
use crate::{draft::Draft, request::Given};

/// What an error names in place of a field, when the row as a whole is at fault.
pub const WHOLE_ROW: &str = "row";

/// An empty cell is a field that is left out. `was_converted` says that U+FFFD stands for bytes that had no meaning.
pub fn read(record: &Record, header: &Header, order: Option<DateOrder>, was_converted: bool) -> Result<Draft, Invalid> {
    let (width, columns) = (record.cells().len(), header.fields.len());
    if record.cells().skip(columns).any(|cell| cell != Some("")) {
        let reason = format!("has more cells than the header's {columns}; put text that holds the separator in quotes");
        return Err(Invalid::new(WHOLE_ROW, reason));
    } else if width < columns && !record.is_ended {
        let reason = format!("ends the file after {width} of {columns} cells; was the file cut short?");
        return Err(Invalid::new(WHOLE_ROW, reason));
    }
    let mut draft = Draft::default();
    for (field, cell) in header.fields.iter().zip(record.cells()) {
        let Some(field) = *field else { continue };
        let Some(cell) = cell.filter(|text| !(was_converted && text.contains('\u{fffd}'))) else {
            return Err(Invalid::new(field, NOT_TEXT));
        };
        let text = unguard(if matches!(field, "content" | "title" | "key" | "group") { cell } else { cell.trim() });
        if !text.is_empty() {
            set(&mut draft, field, &text, order)?;
        }
    }
    Ok(draft)
}

/// Like [`Draft::set`], knowing what spreadsheets do to dates and long numbers.
pub fn set(draft: &mut Draft, field: &str, text: &str, order: Option<DateOrder>) -> Result<(), Invalid> {
    let refuse = |cause: &str| Invalid::new(field, format!("{} {cause}", quoted(text)));
    match field {
        "triggerTime" | "to" | "key" | "group" if is_rounded(text) => {
            Err(refuse("is a number that a spreadsheet has rounded; format the column as text, and fill it in again"))
        }
        "triggerTime" if is_day_number(text) => {
            Err(refuse("is a spreadsheet's day number; format the column like 2027-03-01 09:00, and save it again"))
        }
        "triggerTime" => {
            let is_read = |order| TriggerTime::parse(text, Some(order)).is_ok();
            let time = TriggerTime::parse(text, order).map_err(|reason| {
                match (order, is_read(DateOrder::DayFirst) || is_read(DateOrder::MonthFirst)) {
                    (None, true) => refuse(
                        "is ambiguous, as it does not start with a four-digit year; \
                         give the option dateOrder=dmy (day first) or dateOrder=mdy (month first)",
                    ),
                    (Some(_), true) => refuse("is not a date in the order that the option dateOrder gives"),
                    (_, false) => Invalid::new(field, reason),
                }
            });
            time.map(|time| draft.trigger_time = Some(time))
        }
        _ => draft.set(field, Given::Text(text)).map(drop),
    }
}

/// Excel saves a number of 12 digits or more as it shows it: `4.91512E+12`.
fn is_rounded(text: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
    text.split_once("E+").is_some_and(|(digits, power)| is_number(digits) && is_number(power))
}

/// Days since 1900, for a date from 2000 on.
fn is_day_number(text: &str) -> bool {
    text.len() < 24 && text.replace(',', ".").parse::<f64>().is_ok_and(|days| (36_526.0..100_000.0).contains(&days))
}
