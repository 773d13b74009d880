//! What a filter will cost, worked out from its arguments before it is run.

use minijinja::{Error, Value, value::ValueKind};

use super::{error::too_costly, meter::steps_for_bytes, rendering::Weight};

/// The most digits for `round`, and the widest indentation for `tojson`.
const MAX_SETTING: u64 = 16;
/// Escaping makes a text up to this many times longer.
const ESCAPE_GROWTH: usize = 6;
const COMPARED_BYTES_PER_STEP: usize = 128;

/// An upper bound on the filter's time and on the size of its result, given the weights of what it is handed.
pub(super) fn cost(
    name: &str,
    input: &Value,
    weight: &Weight,
    arguments: &[Value],
    argument_steps: usize,
) -> Result<usize, Error> {
    let text = input.as_str().unwrap_or_default();
    // A filter for lists takes a text as a list of characters.
    let items = if text.is_empty() { input.len().unwrap_or(0) } else { text.len() };
    // Each comparison copies both texts in lower case, and the longest text may take part in all of them.
    let comparisons = items.saturating_mul(1 + argument_steps + weight.longest_text / COMPARED_BYTES_PER_STEP);
    let weight = weight.steps;
    Ok(match name {
        "count" | "first" | "last" | "length" | "abs" | "float" | "int" | "safe" | "string" => weight,
        "capitalize" | "e" | "escape" | "lower" | "title" | "upper" | "urlencode" => 4 * weight,
        "datetime" => 8 + arguments.first().and_then(Value::as_str).map_or(8, str::len).saturating_mul(4),
        "format" => {
            placeholders(text)?.saturating_mul(argument_steps + 32 + arguments.iter().map(digits).sum::<usize>())
        }
        "replace" => weight.saturating_add(replacement_steps(input, arguments)),
        "round" => 4 + digits(input) + setting(name, arguments)?,
        "tojson" => weight.saturating_mul(4 + 2 * setting(name, arguments)?),
        "trim" if arguments.is_empty() => weight,
        "max" | "min" => weight.saturating_add(comparisons),
        "dictsort" | "sort" => weight.saturating_add(comparisons.saturating_mul(2 + items.max(1).ilog2() as usize)),
        _ => (3 * weight).saturating_add(items.saturating_mul(1 + argument_steps)),
    })
}

/// Rounding a float writes out all the digits before its point, of which there may be 308.
fn digits(value: &Value) -> usize {
    let number = value.is_number().then(|| f64::try_from(value.clone()).ok()).flatten();
    number.map_or(0, |number| number.abs().min(f64::MAX).log10() as usize)
}

/// The largest number among the arguments, whether it is given by position or by name.
fn setting(name: &str, arguments: &[Value]) -> Result<usize, Error> {
    let named = arguments.iter().filter(|it| it.is_kwargs()).filter_map(|it| it.as_object()?.try_iter_pairs());
    let values = arguments.iter().cloned().chain(named.flatten().map(|(_, value)| value));
    let size = |value: Value| match value.kind() {
        ValueKind::Number => value.as_i64().map_or(u64::MAX, i64::unsigned_abs),
        ValueKind::Bool => 2,
        _ => 0,
    };
    match values.map(size).max().unwrap_or(0) {
        largest @ ..=MAX_SETTING => Ok(largest as usize),
        _ => Err(too_costly(format!("`{name}` takes a whole number up to {MAX_SETTING}"))),
    }
}

/// Counts the placeholders of a `format`, and refuses those whose width could be large.
fn placeholders(format: &str) -> Result<usize, Error> {
    for after_percent in format.split("%%").flat_map(|piece| piece.split('%').skip(1)) {
        let flags = after_percent.split(char::is_alphabetic).next().unwrap_or_default();
        let is_wide = flags.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.trim_start_matches('0').len() > 2);
        if is_wide || flags.contains(['*', '(']) {
            return Err(too_costly("`format` takes plain placeholders such as %.2f, with widths up to 99"));
        }
    }
    Ok(format.matches('%').count())
}

fn replacement_steps(input: &Value, arguments: &[Value]) -> usize {
    let [from, to, ..] = arguments else { return 0 };
    let [text, pattern, replacement] = [input, from, to].map(|value| value.as_str().unwrap_or_default());
    // Once one of the three is safe HTML the others are escaped first, which may make matches where there were none.
    let is_html = input.is_safe() || from.is_safe() || to.is_safe();
    let escapes = if is_html && !input.is_safe() { text.matches(['<', '>', '&', '"', '\'', '/']).count() } else { 0 };
    let places = text.matches(pattern).count() + escapes * ESCAPE_GROWTH;
    let growth = if is_html && !to.is_safe() { ESCAPE_GROWTH } else { 1 };
    places.saturating_add(steps_for_bytes(places.saturating_mul(replacement.len() * growth)).saturating_mul(2))
}
