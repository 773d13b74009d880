//! The channels that an app can use, and those that it makes for itself.

mod loading;
mod requests;
mod trial;
mod view;

pub use trial::{Trial, TrialResult};
pub use view::{ChannelList, ChannelSettings, ChannelView};
