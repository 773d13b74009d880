//! Puts a time limit on a call to a broker.

use std::time::Duration;

use anyhow::Context;

pub(super) async fn with_timeout<T>(
    limit: Duration,
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    tokio::time::timeout(limit, work).await.ok().with_context(|| format!("no answer within {limit:?}"))?
}
