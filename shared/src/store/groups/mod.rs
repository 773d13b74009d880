//! Groups. A group is a label on its notifications, and has rows of its own only once it is large or has been steered.

mod corrections;
mod counts;
mod gates;
mod members;
mod states;

pub use corrections::Revisions;
pub use counts::GroupCounts;
pub(super) use counts::count_keys;
pub use members::Group;
pub(super) use states::NOT_HELD;
pub use states::{GroupHold, Steering};
