//! What happens to a notification after its claim: `send` makes the attempt, `retry` plans the next one after a failure,
//! and `recorder` writes the result.

pub(crate) mod recorder;
pub(crate) mod retry;
mod send;

pub(crate) use recorder::{AckGuards, Recorder};
pub(crate) use send::DestinationSignal;
