//! Ends rows that expired while they waited behind a limit or an outage.

use anyhow::anyhow;
use punctual_shared::{domain::AttemptOutcome, store::CHUNK_ROWS};

use crate::{Consumer, pipeline::Recorder};

pub(crate) async fn pass(consumer: &Consumer, recorder: &Recorder) -> anyhow::Result<usize> {
    let mut expired = 0;
    loop {
        let _holding = consumer.holding_claims.read().await;
        let transaction = consumer.service.store.begin().await?;
        let rows = transaction.claim_expired(CHUNK_ROWS, consumer.settings.lease).await?;
        transaction.commit().await?;
        if rows.is_empty() {
            return Ok(expired);
        }
        expired += rows.len();
        for result in consumer.results_without_send(rows, |_, _| AttemptOutcome::Expired).await? {
            recorder.send((result, Default::default())).await.map_err(|_| anyhow!("the recorder has stopped"))?;
        }
    }
}
