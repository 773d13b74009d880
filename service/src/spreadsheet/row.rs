//! Reads one row's cells as a notification's fields.

use std::borrow::Cow;

use punctual_shared::domain::{DateOrder, Invalid, TriggerTime, quoted};

use super::{encoding::NOT_TEXT, formula::unguard, header::Header, records::Record};
use crate::{
    input::{Object, time::of_jackson, value},
    notifications::NotificationFields,
};

/// What an error names in place of a field, when the row as a whole is at fault.
pub const WHOLE_ROW: &str = "row";

/// An empty cell is a field that is left out. `was_converted` says that U+FFFD stands for bytes that had no meaning.
pub fn read(
    record: &Record,
    header: &Header,
    order: Option<DateOrder>,
    was_converted: bool,
) -> Result<NotificationFields, Invalid> {
    let (width, columns) = (record.cells().len(), header.fields.len());
    if record.cells().skip(columns).any(|cell| cell != Some("")) {
        let reason = format!("has more cells than the header's {columns}; put text that holds the separator in quotes");
        return Err(Invalid::new(WHOLE_ROW, reason));
    } else if width < columns && !record.is_ended {
        let reason = format!("ends the file after {width} of {columns} cells; was the file cut short?");
        return Err(Invalid::new(WHOLE_ROW, reason));
    }
    let cells = header.fields.iter().zip(record.cells()).filter_map(|(field, cell)| {
        let field = (*field)?;
        let Some(cell) = cell.filter(|text| !(was_converted && text.contains('\u{fffd}'))) else {
            return Some(Err(Invalid::new(field, NOT_TEXT)));
        };
        let text = unguard(if matches!(field, "content" | "title" | "key" | "group") { cell } else { cell.trim() });
        (!text.is_empty()).then_some(Ok((field, text)))
    });
    read_cells(cells, order)
}

/// Reads fields from their text, knowing what spreadsheets do to dates and long numbers.
pub fn read_cells<'a>(
    cells: impl Iterator<Item = Result<(&'static str, Cow<'a, str>), Invalid>>,
    order: Option<DateOrder>,
) -> Result<NotificationFields, Invalid> {
    let (mut object, mut trigger_time) = (Object::default(), None);
    for cell in cells {
        let (field, text) = cell?;
        let refuse = |reason: String| Invalid::new(field, reason);
        match field {
            "triggerTime" | "to" | "contact" | "key" | "group" if is_rounded(&text) => {
                let cause =
                    "is a number that a spreadsheet has rounded; format the column as text, and fill it in again";
                return Err(refuse(format!("{} {cause}", quoted(&text))));
            }
            "triggerTime" => trigger_time = Some(read_time(&text, order).map_err(refuse)?),
            "data" | "window" | "then" | "options" => {
                object.set(field, Cow::Owned(value::json_in_text(&text).map_err(refuse)?.to_owned()))
            }
            _ => object.set_text(field, &text),
        }
    }
    let mut fields: NotificationFields = object.read()?;
    fields.trigger_time = trigger_time;
    Ok(fields)
}

fn read_time(text: &str, order: Option<DateOrder>) -> Result<TriggerTime, String> {
    let refuse = |cause: &str| format!("{} {cause}", quoted(text));
    if is_day_number(text) {
        return Err(refuse(
            "is a spreadsheet's day number; format the column like 2027-03-01 09:00, and save it again",
        ));
    }
    if let Some(text) = of_jackson(text) {
        return TriggerTime::parse(&text, None);
    }
    let is_read = |order: DateOrder| TriggerTime::parse(text, Some(order)).is_ok();
    TriggerTime::parse(text, order).map_err(|reason| {
        match (order, is_read(DateOrder::DayFirst) || is_read(DateOrder::MonthFirst)) {
            (None, true) => refuse(
                "is ambiguous, as it does not start with a four-digit year; \
             give the option dateOrder=dmy (day first) or dateOrder=mdy (month first)",
            ),
            (Some(_), true) => refuse("is not a date in the order that the option dateOrder gives"),
            (_, false) => reason,
        }
    })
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
