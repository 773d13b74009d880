//! What tells an operator how things stand. The console and the command line are built on it.

mod activity;
mod backlogs;
mod failures;
mod pauses;
mod sources;
mod status;
mod unsettled;
mod waiting;

pub use activity::{Activity, ActivityOptions};
pub use backlogs::Backlog;
pub use failures::{Dismissed, FailureFilter, Failures};
pub use status::{ServiceStatus, StatusOptions};
