//! A contact's inbox: its list, and the stream of its new items.

pub(crate) mod feed;
mod list;
mod stream;

pub use list::{InboxItemView, InboxOwner, InboxPage};
pub use stream::InboxStream;
