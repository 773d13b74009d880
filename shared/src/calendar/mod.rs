//! The rules of schedules and events. No I/O.

mod cron;
mod event;
mod misfire;
mod schedule;
mod template;
mod timing;

pub use cron::{Cron, Dialect};
pub use event::{Booking, Event, Plan, VersionConflict, reminder_time, slot};
pub(crate) use misfire::CONFIRM_AFTER;
pub use misfire::Misfire;
pub use schedule::{Definition, LOOK_AHEAD, Schedule, ScheduleStatus};
pub use template::Template;
pub use timing::{LocalDate, Rhythm, Timing};
