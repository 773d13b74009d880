//! Prepares the coming firings of schedules, and confirms those whose time has come.

use std::time::Duration;

use anyhow::bail;
use punctual_shared::store::{CHUNK_ROWS, Store, StoreError, UnreadableSchedule};

use crate::Consumer;

/// Well inside the shortest misfire deadline, whatever `reconcile_every` is.
const PACE: Duration = Duration::from_secs(1);

/// In each round confirming goes first and to the end, as it has a deadline. A schedule that cannot be read is passed
/// over until the next pass, and holds up no other.
pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, mut advanced, mut unreadable) = (&consumer.service.store, 0, Vec::<UnreadableSchedule>::new());
    loop {
        let work = store.reader().firing_work().await?;
        while work.confirm && confirm(store).await? == CHUNK_ROWS {}
        if !work.prepare {
            break;
        }
        let mut prepared = consumer
            .service
            .prepare_firings(&unreadable.iter().map(|schedule| schedule.id).collect::<Vec<_>>())
            .await?;
        if prepared.schedules == 0 && prepared.unreadable.is_empty() {
            break;
        }
        advanced += prepared.schedules;
        unreadable.append(&mut prepared.unreadable);
    }
    match unreadable.first() {
        Some(UnreadableSchedule { id, cause, .. }) => {
            bail!("{} schedules cannot be read, and do not fire; the first is {id}: {cause}", unreadable.len())
        }
        None => Ok(advanced),
    }
}

pub(crate) async fn wait(consumer: &Consumer) {
    tokio::time::sleep(PACE.min(consumer.settings.reconcile_every)).await;
}

async fn confirm(store: &Store) -> Result<usize, StoreError> {
    let transaction = store.begin().await?;
    let count = transaction.confirm_firings().await?;
    transaction.commit().await.map(|()| count)
}
