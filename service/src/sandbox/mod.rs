//! What an application's tests ask of a sandbox: to move its clock, and to say what it has sent.

mod clock;
mod sent;

pub use clock::{Advance, AdvanceRequest, ClockView, SandboxClock};
pub use sent::SentList;
