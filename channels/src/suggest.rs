//! Helps with a name that was mistyped.

use punctual_shared::domain::nearest_name;

/// The end of a message about a name that is not among `known`.
pub(crate) fn suggest(given: &str, known: &[&str]) -> String {
    match nearest_name(given, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of {}", known.join(", ")),
    }
}
