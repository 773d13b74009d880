//! Judges a run by punctual's promises. It has no I/O, and shares no code with what it judges.

mod check;
mod deadline;
mod excuses;
mod history;
#[cfg(test)]
mod tests;

pub use check::{Broken, Verdict, Violation, check};
pub use deadline::Timeliness;
pub use history::{Asked, Cancel, Fault, Harm, History, Letter, Millis, Move, Reaction, Row, Series, Span, Webhook};
