//! What the guards and filters of one rendering share.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use minijinja::{
    Error, State, Value,
    value::{Object, ValueKind},
};
use punctual_shared::domain::Zone;

use super::{
    Effort, TemplateValues,
    error::{incomplete, invalid, too_costly},
    meter::{Meter, steps_for_bytes},
    stand_in::StandIn,
    values::MAX_DEPTH,
};
use crate::numbers::Spellings;

/// The variable that holds the rendering. It is no identifier, so a template can neither read nor hide it.
const SELF: &str = "#rendering";
/// Printing only copies, and the room bounds its memory, so it is cheaper than other work on text.
const PRINTED_BYTES_PER_STEP: usize = 64;

#[derive(Debug)]
pub(super) struct Rendering {
    pub meter: Meter,
    pub spellings: Arc<Spellings>,
    pub zone: Zone,
    pub locale: Option<String>,
    variables: Vec<(&'static str, Value)>,
    /// How many more bytes the part that is being rendered may print.
    room: AtomicUsize,
}

/// What a walk through the whole of a value found.
#[derive(Default)]
pub(super) struct Weight {
    pub steps: usize,
    /// In bytes.
    pub longest_text: usize,
    pub has_stand_in: bool,
}

impl Rendering {
    pub fn new(
        variables: Vec<(&'static str, Value)>,
        spellings: Arc<Spellings>,
        values: &TemplateValues<'_>,
        effort: Effort,
    ) -> Arc<Self> {
        let (zone, locale) = (values.zone.clone(), values.locale.map(String::from));
        Arc::new(Self { meter: Meter::new(effort), spellings, zone, locale, variables, room: AtomicUsize::new(0) })
    }

    pub fn of(state: &State<'_, '_>) -> Result<Arc<Self>, Error> {
        state.lookup(SELF).and_then(|it| it.downcast_object()).ok_or_else(|| invalid("no rendering is under way"))
    }

    pub fn begin_part(&self, max_bytes: usize) {
        self.room.store(max_bytes, Relaxed);
    }

    pub fn take_room(&self, bytes: usize) -> Result<(), Error> {
        let room = self.room.load(Relaxed).checked_sub(bytes).ok_or_else(|| too_costly("the text grows too long"))?;
        self.room.store(room, Relaxed);
        self.meter.spend(bytes / PRINTED_BYTES_PER_STEP)
    }

    /// `value` as text. A number from JSON has the digits that it was written with, and null is empty.
    pub fn text(&self, value: &Value) -> Value {
        match value.kind() {
            ValueKind::String => value.clone(),
            ValueKind::None => "".into(),
            _ => self.spellings.of(value).map_or_else(|| value.to_string().into(), Value::from),
        }
    }

    /// Pays for reading all of `value`, which `expression` gave. An item that is held twice is paid for twice.
    pub fn weigh(&self, value: &Value, expression: &str) -> Result<Weight, Error> {
        let mut weight = Weight::default();
        self.walk(value, expression, 0, &mut weight).map(|()| weight)
    }

    /// Pays as it goes, so that it stops early in a value that is too large.
    fn walk(&self, value: &Value, expression: &str, depth: usize, weight: &mut Weight) -> Result<(), Error> {
        if value.is_undefined() {
            return Err(incomplete(expression));
        }
        // The allowance is for the lists and objects in which `items` and `contact` hold their JSON.
        if depth > MAX_DEPTH + 2 {
            return Err(too_costly("a value is nested too deeply"));
        }
        let bytes = value.as_str().or_else(|| self.spellings.of(value)).map_or(0, str::len);
        let steps = 1 + steps_for_bytes(bytes);
        self.meter.spend(steps)?;
        weight.steps += steps;
        weight.longest_text = weight.longest_text.max(bytes);
        weight.has_stand_in |= StandIn::is(value);
        for item in value.as_object().and_then(|object| object.try_iter()).into_iter().flatten() {
            self.walk(&item, expression, depth + 1, weight)?;
            if value.kind() == ValueKind::Map {
                self.walk(&value.get_item(&item)?, expression, depth + 1, weight)?;
            }
        }
        Ok(())
    }
}

impl Object for Rendering {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        if key == SELF {
            return Some(Value::from_dyn_object(self.clone()));
        }
        self.variables.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone())
    }
}
