//! What can be done with a whole group.

mod change;
mod list;
mod progress;
mod shift;
mod steer;

pub use change::Affected;
pub use list::{GroupPage, GroupSearch};
pub use progress::GroupView;
pub use shift::Shift;
pub use steer::GroupPatch;
