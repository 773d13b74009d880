//! What an operator asks of the store. Each answer reads a bounded range of one index, so its cost does not grow with
//! the tables, and it says when it stopped at that bound.

mod activity;
mod failures;
mod groups;
mod punctuality;
mod waiting;

pub use activity::{ActivityBucket, Buckets};
pub use failures::FailedRow;
pub use groups::{GroupPlace, GroupSpan};
pub use punctuality::UnsentCounts;
pub use waiting::WaitingRow;
