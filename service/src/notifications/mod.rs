//! What can be done with notifications, one or many at a time.

mod batch;
pub(crate) mod bulk;
mod cancel;
pub(crate) mod canonical;
pub(crate) mod context;
mod create;
pub(crate) mod edit;
pub(crate) mod fields;
mod find;
mod list;
mod read_only;
mod replace;
pub(crate) mod retry;
pub(crate) mod view;

pub use batch::{Batch, BatchOptions, BatchSaved};
pub use bulk::OnConflict;
pub use create::Written;
pub use fields::NotificationFields;
pub use find::{Attempts, Target};
pub use list::{ListFilter, NotificationPage, Paging};
pub use retry::Retried;
pub use view::NotificationView;
