//! Time limits for talking to RabbitMQ, since lapin has none of its own.

use std::time::Duration;

pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(3);
/// For each message to be written, and for each to be confirmed.
pub(super) const PUBLISH_LIMIT: Duration = Duration::from_secs(3);
/// For declaring, or for starting to consume. A quorum queue with no leader answers neither.
pub(super) const SETUP_LIMIT: Duration = Duration::from_secs(20);
