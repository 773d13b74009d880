//! Relays the rows of applications' outboxes. Every consumer relays every source, with no leader.

mod health;
mod relay;

use std::{sync::Arc, time::Duration};

use tokio::{sync::mpsc, task::JoinSet, time::timeout};

use crate::Consumer;

/// A source that hangs, or has a long backlog, holds the first sends of a process back for no longer than this.
const CATCH_UP_LIMIT: Duration = Duration::from_secs(3);

/// Returns the relays, and a future that resolves once each has caught up with its source or found it away. Sending waits
/// for that, or a timeout would go out whose cancel was committed while punctual was down.
///
/// Each source has a task and a connection of its own, so one that hangs holds up no other.
pub(crate) fn start(consumer: &Arc<Consumer>) -> (JoinSet<()>, impl Future<Output = ()> + use<>) {
    let (behind, mut any_behind) = mpsc::channel::<()>(1);
    let sources = consumer.settings.sources.iter().cloned();
    let relays = sources.map(|source| relay::run(consumer.clone(), source, behind.clone())).collect();
    (relays, async move { _ = timeout(CATCH_UP_LIMIT, any_behind.recv()).await })
}
