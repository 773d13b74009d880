//! What an operator asks of the store. Each answer reads a bounded stretch of one index, so its cost does not grow
//! with the tables, and it says when it stopped at that bound.

mod activity;
mod failures;
mod groups;
mod punctuality;

pub use activity::{Bucket, Buckets};
pub use failures::{Cause, FailedRow, FailureGroup};
pub use groups::GroupSpan;

/// Whose rows are meant. `None` is everyone's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Whose<'a> {
    pub app: Option<&'a str>,
    pub owner: Option<&'a str>,
}

/// An answer that may have stopped short.
#[derive(Clone, Debug)]
pub struct Capped<T> {
    pub value: T,
    /// There may be more than `value` tells of.
    pub capped: bool,
}
