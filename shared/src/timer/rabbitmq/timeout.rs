//! Time limits for talking to RabbitMQ, since lapin has none of its own.

use std::time::Duration;

use anyhow::Context;

pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(3);
/// For each message to be written, and for each to be confirmed.
pub(super) const PUBLISH_LIMIT: Duration = Duration::from_secs(3);
/// For declaring, or for starting to consume. A quorum queue with no leader answers neither.
pub(super) const SETUP_LIMIT: Duration = Duration::from_secs(20);

pub(super) async fn with_timeout<T>(
    limit: Duration,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    tokio::time::timeout(limit, work).await.ok().with_context(|| format!("no answer within {limit:?}"))?
}
