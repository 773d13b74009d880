//! The functions that structs name in `#[serde(deserialize_with)]`. Each suits a field of its type, or an optional one.

use std::{collections::BTreeSet, str::FromStr};

use punctual_shared::domain::{
    Day, JsonText, Period, RetryDelays, TimeOfDay, TriggerTime, Window, calendar::LocalDate,
};
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, value::RawValue};

use super::{object::Object, time::check_time, value};
use crate::limits;

/// The largest whole number that JavaScript holds exactly. An epoch time in microseconds fits.
const MAX_VERSION: i64 = (1 << 53) - 1;
/// A day may be named twice.
const MAX_DAYS: usize = 100;
const MAX_WORDS: usize = 16;
const MIN_PERIOD_MS: i64 = 1000;

fn with<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    check: impl FnOnce(&RawValue) -> Result<T, String>,
) -> Result<T, D::Error> {
    check(<&RawValue>::deserialize(deserializer)?).map_err(D::Error::custom)
}

/// Declares such functions, each from its type and a check of the raw value.
macro_rules! readers {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $check:expr;)+) => {$(
        $(#[$doc])*
        pub fn $name<'de, D: Deserializer<'de>, Field: From<$type>>(deserializer: D) -> Result<Field, D::Error> {
            with::<D, $type>(deserializer, $check).map(Field::from)
        }
    )+};
}

readers! {
    /// A number will do, as ids often are.
    name: String = |raw| value::name(&value::scalar(raw)?);
    owner: String = |raw| value::owner(&value::scalar(raw)?);
    app_name: String = |raw| value::app_name(&value::scalar(raw)?);
    category: String = check_category;
    categories: BTreeSet<String> = |raw| value::items(raw, limits::CATEGORIES)?.into_iter().map(check_category).collect();
    url: String = |raw| value::text(value::string(raw)?.trim(), limits::RECIPIENT_BYTES);
    template_text: String = |raw| value::text(&value::string(raw)?, limits::TEMPLATE_TEXT_BYTES);
    /// A value that is read later, by rules of its own.
    raw: Box<RawValue> = |raw| Ok(raw.to_owned());
    content: String = check_content;
    title: String = |raw| value::text(&value::string(raw)?, limits::TITLE_BYTES);
    cron: String = |raw| value::text(&value::string(raw)?, limits::CRON_BYTES);
    recipient: String = check_recipient;
    data: String = value::data;
    options: JsonText = check_options;
    time: TriggerTime = check_time;
    delay: Period = check_delay;
    lifetime: Period = check_lifetime;
    period: Period = check_period;
    window: Window = check_window;
    dates: BTreeSet<LocalDate> = |raw| value::items(raw, limits::SKIP_DATES)?.into_iter().map(parse).collect();
    days: Vec<Day> = |raw| value::items(raw, MAX_DAYS)?.into_iter().map(|day| value::scalar(day)?.into_owned().try_into()).collect();
    retry_delays: RetryDelays = check_retry_delays;
    flag: bool = check_flag;
    attempts: i32 = |raw| Ok(value::integer(raw, 1..=limits::ATTEMPTS)? as i32);
    /// The size of a page, or another count of things to show.
    count: usize = |raw| Ok(value::integer(raw, 1..=limits::PAGE_ITEMS)? as usize);
    seconds_of_day: i64 = |raw| value::integer(raw, 1..=86_400);
    version: i64 = |raw| value::integer(raw, 0..=MAX_VERSION);
}

/// For an optional field whose type is read from text.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(deserializer: D) -> Result<Option<T>, D::Error> {
    required(deserializer).map(Some)
}

/// For a required field whose type is read from text.
pub fn required<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(deserializer: D) -> Result<T, D::Error> {
    with(deserializer, parse)
}

/// For an optional list whose items are read from text. One text with spaces or commas between them will do.
pub fn words<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    with(deserializer, |raw| match value::string(raw) {
        Ok(text) => text.split([' ', ',']).filter(|word| !word.is_empty()).take(MAX_WORDS).map(str::parse).collect(),
        Err(_) => value::items(raw, MAX_WORDS)?.into_iter().map(parse).collect(),
    })
    .map(Some)
}

pub(crate) fn parse<T: FromStr<Err = String>>(raw: &RawValue) -> Result<T, String> {
    value::scalar(raw)?.parse()
}

fn check_category(raw: &RawValue) -> Result<String, String> {
    value::category(&value::scalar(raw)?)
}

