//! Retries the notifications whose dead letters an operator has moved back to the due queue.

use std::time::Duration;

use punctual_service::notifications::Retried;
use punctual_shared::{store::StoreError, timer::ReplayBatch};
use tokio::{sync::mpsc, time::sleep};
use tracing::{debug, error, info};

use crate::Consumer;

const TRY_AGAIN_AFTER: Duration = Duration::from_millis(500);

/// A batch stays unacknowledged until its retries are saved. If the consumer stops first, the broker gives its
/// letters to another.
pub(crate) async fn run(consumer: &Consumer, batches: &mut mpsc::Receiver<ReplayBatch>) {
    while let Some(ReplayBatch { replays, ack: _ack }) = batches.recv().await {
        loop {
            match consumer.service.replay_dead_letters(&replays).await {
                Ok(Retried { affected, uncertain }) => {
                    break info!(
                        replayed = affected,
                        ignored = replays.len() - affected - uncertain,
                        uncertain,
                        "dead letters came back; those whose row has moved on or expired are ignored, \
                         and those whose only attempt may have arrived stay FAILED"
                    );
                }
                Err(error @ StoreError::Refused(_)) => {
                    break error!(%error, "dead letters came back, and their rows stay FAILED");
                }
                Err(error) => debug!(%error, "holding dead letters until they can be replayed"),
            }
            sleep(TRY_AGAIN_AFTER).await;
        }
    }
}
