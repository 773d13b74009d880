//! The value of `contact` while a notification is checked, when the real contact is not yet known.

use std::{fmt, sync::Arc};

use minijinja::{
    Value,
    value::{Enumerator, Object},
};

/// Has every field, and each of them is a stand-in again. So is whatever a filter makes of it.
#[derive(Debug)]
pub(super) struct StandIn;

impl StandIn {
    pub fn value() -> Value {
        Value::from_object(Self)
    }

    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Self>().is_some()
    }
}

impl Object for StandIn {
    fn get_value(self: &Arc<Self>, _key: &Value) -> Option<Value> {
        Some(Value::from_dyn_object(self.clone()))
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Empty
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("?")
    }
}
