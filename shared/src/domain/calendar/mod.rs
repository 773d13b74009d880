//! The rules of schedules and events. No I/O.

mod cron;
mod event;
mod misfire;
mod runs;
mod schedule;
mod template;
mod timing;

pub use cron::{Cron, Dialect};
pub use event::{Booking, Event, ReminderChanges, VersionConflict, reminder_time, slot};
pub use misfire::{CONFIRM_AFTER, Misfire};
pub use runs::{Runs, Turn};
pub use schedule::{AFTER_RUN, Definition, LOOK_AHEAD, Schedule, ScheduleStatus};
pub use template::Template;
pub use timing::{LocalDate, Rhythm, Timing};
