//! Consumes the due queues, and reconnects whenever that stops working.

use std::time::Duration;

use anyhow::bail;
use futures_util::StreamExt;
use lapin::{
    Acker,
    options::{BasicAckOptions, BasicConsumeOptions, BasicQosOptions},
    types::FieldTable,
};
use tokio::{
    sync::{mpsc, watch},
    task::JoinSet,
    time::sleep,
};
use tracing::{debug, info, warn};

use super::{
    Receipt, Ring, Timer,
    broker::{Broker, SETUP_LIMIT, within},
    letter,
    message::{self, Message},
    probe::Probe,
    topology::{self, BULK_QUEUE, DUE_QUEUE},
};
use crate::{
    notification::Alarm,
    store::{Replay, Retried},
};

/// A message is held for up to about two seconds before its rows are due, and the prefetch must cover that.
const PREFETCH: [(&str, u16); 2] = [(DUE_QUEUE, 2000), (BULK_QUEUE, 250)];
/// An alarm that comes earlier than this is set again instead of being held.
const LONGEST_HOLD: Duration = Duration::from_secs(5);
const TRY_AGAIN_AFTER: Duration = Duration::from_millis(500);

pub(super) async fn subscribe(timer: &Timer, broker: &Broker, rings: &mpsc::Sender<Ring>, works: &watch::Sender<bool>) {
    loop {
        // The publisher logs why the broker is away, and declares first.
        let _ = timer.0.link.subscribe().wait_for(Option::is_some).await;
        if let Err(error) = consume_until_fault(timer, broker, rings, works).await {
            warn!("consuming from RabbitMQ stopped: {error:#}; reading the table until it resumes");
        }
        works.send_replace(false);
        sleep(TRY_AGAIN_AFTER).await;
        // A queue may have been deleted, with its messages and bindings.
        if let Some(link) = timer.link() {
            let _ = link.declare().await;
            timer.rearm();
        }
    }
}

async fn consume_until_fault(
    timer: &Timer,
    broker: &Broker,
    rings: &mpsc::Sender<Ring>,
    works: &watch::Sender<bool>,
) -> anyhow::Result<()> {
    let connection = broker.connect().await?;
    let consume = async |(queue, prefetch): (&str, u16)| {
        let channel = connection.create_channel().await?;
        topology::declare(&channel).await?;
        channel.basic_qos(prefetch, BasicQosOptions::default()).await?;
        let options = BasicConsumeOptions::default();
        anyhow::Ok(channel.basic_consume(queue.into(), "".into(), options, FieldTable::default()).await?)
    };
    let start = async {
        let probe = Probe::declare(&connection.create_channel().await?).await?;
        Ok((consume(PREFETCH[0]).await?, consume(PREFETCH[1]).await?, probe))
    };
    let (singles, bulk, probe) = within(SETUP_LIMIT, start).await?;
    info!("consuming from RabbitMQ");
    tokio::select! {
        fault = take_messages(timer, singles, rings) => fault,
        fault = take_messages(timer, bulk, rings) => fault,
        fault = probe.run(timer, works) => fault,
    }
}

async fn take_messages(timer: &Timer, messages: lapin::Consumer, rings: &mpsc::Sender<Ring>) -> anyhow::Result<()> {
    // Bounded by the prefetch. Dropping it leaves its messages unacknowledged, for another consumer.
    let mut unacknowledged = JoinSet::new();
    let mut batches = messages.ready_chunks(256);
    while let Some(batch) = batches.next().await {
        while unacknowledged.try_join_next().is_some() {}
        let (mut replays, mut replay_ackers) = (Vec::new(), Vec::new());
        for delivery in batch {
            let delivery = delivery?;
            match message::read(&delivery.data) {
                Ok(Message::Alarms(alarms)) => {
                    let (receipt, settled) = Receipt::new();
                    unacknowledged.spawn(acknowledge_after(settled, vec![delivery.acker]));
                    rings.send(Ring { alarms: set_aside_early(timer, alarms), receipt: Some(receipt) }).await?;
                }
                Ok(Message::Replay(replay)) => {
                    replays.push(replay);
                    replay_ackers.push(delivery.acker);
                }
                Err(reason) => {
                    unacknowledged
                        .spawn(acknowledge_after(bury(timer.clone(), delivery.data, reason), vec![delivery.acker]));
                }
            }
        }
        if !replays.is_empty() {
            unacknowledged.spawn(acknowledge_after(replay(timer.clone(), replays), replay_ackers));
        }
    }
    bail!("a due queue was deleted")
}

async fn acknowledge_after(work: impl Future<Output = ()>, ackers: Vec<Acker>) {
    work.await;
    for acker in ackers {
        // If this is lost the message comes again, which is harmless.
        let _ = acker.ack(BasicAckOptions::default()).await;
    }
}

fn set_aside_early(timer: &Timer, alarms: Vec<Alarm>) -> Vec<Alarm> {
    let limit = timer.0.store.clock().now() + LONGEST_HOLD;
    let (near, early): (Vec<Alarm>, Vec<Alarm>) = alarms.into_iter().partition(|alarm| alarm.at.due <= limit);
    timer.arm(early);
    near
}

async fn replay(timer: Timer, replays: Vec<Replay>) {
    loop {
        match timer.0.store.retry(&replays, false).await {
            Ok(Retried { alarms, uncertain }) => {
                let ignored = replays.len() - alarms.len() - uncertain;
                info!(
                    replayed = alarms.len(),
                    ignored,
                    uncertain,
                    "dead letters came back; those whose row has moved on or expired are ignored, \
                     and those whose only attempt may have arrived stay FAILED"
                );
                return timer.arm(alarms);
            }
            Err(error) => debug!(%error, "holding dead letters until they can be replayed"),
        }
        sleep(TRY_AGAIN_AFTER).await;
    }
}

async fn bury(timer: Timer, body: Vec<u8>, reason: String) {
    warn!(reason = ?reason, "a message cannot be read, and goes to {}", topology::DEAD_QUEUE);
    while timer.post_to_dead_queue(vec![letter::unreadable(&body, &reason)]).await.is_err() {
        sleep(TRY_AGAIN_AFTER).await;
    }
}
