//! Judges a run by punctual's promises. It has no I/O, and shares no code with what it judges.

mod chains;
mod check;
mod contacts;
mod deadline;
mod digests;
mod excuses;
mod history;
mod index;
#[cfg(test)]
mod people_tests;
#[cfg(test)]
mod tests;

pub use chains::{Ack, Chain};
pub use check::{Broken, Verdict, Violation, check};
pub use contacts::{Contact, Profile};
pub use deadline::Timeliness;
pub use digests::Item;
pub use history::{Asked, Cancel, Fault, Harm, History, Letter, Millis, Move, Reaction, Row, Series, Span, Webhook};
