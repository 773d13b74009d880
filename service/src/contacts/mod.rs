//! What can be done with contacts.

mod batch;
mod catching_up;
mod erase;
pub(crate) mod fields;
pub(crate) mod following;
mod requests;
pub(crate) mod save;
mod view;

pub use batch::{ContactBatch, ContactsSaved};
pub use erase::Erased;
pub use fields::ContactFields;
pub use view::{ContactPage, ContactView};
