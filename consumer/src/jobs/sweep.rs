//! Takes stale and doubled letters out of the dead-letter queue, so that it holds one for each FAILED row.
//!
//! Operators work in that queue, so a sweep happens only when the counts show a reason, holds few letters at a time, and
//! stops when someone else is taking them. It never brings back a letter that was purged.

use std::{collections::HashSet, time::Duration};

use punctual_shared::{
    domain::{NotificationId, Status},
    timer::{DeadLetterQueue, Replay},
};
use tokio::time::{Instant, sleep};

use crate::Consumer;

const LETTERS_AT_ONCE: usize = 50;
/// A queue that shrinks in this time is being read, moved or purged.
const WATCH: Duration = Duration::from_millis(500);
/// Longer than one batch can take.
const LEASE: Duration = Duration::from_secs(60);
/// After a sweep the pool rests this many times as long as it took, so that a long queue is mostly left alone.
const REST_FACTOR: u32 = 10;

pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let (store, timer) = (&consumer.service.store, &consumer.service.timer);
    let Some(broker) = timer.connected_broker() else { return Ok(0) };
    if !store.writer().take_sweep_turn(LEASE).await? {
        return Ok(0);
    }
    let started = Instant::now();
    let swept = match broker.open_dead_letters().await {
        Ok(Some(mut queue)) => sweep_if_needed(consumer, &mut *queue).await,
        Ok(None) => Ok(0),
        Err(error) => Err(error),
    };
    let rest = (started.elapsed().saturating_sub(WATCH) * REST_FACTOR).max(consumer.settings.reconcile_every / 2);
    store.writer().keep_sweep_turn(rest).await?;
    swept
}

/// A failure adds a row and a letter alike. So the surplus of letters changes only if one has gone stale, has come twice,
/// or was taken by an operator.
async fn sweep_if_needed(consumer: &Consumer, queue: &mut dyn DeadLetterQueue) -> anyhow::Result<usize> {
    let store = &consumer.service.store;
    let Some(letters @ 1..) = queue.count_if_unused().await? else { return Ok(0) };
    let surplus = letters as i64 - store.reader().count_failed().await?;
    if surplus == store.reader().letter_surplus().await? {
        return Ok(0);
    }
    sleep(WATCH).await;
    let (mut kept, mut dropped, mut looked_at) = (HashSet::new(), 0, 0);
    while looked_at < letters {
        store.writer().keep_sweep_turn(LEASE).await?;
        if queue.count_if_unused().await? < Some(letters - dropped) {
            return Ok(dropped);
        }
        let _holding = consumer.holding_claims.read().await;
        let batch = queue.take(LETTERS_AT_ONCE.min(letters - looked_at)).await?;
        if batch.is_empty() {
            return Ok(dropped);
        }
        let batch: Vec<Option<Replay>> = batch.iter().map(|body| Replay::of_letter(body)).collect();
        let current = current_failures(consumer, batch.iter().flatten().map(|letter| letter.id).collect()).await?;
        // What is not a failure's letter, such as an unreadable message, is for the operator to judge.
        let keep: Vec<bool> =
            batch.iter().map(|letter| letter.is_none_or(|it| current.contains(&it) && kept.insert(it))).collect();
        queue.put_back(&keep).await?;
        looked_at += keep.len();
        dropped += keep.iter().filter(|keep| !**keep).count();
    }
    // Only letters of no failure can rightly be in surplus. Any more were hidden by a reader, and are left to the next sweep.
    let others = looked_at - dropped - kept.len();
    store.writer().set_letter_surplus((surplus - dropped as i64).min(others as i64)).await?;
    Ok(dropped)
}

async fn current_failures(consumer: &Consumer, ids: Vec<NotificationId>) -> anyhow::Result<HashSet<Replay>> {
    let rows = consumer.service.store.reader().find_all(&ids).await?.into_iter();
    let failed = rows.filter(|stored| stored.progress.status == Status::Failed);
    Ok(failed.map(|stored| Replay { id: stored.notification.id, attempts: stored.progress.attempts }).collect())
}
