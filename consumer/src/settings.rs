//! What an operator chooses about sending.

use std::time::Duration;

use anyhow::Context;
use punctual_channels::{Channels, Message, Route};
use punctual_service::outbox::Origin;
use punctual_shared::store::outbox::{SourceError, SourceUrl};

pub struct Settings {
    pub lease: Duration,
    /// At most half of the lease, which leaves time to wait for a turn before a send and to record after it.
    pub send_timeout: Duration,
    /// The most sends that this process has in flight to one destination, for one app.
    pub concurrency: usize,
    pub outage_patience: Duration,
    pub reconcile_every: Duration,
    pub alerts: Option<Alerts>,
    pub sources: Vec<Source>,
}

/// An application's database, whose outbox is relayed.
#[derive(Clone)]
pub struct Source {
    pub name: String,
    /// Where it is and for whom its rows act, or what is wrong with its settings.
    pub settings: Result<(SourceUrl, Origin), SourceError>,
}

/// Whom to tell when notifications fail or run late.
pub struct Alerts {
    pub channel: Option<String>,
    pub to: Option<String>,
    pub every: Duration,
    pub late: Duration,
}

impl Alerts {
    pub(crate) fn route(&self, channels: &Channels) -> anyhow::Result<Route> {
        let message = Message {
            channel: self.channel.as_deref(),
            to: self.to.as_deref(),
            content: "An alert.",
            ..Message::default()
        };
        channels
            .of_operator()
            .route(&message)
            .context("the settings alert_channel and alert_to name no one who can be reached")
    }
}