fn check_content(raw: &RawValue) -> Result<String, String> {
    match value::text(&value::string(raw)?, limits::CONTENT_BYTES)? {
        text if text.is_empty() => Err("must not be empty; write what is to be said, such as \"Stand up\"".into()),
        text => Ok(text),
    }
}

/// Text, a chat's number, or a push subscription as the browser gives it.
pub(crate) fn check_recipient(raw: &RawValue) -> Result<String, String> {
    let given = if value::kind(raw) == value::OBJECT { value::data(raw)?.into() } else { value::scalar(raw)? };
    let text = given.trim();
    // One spelling for a subscription, so that a filter or a token matches it however it was written.
    match text.starts_with('{').then(|| text.parse::<Value>()) {
        Some(Ok(mut subscription)) => {
            subscription.sort_all_objects();
            value::text(&subscription.to_string(), limits::RECIPIENT_BYTES)
        }
        _ if text.is_empty() => Err("is empty; give an address, or leave it out".into()),
        _ => value::text(compact_phone_number(text).as_deref().unwrap_or(text), limits::RECIPIENT_BYTES),
    }
}

/// An international number without its spaces and punctuation. The zero of `+44 (0)20` is dialled in some countries and not
/// in others, so such a number is left for its channel to refuse.
fn compact_phone_number(text: &str) -> Option<String> {
    let is_punctuation = |c: char| c.is_whitespace() || "()-.‑–".contains(c);
    let digits = text.strip_prefix('+').filter(|rest| !rest.contains("(0"))?.replace(is_punctuation, "");
    ((7..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| format!("+{digits}"))
}

/// One spelling, so that a repeated request is known as one.
fn check_options(raw: &RawValue) -> Result<JsonText, String> {
    let mut options: Value =
        value::text(&value::data(raw)?, limits::OPTIONS_BYTES)?.parse().map_err(|_| "must be an object")?;
    options.sort_all_objects();
    JsonText::new(options.to_string()).ok_or_else(|| "must be an object".into())
}

fn check_delay(raw: &RawValue) -> Result<Period, String> {
    match parse::<Period>(raw)? {
        period if period.is_negative() => Err(format!("{period} is negative; write it like \"90s\"")),
        period => Ok(period),
    }
}

fn check_lifetime(raw: &RawValue) -> Result<Period, String> {
    match check_delay(raw)? {
        period if period.is_zero() => Err("is zero, so it would expire at once; write it like \"15m\"".into()),
        period => Ok(period),
    }
}

/// A list, or text with commas. An export writes the list into its cell as JSON.
fn check_retry_delays(raw: &RawValue) -> Result<RetryDelays, String> {
    let text = value::scalar(raw).unwrap_or(raw.get().into());
    if !text.starts_with(['[', '{']) {
        return text.parse();
    }
    let items = value::items(value::json_in_text(&text)?, RetryDelays::MAX_COUNT)?;
    RetryDelays::of(&items.into_iter().map(value::scalar).collect::<Result<Vec<_>, _>>()?)
}

/// The time between a schedule's firings.
fn check_period(raw: &RawValue) -> Result<Period, String> {
    let period: Period = parse(raw)?;
    if period.is_negative() || period.fixed_millis().is_some_and(|millis| millis < MIN_PERIOD_MS) {
        return Err(format!("{period} is less than a second; write it like \"15m\""));
    }
    Ok(period)
}

fn check_window(raw: &RawValue) -> Result<Window, String> {
    #[derive(Deserialize)]
    struct Fields {
        #[serde(deserialize_with = "required")]
        from: TimeOfDay,
        #[serde(deserialize_with = "required")]
        to: TimeOfDay,
        #[serde(default, deserialize_with = "days")]
        days: Option<Vec<Day>>,
    }
    let example = r#"a window is like {"from": "08:00", "to": "21:00"}"#;
    let object = Object::nested(raw).map_err(|cause| format!("{cause}; {example}"))?;
    let Fields { from, to, days } = object.parse().map_err(|invalid| invalid.to_string())?;
    Window::new(from, to, days)
}

/// A query or a file has it as text, and a query may give the bare name.
fn check_flag(raw: &RawValue) -> Result<bool, String> {
    match raw.get().trim_matches('"').to_ascii_lowercase().as_str() {
        "true" | "1" | "" => Ok(true),
        "false" | "0" => Ok(false),
        _ => Err("must be true or false".into()),
    }
}
