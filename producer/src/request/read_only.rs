//! The fields that answers add. They may be sent back, but one that asks for a change is refused.

use punctual_shared::notification::Invalid;
use serde_json::Value;

use super::Object;

/// The read-only fields of one kind of answer, each with advice for a caller who tries to change it.
pub struct ReadOnly(pub &'static [(&'static str, &'static str)]);

impl ReadOnly {
    /// Takes these fields out of `body`, and refuses one that is neither null nor what `current` has.
    ///
    /// `is_outdated_copy` says that the body is an earlier answer, whose fields may since have moved on by themselves.
    /// Only `status` is compared then, since to ignore it could send what was meant to be cancelled.
    pub fn take(&self, body: &mut Object<'_>, current: &Value, is_outdated_copy: bool) -> Result<(), Invalid> {
        for (name, advice) in self.0 {
            let given = body.remove(name).filter(|given| !given.is_null() && (*name == "status" || !is_outdated_copy));
            if given.is_some_and(|given| given.deserialized::<Value>().ok().as_ref() != current.get(name)) {
                return Err(Invalid::new(*name, format!("is read-only; {advice}")));
            }
        }
        Ok(())
    }

    pub fn any_in(&self, body: &Object<'_>) -> bool {
        body.rest().any(|(given, _)| self.0.iter().any(|(name, _)| *name == given))
    }
}
