//! Tells a repeated request from a different one.

use punctual_shared::domain::{Notification, long_numbers};
use serde_json::{Value, json};

/// One text for all spellings of a request for `notification`. Hashes of it are stored, so its form must not change.
pub(crate) fn canonical_text(options: Value, notification: &Notification, is_shared: bool) -> String {
    let Notification { channel, to, title, content, data, group, .. } = notification;
    let (data, parsed) = (data.as_deref(), data.as_ref().and_then(|text| text.parse::<Value>().ok()));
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

/// The fields of `notification` that go through the pipeline, as a list for [`with_given`].
pub(crate) fn pipeline_fields(Notification { contact, template, digest, extras, .. }: &Notification) -> Value {
    let (then, if_past) = ((!extras.then.is_empty()).then_some(&extras.then), extras.is_sent_if_past.then_some("send"));
    json!([
        contact,
        template,
        digest,
        extras.category,
        extras.locale,
        extras.check,
        then,
        if_past,
        extras.complete_within,
        extras.options
    ])
}
