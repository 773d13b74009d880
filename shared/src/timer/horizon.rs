//! Arms rows from the table: those that have come within the horizon, or all of them after a loss.
//!
//! Whoever writes a row arms it if it is within the horizon after the commit. One watermark for the whole pool says how
//! far the rest have been armed, so arming writes nothing to the rows.

use super::Timer;
use crate::{
    domain::{Moment, Position},
    store::{Announcement, StoreError},
};

const PAGE: usize = 5000;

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
        if self.timing_connection().is_none() {
            return store.announce(Announcement::Due { from: Moment(0), until: self.horizon() }).await;
        }
        store.writer().rewind_armed().await?;
        self.arm_horizon().await.map(drop)
    }
}
