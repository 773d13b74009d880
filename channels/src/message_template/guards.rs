//! The filters that `rewrite` puts around a template's expressions. A template cannot spell their names.
//!
//! Where a guard takes an `expression`, that is the source of its value, for an error to quote.

use minijinja::{Environment, Error, State, Value, value::ValueKind};

use super::{
    error::{invalid, undefined},
    filters,
    meter::steps_for_bytes,
    rendering::Rendering,
    stand_in::StandIn,
};

pub(super) const APPLY: &str = "#apply";
pub(super) const COLLECT: &str = "#collect";
pub(super) const DEFINED: &str = "#defined";
pub(super) const KEY: &str = "#key";
pub(super) const MULTIPLY: &str = "#multiply";
pub(super) const OPERAND: &str = "#operand";
pub(super) const PRINT: &str = "#print";
pub(super) const SLICED: &str = "#sliced";
pub(super) const SPEND: &str = "#spend";

/// Passing over an item is much less work than an operation.
const SKIPS_PER_STEP: usize = 4;

pub(super) fn register(environment: &mut Environment<'_>) {
    environment.add_filter(APPLY, filters::apply);
    environment.add_filter(COLLECT, filters::collect);
    environment.add_filter(DEFINED, defined);
    environment.add_filter(KEY, key);
    environment.add_filter(MULTIPLY, multiply);
    environment.add_filter(OPERAND, operand);
    environment.add_filter(PRINT, print);
    environment.add_filter(SLICED, sliced);
    environment.add_filter(SPEND, spend);
}

/// Pays for the operations of one round of a loop. It is always true, so that it can lead a condition.
fn spend(state: &State<'_, '_>, steps: usize) -> Result<bool, Error> {
    Rendering::of(state)?.meter.spend(steps).map(|()| true)
}

/// Guards a value whose items will not be read. A text is still paid for, since finding a character scans it.
fn defined(state: &State<'_, '_>, value: &Value, expression: &str) -> Result<Value, Error> {
    if value.is_undefined() {
        return Err(undefined(expression));
    }
    if let Some(text) = value.as_str() {
        spend(state, steps_for_bytes(text.len()))?;
    }
    Ok(value.clone())
}

/// Guards a value that is sliced, which may step through all of its items or characters but reads none of them.
fn sliced(state: &State<'_, '_>, value: &Value, expression: &str) -> Result<Value, Error> {
    spend(state, value.len().unwrap_or(0) / SKIPS_PER_STEP)?;
    defined(state, value, expression)
}

/// Guards a value that may be read in full.
fn operand(state: &State<'_, '_>, value: &Value, expression: &str) -> Result<Value, Error> {
    if value.is_undefined() {
        return Err(undefined(expression));
    }
    Rendering::of(state)?.weigh(value, expression)?;
    Ok(value.clone())
}

/// Guards a subscript. A stand-in would find nothing, and `data.greetings[contact.locale]` would seem undefined.
fn key(state: &State<'_, '_>, value: &Value, expression: &str) -> Result<Value, Error> {
    if StandIn::is(value) { Err(invalid("the contact is not known yet")) } else { operand(state, value, expression) }
}

/// Guards what is written to the output.
fn print(state: &State<'_, '_>, value: &Value, expression: &str) -> Result<Value, Error> {
    if value.is_undefined() {
        return Err(undefined(expression));
    }
    let rendering = Rendering::of(state)?;
    // A text is paid for when it takes its room.
    if value.kind() != ValueKind::String {
        rendering.weigh(value, expression)?;
    }
    let text = rendering.text(value);
    rendering.take_room(text.as_str().map_or(0, str::len))?;
    Ok(text)
}

/// Stands for `*`. The engine's own would repeat a list or a text before the result could be paid for.
fn multiply(state: &State<'_, '_>, left: &Value, right: &Value) -> Result<Value, Error> {
    if StandIn::is(left) || StandIn::is(right) {
        return Ok(StandIn::value());
    }
    if let Some((text, times)) = left.as_str().zip(right.as_usize()).or(right.as_str().zip(left.as_usize())) {
        spend(state, steps_for_bytes(text.len().saturating_mul(times)).saturating_mul(2))?;
        return Ok(text.repeat(times).into());
    }
    if left.is_integer() && right.is_integer() {
        let product = i128::try_from(left.clone())?.checked_mul(i128::try_from(right.clone())?);
        let product = product.ok_or_else(|| invalid("a product is too large"))?;
        return Ok(i64::try_from(product).map_or(product.into(), Value::from));
    }
    if left.is_number() && right.is_number() {
        return Ok((f64::try_from(left.clone())? * f64::try_from(right.clone())?).into());
    }
    Err(invalid("`*` takes two numbers, or a text and a count"))
}
