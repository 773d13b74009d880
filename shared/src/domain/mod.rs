//! Notifications, their states, times and calendars. Nothing here does any I/O.

mod alarm;
mod attempt;
pub mod calendar;
mod destination;
mod destination_state;
mod failure;
mod hash;
mod id;
mod invalid;
mod json_numbers;
mod limits;
mod moment;
mod notification;
mod priority;
mod secret;
mod status;
mod stored;
mod time;
mod token_access;

pub use alarm::{Alarm, Position};
pub use attempt::{AttemptOutcome, AttemptResult, ClaimedNotification};
pub use destination::{DestinationId, Lane, OriginId};
pub use destination_state::{DestinationPolicy, DestinationState};
pub use failure::{Failure, Outcome};
pub use hash::short_hash;
pub use id::NotificationId;
pub use invalid::{Invalid, nearest_name, quoted};
pub use json_numbers::{JsonPiece, long_numbers, split_json};
pub use limits::{Limits, Rate};
pub use moment::Moment;
pub use notification::{DEFAULT_APP, Defaulted, Notification};
pub use priority::{PerPriority, Priority};
pub use secret::SigningSecret;
pub use status::Status;
pub use stored::{Edit, Progress, StoredNotification};
#[cfg(test)]
pub(crate) use time::read_trigger_time;
pub use time::{DateOrder, Day, Period, TimeOfDay, TriggerTime, Window, Zone, ZonedWindow, check_range, check_recent};
pub use token_access::TokenAccess;
