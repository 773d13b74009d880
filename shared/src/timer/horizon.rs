//! Arms rows from the table: those that have come within the horizon, or all of them after a loss.
//!
//! Whoever writes a row arms it if it is within the horizon after the commit. One watermark for the whole pool says how
//! far the rest have been armed, so arming writes nothing to the rows.

use std::time::Duration;

use tokio::time::timeout;

use super::{Timer, TimerKind, broker::PublisherConnection};
use crate::{
    domain::{Moment, Position},
    store::{Announcement, StoreError},
};

const PAGE: usize = 5000;
pub(super) const NOTE_LIMIT: Duration = Duration::from_millis(500);

impl Timer {
    /// Arms the rows between the watermark and the horizon, and returns how many. Without a broker's timer there is
    /// nothing to do: a consumer that has none reads the table.
    pub async fn arm_horizon(&self) -> Result<usize, StoreError> {
        let store = &self.0.store;
        let mut armed = 0;
        while self.timing_connection().is_some()
            && let Some(from) = store.reader().armed_until().await?
        {
            let until = self.horizon();
            let mut page = store.reader().pending(from, until, PAGE).await?;
            let is_last = page.len() < PAGE;
            let next = page.last().filter(|_| !is_last).map_or(Position::after(until), |alarm| alarm.at).next();
            self.publish(&mut page).await?;
            armed += page.len();
            // If the watermark has moved, whoever moved it carries on.
            if !store.writer().advance_armed(from, next).await? || is_last {
                break;
            }
        }
        Ok(armed)
    }

    pub(super) async fn arm_horizon_anew(&self) -> Result<(), StoreError> {
        let store = &self.0.store;
        let Some(connection) = self.timing_connection() else {
            self.note_table_timer().await;
            return store.announce(Announcement::Due { from: Moment(0), until: self.horizon() }).await;
        };
        store.writer().rewind_armed().await?;
        store.writer().set_armed_timer(connection.kind().number()).await?;
        self.arm_horizon().await.map(drop)
    }

    /// Whether the broker still has what was armed before this process started, so that a second copy would only fill it.
    pub(super) async fn has_kept_alarms(&self, connection: &dyn PublisherConnection) -> bool {
        let armed = self.0.store.reader().armed_timer().await;
        connection.kind() != TimerKind::Table
            && connection.was_set_up()
            && armed.ok() == Some(connection.kind().number())
    }

    /// A process that was killed may have saved rows and not published their alarms. They cannot be told from the others,
    /// so consumers read the table as well for one horizon, which costs the broker nothing.
    pub(super) async fn make_up_for_kill(&self) {
        let until = *self.0.in_doubt_until.get_or_init(|| self.horizon());
        let _ = timeout(NOTE_LIMIT, self.0.store.announce(Announcement::Due { from: Moment(0), until })).await;
    }

    /// Tells whoever connects next that some alarms are in no broker. If this fails, the reconciler makes up for them.
    pub(super) async fn note_table_timer(&self) {
        let _ = timeout(NOTE_LIMIT, self.0.store.writer().set_armed_timer(TimerKind::Table.number())).await;
    }
}
