//! Keeps track of this process's places under caps for the whole pool, so that a claim can reuse one at once. No I/O.

use std::{collections::HashMap, time::Duration};

use punctual_shared::domain::{
    AttemptOutcome, AttemptResult, ClaimedNotification, DestinationId, Moment, NotificationId,
};

/// A place under a cap turns over quickly if its send is over this soon after its claim.
const QUICK_SEND: Duration = Duration::from_millis(250);
/// For this long after a row was sent, a claim may free its place without seeing its record.
const UNRECORDED_FOR: Duration = Duration::from_secs(1);

/// The places that this process holds under caps for the whole pool, and those that it has left since its last claim.
#[derive(Default)]
pub(crate) struct Places {
    /// By row: its target, and when it was claimed.
    held: HashMap<NotificationId, (DestinationId, Moment)>,
    left: HashMap<DestinationId, Left>,
    /// The targets whose lanes have not yet been told of a place that was left.
    untold: Vec<DestinationId>,
}

#[derive(Default)]
struct Left {
    sent: Vec<(NotificationId, Moment)>,
    first_claimed: Option<Moment>,
}

impl Places {
    pub fn hold(&mut self, rows: &[ClaimedNotification], now: Moment) {
        self.held.extend(rows.iter().map(|row| (row.notification.id, (row.lane.target, now))));
    }

    pub(super) fn note_end(&mut self, result: &AttemptResult) {
        let Some((target, claimed)) = self.held.remove(&result.id()) else { return };
        let left = self.left.entry(target).or_default();
        left.first_claimed = Some(left.first_claimed.map_or(claimed, |first| first.min(claimed)));
        // After any other outcome, or after its lease, the row may be claimed again and hold a new place by the same id.
        if result.outcome == AttemptOutcome::Sent {
            left.sent.push((result.id(), result.claimed.lease_until.min(result.ended + UNRECORDED_FOR)));
        }
        self.untold.push(target);
    }

    pub fn take_untold(&mut self) -> Vec<DestinationId> {
        std::mem::take(&mut self.untold)
    }

    pub fn has_left_any(&self, target: DestinationId) -> bool {
        self.left.contains_key(&target)
    }

    /// For a claim: the rows that have been sent since the last one, each with the time until which that frees its place,
    /// and whether all the places of this process turn over quickly.
    pub fn take_left(&mut self, target: DestinationId, now: Moment) -> (Vec<(NotificationId, Moment)>, bool) {
        let Left { sent, first_claimed } = self.left.remove(&target).unwrap_or_default();
        let held = self.held.values().filter(|(of, _)| *of == target).map(|(_, claimed)| *claimed);
        let is_quick = !sent.is_empty() && held.chain(first_claimed).all(|claimed| now < claimed + QUICK_SEND);
        (sent, is_quick)
    }
}
