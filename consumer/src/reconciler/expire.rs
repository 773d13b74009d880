//! Ends rows that expired while they waited behind a limit or an outage.

use anyhow::anyhow;
use punctual_shared::store::Ending;

use super::{BATCH, rescue::judge};
use crate::{Consumer, recorder::Recorder};

pub(super) async fn pass(consumer: &Consumer, recorder: &Recorder) -> anyhow::Result<usize> {
    let mut expired = 0;
    loop {
        let _holding = consumer.holding_claims.read().await;
        let rows = consumer.store.claim_expired(BATCH, consumer.settings.lease).await?;
        if rows.is_empty() {
            return Ok(expired);
        }
        expired += rows.len();
        for verdict in judge(consumer, rows, |_, _| Ending::Expired).await? {
            recorder.send((verdict, Default::default())).await.map_err(|_| anyhow!("the recorder has stopped"))?;
        }
    }
}
