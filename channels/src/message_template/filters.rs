//! The filters that a template may use, and how one is run.

use minijinja::{
    Error, ErrorKind, State, Value,
    value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args},
};

use super::{
    datetime,
    error::{incomplete, invalid},
    filter_cost::cost,
    rendering::Rendering,
    stand_in::StandIn,
};

#[rustfmt::skip]
pub(super) const FILTERS: [&str; 40] = [
    "abs", "capitalize", "count", "d", "datetime", "default", "dictsort", "e", "escape", "first", "float", "format",
    "int", "items", "join", "last", "length", "lines", "list", "lower", "map", "max", "min", "reject", "rejectattr",
    "replace", "reverse", "round", "safe", "select", "selectattr", "sort", "split", "string", "sum", "title",
    "tojson", "trim", "upper", "urlencode",
];
/// These look at one item of their input at most, so they stay cheap in a loop over a long list.
const SHALLOW: [&str; 4] = ["count", "first", "last", "length"];
/// These work on text, so a number is given to them as it was written.
const TEXTUAL: [&str; 13] = [
    "capitalize",
    "e",
    "escape",
    "lines",
    "lower",
    "replace",
    "safe",
    "split",
    "string",
    "title",
    "trim",
    "upper",
    "urlencode",
];

/// Pays for the filter `name`, and then runs it. `expression` is the source of `input`.
pub(super) fn apply(
    state: &mut State<'_, '_>,
    input: Value,
    name: &str,
    expression: &str,
    arguments: Rest<ValueOrKwargs>,
) -> Result<Value, Error> {
    let rendering = Rendering::of(state)?;
    let mut arguments = arguments.into_values();
    let is_shallow = SHALLOW.contains(&name) && input.kind() != ValueKind::Map;
    let weight = if is_shallow { Default::default() } else { rendering.weigh(&input, expression)? };
    let mut argument_steps = 0;
    let mut has_stand_in = weight.has_stand_in;
    for argument in &arguments {
        let weight = rendering.weigh(argument, expression)?;
        argument_steps += weight.steps;
        has_stand_in |= weight.has_stand_in;
    }
    if has_stand_in {
        return Ok(StandIn::value());
    }
    let input = match input.kind() {
        ValueKind::Map if name == "urlencode" => input,
        _ if TEXTUAL.contains(&name) => rendering.text(&input),
        _ => input,
    };
    if name == "replace" {
        arguments.iter_mut().take(2).for_each(|argument| *argument = rendering.text(argument));
    }
    rendering.meter.spend(cost(name, &input, &weight, &arguments, argument_steps)?)?;
    if name == "datetime" {
        return datetime::format(&input, &arguments, &rendering.zone, rendering.locale.as_deref());
    }
    if name == "join" {
        let (separator, attribute, named): (Option<Value>, Option<&str>, Kwargs) = from_args(&arguments)?;
        let texts = texts_to_join(&rendering, &input, attribute.or(named.get("attribute")?), expression)?;
        named.assert_all_used()?;
        return state.apply_filter(name, &[texts, rendering.text(&separator.unwrap_or_else(|| "".into()))]);
    }
    arguments.insert(0, input);
    let output = state.apply_filter(name, &arguments).map_err(|error| match error.kind() {
        ErrorKind::OutOfFuel | ErrorKind::UndefinedError => error,
        _ => invalid(format!("the filter `{name}` cannot take `{expression}` with these arguments")),
    })?;
    match output.as_str() {
        Some(json) if name == "tojson" => Ok(Value::from_safe_string(rendering.spellings.restore(json))),
        _ if is_shallow => Ok(output),
        _ => collect(state, output),
    }
}

/// The items for `join` as text. An attribute is picked here, since the engine would take a missing one as empty.
fn texts_to_join(
    rendering: &Rendering,
    list: &Value,
    attribute: Option<&str>,
    expression: &str,
) -> Result<Value, Error> {
    let texts = list.try_iter()?.map(|item| {
        let mut path = attribute.into_iter().flat_map(|path| path.split('.'));
        let item = path.try_fold(item, |item, name| item.get_attr(name).ok()).filter(|item| !item.is_undefined());
        item.map(|item| rendering.text(&item)).ok_or_else(|| incomplete(expression))
    });
    texts.collect::<Result<Vec<_>, _>>().map(Value::from)
}

/// Turns a lazy sequence into a list, since lazy ones could be stacked until each item takes any time to reach.
pub(super) fn collect(state: &State<'_, '_>, value: Value) -> Result<Value, Error> {
    if !matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) {
        return Ok(value);
    }
    let rendering = Rendering::of(state)?;
    let items = value.try_iter()?.map(|item| rendering.meter.spend(2).map(|()| item));
    items.collect::<Result<Vec<_>, _>>().map(Value::from)
}
