//! The templates that apps store, which are rendered when a notification is sent.
//!
//! An app is not trusted with the process's time or memory. MiniJinja's fuel does not bound either, since one
//! instruction may print or compare a list that holds itself a billion times. So a text is held to a small language
//! (`outline`), and its syntax tree is rewritten (`rewrite`) to pass each value through a guard (`guards`) before
//! anything works on it. The guards pay for that work in advance (`meter`), and refuse undefined values.

mod datetime;
mod error;
mod filter_cost;
mod filters;
mod guards;
mod language;
mod meter;
mod outline;
mod part;
mod program;
mod rendering;
mod rewrite;
mod source;
mod stand_in;
mod template;
#[cfg(test)]
mod tests;
mod values;

pub use error::RenderError;
pub use meter::Effort;
pub use source::{TemplateSource, TemplateText};
pub use template::{MessageTemplate, Rendered};
pub use values::{ContactValues, TemplateValues};
