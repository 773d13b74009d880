//! Headers whose text comes from a caller.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD};
use lettre::message::{
    Mailbox, Mailboxes,
    header::{Cc, HeaderName, HeaderValue, Headers},
};
use punctual_shared::domain::{Invalid, quoted};

use crate::Message;

/// How much of the content stands in for a missing title.
const SUBJECT_FROM_CONTENT: usize = 70;
const MAX_HEADERS: usize = 20;
/// With its name, a value fits the 998 bytes of a line.
const MAX_VALUE: usize = 900;
/// punctual or a server sets these, or they say who a mail is from and for.
const OWN_HEADERS: [&str; 14] = [
    "authentication-results",
    "bcc",
    "cc",
    "date",
    "dkim-signature",
    "from",
    "message-id",
    "mime-version",
    "received",
    "reply-to",
    "return-path",
    "sender",
    "subject",
    "to",
];
const OWN_PREFIXES: [&str; 3] = ["arc-", "content-", "resent-"];

/// The title, or else the start of the content, as one line.
pub(crate) fn subject(message: &Message<'_>) -> String {
    let first_line = || message.content.trim().lines().next().unwrap_or_default().chars().take(SUBJECT_FROM_CONTENT);
    let text =
        message.title.filter(|title| !title.trim().is_empty()).map_or_else(|| first_line().collect(), str::to_owned);
    text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A header that a reader will see as exactly this `text`.
pub(crate) fn text_header(name: HeaderName, text: String) -> HeaderValue {
    // lettre passes any ASCII word as it is: one that a mail program would decode, and one too long for a line.
    if !text.contains("=?") && text.split(' ').all(|word| word.len() < 70) {
        return HeaderValue::new(name, text);
    }
    let chars: Vec<_> = text.chars().collect();
    let words = chars.chunks(9).map(|chunk| format!("=?utf-8?b?{}?=", STANDARD.encode(String::from_iter(chunk))));
    HeaderValue::dangerous_new_pre_encoded(name, text, words.collect::<Vec<_>>().join("\r\n "))
}

/// For one line of ASCII that programs read, such as a URL or an id, which must not be folded or encoded.
pub(crate) fn verbatim_header(name: HeaderName, line: String) -> HeaderValue {
    HeaderValue::dangerous_new_pre_encoded(name, line.clone(), line)
}

/// Each address gets a line of its own. lettre folds none between bare addresses, so a long list would not fit.
pub(crate) fn cc_header(mailboxes: &[Mailbox]) -> HeaderValue {
    let write = |mailbox: &Mailbox| {
        let mut alone = Headers::new();
        alone.set(Cc::from(Mailboxes::from(mailbox.clone())));
        alone.to_string().trim_start_matches("Cc: ").trim_end().to_owned()
    };
    let list: Vec<String> = mailboxes.iter().map(write).collect();
    HeaderValue::dangerous_new_pre_encoded(HeaderName::new_from_ascii_str("Cc"), list.join(", "), list.join(",\r\n "))
}

/// Reads the option `headers`.
pub(crate) fn extra_headers(headers: BTreeMap<String, String>) -> Result<Vec<HeaderValue>, Invalid> {
    if headers.len() > MAX_HEADERS {
        return Err(Invalid::new("options.headers", format!("has over the limit of {MAX_HEADERS}")));
    }
    let read = |(name, value): (String, String)| {
        let refuse = |reason: &str| Invalid::new("options.headers", format!("{} {reason}", quoted(&name)));
        let is_plain = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        let header = HeaderName::new_from_ascii(name.clone()).ok().filter(|_| is_plain);
        let (header, lower) = (header.ok_or_else(|| refuse("is not the name of a header"))?, name.to_ascii_lowercase());
        if OWN_HEADERS.contains(&lower.as_str()) || OWN_PREFIXES.iter().any(|prefix| lower.starts_with(prefix)) {
            return Err(refuse("is punctual's to set; leave it out"));
        }
        if value.len() > MAX_VALUE || value.contains(char::is_control) {
            return Err(refuse(&format!("must be one line of text, of up to {MAX_VALUE} bytes")));
        }
        Ok(if value.is_ascii() { verbatim_header(header, value) } else { text_header(header, value) })
    };
    headers.into_iter().map(read).collect()
}
