//! What can be done with notifications, one or many at a time.

mod ack;
mod batch;
mod bounce;
pub(crate) mod bulk;
mod cancel;
pub(crate) mod canonical;
mod complete;
pub(crate) mod context;
mod create;
mod digest;
pub(crate) mod edit;
pub(crate) mod fields;
mod find;
mod list;
mod read_only;
mod receipt;
pub(crate) mod replace;
pub(crate) mod retry;
pub(crate) mod routing;
mod search;
mod snooze;
pub(crate) mod steps;
pub(crate) mod view;

pub use batch::{Batch, BatchOptions, BatchSaved};
pub use bounce::Bounce;
pub use bulk::OnConflict;
pub use complete::Completion;
pub use create::Written;
pub use fields::NotificationFields;
pub use find::{Attempts, Chain, Target};
pub use list::{ListFilter, NotificationPage, Paging};
pub use retry::Retried;
pub use search::SearchText;
pub use snooze::Snooze;
pub use view::NotificationView;
