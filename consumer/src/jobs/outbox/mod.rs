//! Relays the rows of applications' outboxes. Every consumer relays every source, with no leader.

mod health;
mod relay;

use std::sync::Arc;

use tokio::task::JoinSet;

use crate::Consumer;

/// Each source has a task and a connection of its own, so one that hangs holds up nothing else.
pub(crate) async fn run(consumer: Arc<Consumer>) {
    let sources = consumer.settings.sources.iter().cloned();
    let relays: JoinSet<()> = sources.map(|source| relay::run(consumer.clone(), source)).collect();
    relays.join_all().await;
}
