//! What can be done with schedules. Each write takes back and prepares firings in the same transaction.

mod change;
mod create;
mod cron_shorthand;
mod definition;
mod find;
mod following;
mod jobs;
mod prepare;
mod preview;
mod put;
mod revise;
mod timing;
mod view;

pub use definition::ScheduleFields;
pub use find::{ScheduleKey, SchedulePage};
pub use prepare::PreparedFirings;
pub use preview::{Preview, PreviewFields};
pub use view::ScheduleView;
