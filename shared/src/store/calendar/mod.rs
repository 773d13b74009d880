//! Schedules, their firings, and events.

mod events;
mod firings;
mod schedules;
mod unsent_firings;

pub use events::EventWritten;
pub use firings::{Batch, FiringWork};
pub use schedules::{ScheduleFilter, ScheduleWritten};

use super::{SLOW, Store, StoreError};
use crate::notification::Moment;

impl Store {
    /// Deletes up to `count` schedules and as many events that finished before `before`, and returns how many.
    pub async fn prune_calendars(&self, before: Moment, count: usize) -> Result<usize, StoreError> {
        let mut pruned = 0;
        for table in ["schedule", "event"] {
            let mut sql = self.sql();
            let text = format!(
                "DELETE FROM {table} WHERE id IN (
                     SELECT id FROM {table} WHERE finish_time < {} ORDER BY finish_time LIMIT {} {})",
                sql.bind(before.0),
                sql.bind(count as i64),
                sql.locking("FOR UPDATE SKIP LOCKED")
            );
            pruned += self.within(SLOW, sql.execute(&self.writer(), text)).await? as usize;
        }
        Ok(pruned)
    }
}
