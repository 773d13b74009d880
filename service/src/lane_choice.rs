//! Chooses the lanes of notifications that are written together. No I/O.
//!
//! The paths of a host share a lane, so that a URL for each user costs the dispatcher nothing. A consumer moves rows out
//! of it when their path holds the others up. What is known to need that is spared the move, and gets its own at once.

use std::collections::HashMap;

use punctual_channels::Channels;
use punctual_shared::domain::{DestinationId, Notification};

/// This many rows of one write to one URL are a campaign.
const MIN_CAMPAIGN: usize = 100;

pub(crate) struct LaneChoice<'a> {
    channels: &'a Channels,
    row_counts: HashMap<DestinationId, usize>,
}

impl<'a> LaneChoice<'a> {
    pub fn among<'row>(notifications: impl Iterator<Item = &'row Notification>, channels: &'a Channels) -> Self {
        let mut row_counts = HashMap::new();
        notifications.for_each(|notification| *row_counts.entry(notification.destination).or_default() += 1);
        Self { channels, row_counts }
    }

    /// The last rows of a large import are few, but have only its URL. They stay in line behind the others.
    pub fn target(&self, notification: &Notification) -> DestinationId {
        let destination = notification.destination;
        let is_campaign = self.row_counts.get(&destination).is_some_and(|count| *count >= MIN_CAMPAIGN)
            || notification.priority.is_bulk() && self.row_counts.len() == 1;
        let required = self.channels.required_lane_target(notification);
        required.unwrap_or(if is_campaign { destination } else { destination.host() })
    }
}
