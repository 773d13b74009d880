//! What happens to a notification after its claim. `attempt` takes it through the stages: `prepare` resolves its contact,
//! has `check` ask its app, and renders its template, and `send` sends it. `recorder` writes the result.

mod attempt;
mod check;
mod check_circuits;
mod places;
mod prepare;
pub(crate) mod recorder;
mod send;

pub(crate) use attempt::DestinationSignal;
pub(crate) use check_circuits::CheckCircuits;
pub(crate) use recorder::{AckGuards, Recorder, Unrecorded};
