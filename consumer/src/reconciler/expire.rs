//! Ends rows that expired while they waited behind a limit or an outage.

use punctual_shared::store::Ending;

use super::{BATCH, rescue::judge};
use crate::{Consumer, recorder::LOOK_AGAIN_AFTER};

pub(super) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let mut expired = 0;
    loop {
        let rows = consumer.store.claim_expired(BATCH, consumer.settings.lease).await?;
        if rows.is_empty() {
            return Ok(expired);
        }
        expired += rows.len();
        let mut locked = consumer.record_unlocked(judge(consumer, rows, |_, _| Ending::Expired).await?).await;
        while !locked.is_empty() {
            tokio::time::sleep(LOOK_AGAIN_AFTER).await;
            locked = consumer.record_unlocked(locked).await;
        }
    }
}
