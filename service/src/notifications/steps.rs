//! Reads the steps of a chain.

use punctual_shared::domain::{Invalid, Period, Step};
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::openapi::{ArrayBuilder, ObjectBuilder};

use crate::{
    input::{Object, field_names, read, value},
    limits,
};

/// A step has its time, its place and its owner from the one before it.
const NOT_IN_STEP: [&str; 9] =
    ["triggerTime", "delay", "key", "then", "digest", "completeWithin", "shared", "app", "owner"];

#[derive(Deserialize)]
struct Wait {
    #[serde(default, deserialize_with = "read::delay")]
    after: Option<Period>,
}

pub(super) fn steps_schema() -> ArrayBuilder {
    let description = "The later steps of its chain. Each has the fields in which it differs from the one before it, and \
                       perhaps `after`: how long after that one was sent it goes, unless someone has acknowledged.";
    ArrayBuilder::new().items(ObjectBuilder::new()).max_items(Some(limits::CHAIN_STEPS)).description(Some(description))
}

/// `read_fields` reads a notification's fields from a step, whose members are among `known`.
pub(super) fn read_steps(
    raw: &RawValue,
    known: &[&str],
    read_fields: impl Fn(&Object<'_>, Option<Period>) -> Result<Step, Invalid>,
) -> Result<Vec<Step>, Invalid> {
    let read = |step: Object<'_>| {
        step.refuse_unknown(&[field_names::<Wait>(), known])?;
        match NOT_IN_STEP.into_iter().find(|name| step.has(name)) {
            Some(name @ ("triggerTime" | "delay")) => Err(Invalid::new(name, "has no place in a step; give after")),
            Some(name) => Err(Invalid::new(name, "has no place in a step; put it on the notification")),
            None => read_fields(&step, step.read::<Wait>()?.after),
        }
    };
    let steps = value::items(raw, limits::CHAIN_STEPS).map_err(|reason| Invalid::new("then", reason))?.into_iter();
    steps.enumerate().map(|(index, step)| Object::read_at(step, &format!("then[{index}]"), read)).collect()
}
