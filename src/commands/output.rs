//! All that the commands print. Nothing passes here that a terminal would obey, and a closed pipe is a quiet end.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;
use comfy_table::{Table, presets::NOTHING};
use punctual_channels::public_recipient;
use punctual_shared::domain::Zone;
use serde::Deserialize;
use serde_json::Value;

/// The most characters of a user's text in one cell of a list.
const CELL_CHARS: usize = 48;

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

impl Output {
    /// Prints `json`, or what `for_people` does.
    pub fn either(self, json: &str, for_people: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
        // In JSON these can only be inside strings, where an escape means the same.
        let escape = |c: char| if c.is_ascii_whitespace() { " ".into() } else { format!("\\u{:04x}", u32::from(c)) };
        if self.json { bytes(format!("{}\n", escaped(json, escape)).as_bytes()) } else { for_people() }
    }
}

/// Whoever was reading has seen enough.
#[derive(Debug)]
struct PipeClosed;

impl std::fmt::Display for PipeClosed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("standard output was closed")
    }
}

/// For text that holds nothing of a user's, or that goes to a file.
pub fn bytes(bytes: &[u8]) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(anyhow::Error::msg(PipeClosed)),
        written => written.context("cannot write to standard output"),
    }
}

pub fn line(text: &str) -> anyhow::Result<()> {
    bytes(format!("{}\n", printable(text)).as_bytes())
}

/// A line for the person, which a pipe does not get.
pub fn aside(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// Ends a command that has failed, unless all that failed is a reader who left.
pub fn exit_with(error: anyhow::Error) -> anyhow::Result<()> {
    if error.is::<PipeClosed>() {
        return Ok(());
    }
    aside(&format!("error: {error:#}"));
    std::process::exit(1)
}

/// Columns with a heading each, or with none.
pub fn table<const N: usize>(
    headings: Option<[&str; N]>,
    rows: impl IntoIterator<Item = [String; N]>,
) -> anyhow::Result<()> {
    let mut table = Table::new();
    table.load_style(NOTHING);
    table.add_rows(headings.map(|row| row.map(printable)));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    bytes(format!("{}\n", table.trim_fmt()).as_bytes())
}

/// A name and its value on each line, leaving out those that have none.
pub fn details<'a>(pairs: impl IntoIterator<Item = (&'a str, String)>) -> anyhow::Result<()> {
    pairs
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .try_for_each(|(name, value)| line(&format!("{name:<14}{value}")))
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The start of a text that may be long.
pub fn short(value: &Value) -> String {
    shortened(text(value))
}

/// A recipient for a list, which others may see: without the parts of a URL that may be secret.
pub fn recipient(to: &Value) -> String {
    shortened(public_recipient(&text(to)))
}

fn shortened(text: String) -> String {
    match text.char_indices().nth(CELL_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// An instant as clocks in `zone` show it, with their offset.
pub fn time(value: &Value, zone: &Zone) -> String {
    let local = || {
        let moment = Deserialize::deserialize(value).ok()?;
        let (local, utc) = (zone.local(moment)?, Zone::UTC.local(moment)?);
        let minutes = local.duration_since(utc).as_mins();
        let sign = if minutes < 0 { '-' } else { '+' };
        Some(format!("{}{sign}{:02}:{:02}", local.strftime("%F %T"), minutes.abs() / 60, minutes.abs() % 60))
    };
    local().unwrap_or_else(|| text(value))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// `1 row`, `2 rows`.
pub fn counted(count: &Value, noun: &str) -> String {
    format!("{count} {noun}{}", if *count == 1 { "" } else { "s" })
}

fn printable(text: &str) -> String {
    escaped(text, |c| c.escape_default().to_string())
}

/// Control characters, and those that break a line or turn the rest of it around.
fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => out.push_str(&escape(c)),
            false => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_shown_with_its_zones_offset() {
        let shown = |zone: &str| time(&"2037-03-01T01:00:00.000Z".into(), &zone.parse().unwrap());
        assert_eq!(shown("Asia/Kathmandu"), "2037-03-01 06:45:00+05:45");
        assert_eq!(shown("America/St_Johns"), "2037-02-28 21:30:00-03:30");
    }
}
