//! Tells a repeated request from a different one.

use punctual_shared::domain::long_numbers;
use serde_json::{Value, json};

/// One text for all spellings of a request. `words` are its channel, recipient, title and content. Hashes of it are
/// stored, so its form must not change.
pub(crate) fn canonical_text(
    options: Value,
    words: [Option<&str>; 4],
    data: Option<&str>,
    group: Option<&str>,
    is_shared: bool,
) -> String {
    let ([channel, to, title, content], parsed) = (words, data.and_then(|text| text.parse::<Value>().ok()));
    let mut request = json!([options, [channel, to, title, content, parsed, group]]);
    request.sort_all_objects();
    // Parsing loses the digits of long numbers.
    let mut suffix: Vec<&str> = long_numbers(data.unwrap_or_default()).chain(is_shared.then_some("shared")).collect();
    suffix.sort_unstable();
    request.to_string() + &suffix.join(" ")
}

/// `options` with a list of `more`. A request that gives none of those keeps the form that stored hashes have.
pub(crate) fn with_given(options: Value, more: Value) -> Value {
    if more.as_array().into_iter().flatten().all(Value::is_null) { options } else { json!([options, more]) }
}
