//! Reads the broker's messages, and subscribes again whenever that stops working.

use std::{sync::atomic::Ordering, time::Duration};

use anyhow::bail;
use futures_util::{StreamExt, future::BoxFuture, stream::BoxStream};
use tokio::{sync::watch, task::JoinSet, time::sleep};
use tracing::{info, warn};

use super::{
    AlarmBatch, Listeners, ReplayBatch, Timer,
    ack_guard::AckGuard,
    broker::{Broker, Delivery, PREFETCH, Subscription},
    dead_letter,
    message::{self, Message},
    probe,
};
use crate::domain::Alarm;

/// An alarm that comes earlier than this is set again instead of being held.
const MAX_HOLD: Duration = Duration::from_secs(5);
/// Beyond this many, a message is acknowledged as soon as its alarms are noted, so that one app's messages never keep
/// another's in the queue. If this consumer then dies, the reconciler makes up for them.
const MAX_HELD: usize = PREFETCH as usize * 3 / 4;
/// Between tries to subscribe. The table timer stands in meanwhile.
const MAX_BACKOFF: Duration = Duration::from_secs(8);
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(500);

pub(super) async fn subscribe(timer: &Timer, broker: &dyn Broker, listeners: &Listeners, works: &watch::Sender<bool>) {
    let mut backoff = Duration::ZERO;
    loop {
        // The publisher logs why the broker is away, and declares first.
        let _ = timer.0.connection.subscribe().wait_for(Option::is_some).await;
        let fault = match broker.subscribe().await {
            Ok(subscription) => {
                if backoff.is_zero() {
                    info!("consuming from {}", broker.name());
                }
                // Only a subscription that has proved to work ends the backoff, or each try would copy every alarm.
                let recover = async {
                    let _ = works.subscribe().wait_for(|works| *works).await;
                    if std::mem::take(&mut backoff) > Duration::ZERO {
                        info!("consuming from {}", broker.name());
                        timer.0.is_unsubscribed.store(false, Ordering::Relaxed);
                        // A queue may have been deleted, with its messages and bindings.
                        declare_and_rearm(timer).await;
                    }
                    std::future::pending().await
                };
                tokio::select! {
                    fault = consume_until_fault(timer, subscription, listeners, works) => fault,
                    never = recover => never,
                }
            }
            Err(error) => Err(error),
        };
        if let (Err(error), Duration::ZERO) = (fault, backoff) {
            warn!("consuming from {} stopped: {error:#}; reading the table until it resumes", broker.name());
        }
        works.send_replace(false);
        timer.0.is_unsubscribed.store(true, Ordering::Relaxed);
        backoff = (backoff * 2).clamp(TRY_AGAIN_AFTER, MAX_BACKOFF);
        sleep(backoff).await;
    }
}

async fn declare_and_rearm(timer: &Timer) {
    if let Some(connection) = timer.connection() {
        let _ = connection.declare().await;
        timer.rearm();
    }
}

async fn consume_until_fault(
    timer: &Timer,
    subscription: Subscription,
    listeners: &Listeners,
    works: &watch::Sender<bool>,
) -> anyhow::Result<()> {
    let Subscription { singles, bulk, probe, connection: _kept_open } = subscription;
    tokio::select! {
        fault = take_messages(timer, singles, listeners) => fault,
        fault = take_messages(timer, bulk, listeners) => fault,
        fault = probe::run(timer, probe, works) => fault,
    }
}

async fn take_messages(
    timer: &Timer,
    messages: BoxStream<'static, anyhow::Result<Delivery>>,
    listeners: &Listeners,
) -> anyhow::Result<()> {
    // Bounded by the prefetch. Dropping it leaves its messages unacknowledged, for another consumer.
    let mut unacknowledged = JoinSet::new();
    let mut batches = messages.ready_chunks(256);
    while let Some(batch) = batches.next().await {
        while unacknowledged.try_join_next().is_some() {}
        let (mut replays, mut replay_acks) = (Vec::new(), Vec::new());
        for delivery in batch {
            let Delivery { body, ack } = delivery?;
            match message::read(&body) {
                Ok(Message::Alarms(alarms)) => {
                    let (guard, dealt_with) = AckGuard::new();
                    let guard = (unacknowledged.len() < MAX_HELD).then_some(guard);
                    unacknowledged.spawn(acknowledge_after(dealt_with, vec![ack]));
                    listeners.alarms.send(AlarmBatch { alarms: set_aside_early(timer, alarms), ack: guard }).await?;
                }
                Ok(Message::Replay(replay)) => {
                    replays.push(replay);
                    replay_acks.push(ack);
                }
                Err(reason) => {
                    _ = unacknowledged.spawn(acknowledge_after(post_unreadable(timer.clone(), body, reason), vec![ack]))
                }
            }
        }
        if !replays.is_empty() {
            let (ack, dealt_with) = AckGuard::new();
            unacknowledged.spawn(acknowledge_after(dealt_with, replay_acks));
            listeners.replays.send(ReplayBatch { replays, ack }).await?;
        }
    }
    bail!("a due queue was deleted")
}

async fn acknowledge_after(work: impl Future<Output = ()>, acks: Vec<BoxFuture<'static, ()>>) {
    work.await;
    for ack in acks {
        ack.await;
    }
}

/// Sets the alarms that came far too early again, and returns the others.
fn set_aside_early(timer: &Timer, alarms: Vec<Alarm>) -> Vec<Alarm> {
    let limit = timer.0.store.clock().now() + MAX_HOLD;
    let (near, early): (Vec<Alarm>, Vec<Alarm>) = alarms.into_iter().partition(|alarm| alarm.at.due <= limit);
    timer.arm(early);
    near
}

async fn post_unreadable(timer: Timer, body: Vec<u8>, reason: String) {
    warn!(reason = ?reason, "a message cannot be read, and goes to the dead-letter queue");
    while timer.post_to_dead_queue(vec![dead_letter::unreadable(&body, &reason)]).await.is_err() {
        sleep(TRY_AGAIN_AFTER).await;
    }
}
