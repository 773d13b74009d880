//! Refuses a row that would take a default although the file looks as if it says otherwise.

use punctual_shared::domain::{Invalid, Status, TriggerTime, Zone, quoted};

use super::{header::Header, records::Record};
use crate::notifications::{NotificationFields, OnConflict};

/// Parts of the names that people give to a column of recipients.
const RECIPIENT_WORDS: [&str; 16] = [
    "recipient",
    "address",
    "mail",
    "phone",
    "mobile",
    "url",
    "webhook",
    "token",
    "chat",
    "收件",
    "接收",
    "邮箱",
    "郵箱",
    "手机",
    "电话",
    "地址",
];
const MIN_PHONE_DIGITS: usize = 7;

/// A row goes to the log by default only if its file has no recipients at all. `fields` has its defaults filled in.
pub fn check_recipient(
    fields: &NotificationFields,
    has_own_recipient: bool,
    record: &Record,
    header: &Header,
) -> Result<(), Invalid> {
    let names_recipients = |name: &str| RECIPIENT_WORDS.iter().any(|word| name.to_lowercase().contains(word));
    if has_own_recipient {
        return Ok(());
    } else if fields.to.is_some() || fields.channel.is_some() || fields.contact.is_some() {
        return refuse_unread(record, header, "to", |name, cell| {
            fields.to.is_some() && names_recipients(name) && is_address(cell)
        });
    }
    if let Some(field) = ["to", "channel"].into_iter().find(|field| header.fields.contains(&Some(field))) {
        return Err(Invalid::new(field, "is empty; fill it in, or give the channel log to have it only logged"));
    }
    refuse_unread(record, header, "to", |name, cell| names_recipients(name) || is_address(cell))
}

/// A local time or a window takes a default zone only if the row gives none. `own` has no defaults filled in.
pub fn check_zone(
    own: &NotificationFields,
    defaults: &NotificationFields,
    record: &Record,
    header: &Header,
) -> Result<(), Invalid> {
    let time = if own.has_time() { &own.trigger_time } else { &defaults.trigger_time };
    let needs_zone = matches!(time, Some(TriggerTime::Local(_))) || own.window.is_some() || defaults.window.is_some();
    if own.time_zone.is_some() || !needs_zone {
        return Ok(());
    }
    refuse_unread(record, header, "timeZone", |name, cell| {
        let is_offset = cell.starts_with(['+', '-']) && cell.contains(':');
        name.contains("时区") && !cell.is_empty() || (cell.contains('/') || is_offset) && cell.parse::<Zone>().is_ok()
    })
}

/// Refuses a row that asks for what an import cannot do: a cancel, or the correction of a notification with no key.
pub fn check_edit_of_export(
    record: &Record,
    header: &Header,
    stored: Option<Status>,
    on_conflict: OnConflict,
    has_key: bool,
) -> Result<(), Invalid> {
    let status = header.status_column.and_then(|index| record.cells().nth(index)?).unwrap_or_default();
    let says_cancelled = matches!(status.to_ascii_lowercase().as_str(), "cancelled" | "canceled");
    match stored {
        Some(Status::Pending) if says_cancelled => {
            Err(Invalid::new("status", "is read-only; cancel with DELETE /api/notifications/{id}"))
        }
        Some(Status::Pending) if on_conflict == OnConflict::Replace && !has_key => {
            Err(Invalid::new("key", "is empty, so nothing can be replaced; remove the row, and change it with PATCH"))
        }
        None if says_cancelled && status != Status::Cancelled.as_str() => {
            Err(Invalid::new("status", "says cancelled; remove the row, or send it all the same with ignore=status"))
        }
        _ => Ok(()),
    }
}

/// Refuses the first column that is not read and whose name or cell `looks_like` the `field`.
fn refuse_unread(
    record: &Record,
    header: &Header,
    field: &str,
    looks_like: impl Fn(&str, &str) -> bool,
) -> Result<(), Invalid> {
    let cell = |index: usize| record.cells().nth(index).flatten().unwrap_or_default().trim();
    let Some((_, name)) = header.unexplained.iter().find(|(index, name)| looks_like(name, cell(*index))) else {
        return Ok(());
    };
    let name = quoted(name);
    let advice = format!("rename it to {field} if it means that, or leave it out with the option ignore={name}");
    Err(Invalid::new(field, format!("seems to be in the column {name}, which is not a field; {advice}")))
}

/// Whether it looks like a URL, a push subscription, an e-mail address or a phone number.
fn is_address(cell: &str) -> bool {
    let is_mail = cell.split_once('@').is_some_and(|(name, domain)| !name.is_empty() && domain.contains('.'));
    let is_phone = cell.trim_start_matches('\'').starts_with('+')
        && cell.bytes().filter(u8::is_ascii_digit).count() >= MIN_PHONE_DIGITS;
    let is_national_phone = (10..=11).contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit());
    cell.contains("://") || is_mail || is_phone || is_national_phone
}
