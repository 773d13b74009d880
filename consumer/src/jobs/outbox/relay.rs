//! Relays one source: reads a batch, has the service carry it out, and then deletes or marks its rows.

use std::{collections::HashMap, sync::Arc, time::Duration};

use punctual_service::{
    Service, limits,
    outbox::{Origin, Relayed},
};
use punctual_shared::store::outbox::{OutboxTable, RowId, SourceError};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};

use super::health::Health;
use crate::{Consumer, Source};

/// MySQL cannot announce a row, and a NOTIFY in PostgreSQL would make the application's commits take turns.
const POLL_EVERY: Duration = Duration::from_millis(50);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// `behind` is dropped once the rows that waited at the start have been relayed, or cannot be.
pub(super) async fn run(consumer: Arc<Consumer>, Source { name, settings }: Source, behind: mpsc::Sender<()>) {
    let (mut health, mut behind) = (Health::new(&consumer.service, name), settings.is_ok().then_some(behind));
    let (mut table, origin) = match settings {
        Ok((url, origin)) => (OutboxTable::new(url), origin),
        Err(fault) => loop {
            health.note_fault(fault.clone()).await;
            sleep(RETRY_AFTER).await;
        },
    };
    loop {
        let started = Instant::now();
        let pause = match pass(&consumer.service, &mut table, &origin, &mut health).await {
            Ok(pause) => pause,
            Err(fault) => {
                health.note_fault(fault).await;
                started.elapsed() + RETRY_AFTER
            }
        };
        behind.take_if(|_| !pause.is_zero());
        sleep_until(started + pause).await;
    }
}

/// Relays one batch, and says how long after its start the next is worth reading. A batch is as large as any other split-up write, so on
/// SQLite the sends get their turn between two.
async fn pass(
    service: &Service,
    table: &mut OutboxTable,
    origin: &Origin,
    health: &mut Health<'_>,
) -> Result<Duration, SourceError> {
    let max_rows = service.store.rows_per_write();
    let rows = table.next_batch(max_rows, limits::BODY_BYTES).await?;
    // While rows come slowly they are left to gather, so that they share a commit.
    let mut pause = if rows.len() < max_rows / 4 { POLL_EVERY } else { Duration::ZERO };
    if !rows.is_empty() {
        match service.relay(origin, rows).await {
            Ok(relayed) => {
                health.count(&relayed);
                settle(table, relayed).await?;
            }
            Err(error) => {
                health.note_setback(&error);
                pause = RETRY_AFTER;
            }
        }
    }
    if health.wants_counts() {
        health.note_counts(table.counts().await?).await;
    }
    Ok(pause)
}

async fn settle(table: &mut OutboxTable, relayed: Vec<Relayed>) -> Result<(), SourceError> {
    let (mut applied, mut refused) = (Vec::new(), HashMap::<String, Vec<RowId>>::new());
    for Relayed { row, refusal, .. } in relayed {
        match refusal {
            Some(cause) => refused.entry(cause).or_default().push(row),
            None => applied.push(row),
        }
    }
    table.delete(applied).await?;
    for (cause, rows) in refused {
        table.refuse(rows, cause).await?;
    }
    Ok(())
}
