//! What a notification is, and the values that describe its life. No I/O.

mod alarm;
mod data;
mod destination;
mod entry;
mod failure;
mod gate;
mod hash;
mod id;
mod invalid;
mod limits;
mod moment;
mod record;
mod secret;
mod status;
mod token_access;

pub use alarm::{Alarm, Position};
pub use data::{JsonPiece, long_numbers, split_json};
pub use destination::{DestinationId, Lane, OriginId};
pub use entry::{Defaulted, Entry, Progress, Stored, due_from};
pub use failure::{Failure, Outcome};
pub use gate::{Gate, Terms, share};
pub use hash::short_hash;
pub use id::NotificationId;
pub use invalid::{Invalid, nearest_name};
pub use limits::{Limits, Rate};
pub use moment::Moment;
pub use record::{DEFAULT_APP, Notification};
pub use secret::SigningSecret;
pub use status::Status;
pub use token_access::TokenAccess;
