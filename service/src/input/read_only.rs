//! The fields that answers add. They may be sent back, but one that asks for a change is refused.

use punctual_shared::domain::Invalid;

use super::object::Object;

/// The read-only fields of one kind of answer, each with advice for a caller who tries to change it.
pub(crate) struct ReadOnly(pub &'static [(&'static str, &'static str)]);

impl ReadOnly {
    /// Takes these fields out of `body`, and refuses one that is neither null nor what the `current` answer has.
    ///
    /// `is_outdated_copy` says that the body is an earlier answer, whose fields may since have moved on by themselves.
    /// Only `status` is compared then, since to ignore it could send what was meant to be cancelled.
    pub fn take(&self, body: &mut Object<'_>, current: &Object<'_>, is_outdated_copy: bool) -> Result<(), Invalid> {
        for (name, advice) in self.0 {
            if body.has(name) && (*name == "status" || !is_outdated_copy) && body.value(name) != current.value(name) {
                return Err(Invalid::new(*name, format!("is read-only; {advice}")));
            }
            body.remove(name);
        }
        Ok(())
    }

    pub fn any_in(&self, body: &Object<'_>) -> bool {
        body.names().any(|given| self.0.iter().any(|(name, _)| *name == given))
    }
}
