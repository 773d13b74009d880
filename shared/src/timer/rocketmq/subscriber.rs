//! Consumes the due topics by long polling, as one member of the pool's consumer group.
//!
//! RocketMQ does not notice that a consumer has gone. It would hide that consumer's messages for ten seconds, and give
//! more to its open polls. So when a subscription ends, its task waits out those polls, and publishes every message that
//! was not acknowledged again, which hands it to another consumer at once.

use std::{
    sync::{Arc, Once},
    time::Duration,
};

use anyhow::{Context, ensure};
use futures_util::{FutureExt, StreamExt, future::join_all, stream, stream::BoxStream};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    time::sleep,
};
use tokio_util::task::TaskTracker;
use tracing::warn;

use super::{
    client::{Client, MAX_RECEIVED, Outgoing, Registration, every_message},
    names::Names,
    proto::{Message, MessageQueue},
    publisher::INSTALLATION,
    topology::{self, Resource},
};
use crate::{
    domain::{Moment, Priority},
    timer::broker::{Delivery, PREFETCH, Probe, Subscription},
};

const HEARTBEAT_EVERY: Duration = Duration::from_secs(10);

struct Subscriber {
    client: Client,
    group: String,
    installation: String,
    foreign_warning: Once,
    ack_warning: Once,
    /// One task for each message that is neither acknowledged nor handed back yet.
    unsettled: TaskTracker,
}

/// One due topic, and where its messages go.
struct Feed {
    topic: String,
    /// One queue of each broker.
    queues: Vec<MessageQueue>,
    /// One permit for each further message that may be unacknowledged.
    prefetch: Arc<Semaphore>,
    deliveries: mpsc::Sender<anyhow::Result<Delivery>>,
}

pub(super) async fn subscribe(
    client: Client,
    names: Names,
    installation: String,
    tasks: &TaskTracker,
) -> anyhow::Result<Subscription> {
    let (group, topics) = (names.group(), Priority::ALL.map(|priority| names.due_topic(priority)));
    let (single_feed, singles) = Feed::open(&client, names.due_topic(Priority::Single)).await?;
    let (bulk_feed, bulk) = Feed::open(&client, names.due_topic(Priority::Bulk)).await?;
    let registration = client.register(&group, &topics).await?;
    let subscriber = Arc::new(Subscriber {
        client,
        group,
        installation,
        foreign_warning: Once::new(),
        ack_warning: Once::new(),
        unsettled: TaskTracker::new(),
    });
    tasks.spawn(subscriber.clone().run([single_feed, bulk_feed], registration));

    // A proxy in cluster mode stores a message for each heartbeat, whereas it has routes in its cache.
    let ping = move || {
        let (subscriber, topic) = (subscriber.clone(), names.due_topic(Priority::Single));
        async move { subscriber.client.query_route(&topic).await.map(drop) }.boxed()
    };
    Ok(Subscription { singles, bulk, probe: Probe::Ping(Box::new(ping)), connection: Box::new(()) })
}

impl Feed {
    async fn open(
        client: &Client,
        topic: String,
    ) -> anyhow::Result<(Self, BoxStream<'static, anyhow::Result<Delivery>>)> {
        let queues = Self::route(client, &topic).await?;
        // Each broker's poll reserves room for a full answer, so each needs that much beside the prefetch.
        let room = usize::from(PREFETCH) + usize::from(MAX_RECEIVED) * queues.len().saturating_sub(1);
        let (deliveries, mut receiver) = mpsc::channel(room);
        let feed = Self { topic, queues, prefetch: Semaphore::new(room).into(), deliveries };
        Ok((feed, stream::poll_fn(move |context| receiver.poll_recv(context)).boxed()))
    }

    async fn route(client: &Client, topic: &str) -> anyhow::Result<Vec<MessageQueue>> {
        topology::check_topic(client, &Resource::DelayTopic(topic.into())).await.map_err(topology::with_remedy)
    }

    /// Ends the subscription, if it still runs.
    async fn fail(&self, error: anyhow::Error) {
        let _ = self.deliveries.send(Err(error)).await;
    }
}

impl Subscriber {
    async fn run(self: Arc<Self>, feeds: [Feed; 2], _registration: Registration) {
        let mut polls = Vec::new();
        for feed in &feeds {
            polls.extend(feed.queues.iter().map(|queue| self.keep_polling(feed, queue)));
        }
        let stay_registered = async {
            loop {
                sleep(HEARTBEAT_EVERY).await;
                if let Err(error) = self.renew(&feeds).await {
                    feeds[0].fail(error).await;
                }
            }
        };
        tokio::select! {
            _ = join_all(polls) => {}
            () = stay_registered => {}
        }
        // A channel keeps what was sent into it as it closed, until its sender is gone too.
        drop(feeds);
        self.unsettled.close();
        self.unsettled.wait().await;
        let _ = self.client.unregister(&self.group).await;
    }

    /// Sends a heartbeat, and fails if the brokers are no longer those that are being polled.
    async fn renew(&self, feeds: &[Feed]) -> anyhow::Result<()> {
        self.client.heartbeat(&self.group).await.context("a heartbeat failed")?;
        for Feed { topic, queues, .. } in feeds {
            ensure!(
                Feed::route(&self.client, topic).await? == *queues,
                "the brokers of the topic {topic} have changed"
            );
        }
        Ok(())
    }

    /// Polls one broker until the subscription has ended. A poll that has begun is always finished.
    async fn keep_polling(self: &Arc<Self>, feed: &Feed, queue: &MessageQueue) {
        loop {
            let room = tokio::select! {
                biased;
                () = feed.deliveries.closed() => return,
                Ok(room) = feed.prefetch.clone().acquire_many_owned(MAX_RECEIVED.into()) => room,
            };
            if let Err(error) = self.poll(feed, queue, room).await {
                return feed.fail(error).await;
            }
        }
    }

    async fn poll(
        self: &Arc<Self>,
        feed: &Feed,
        queue: &MessageQueue,
        mut room: OwnedSemaphorePermit,
    ) -> anyhow::Result<()> {
        let polled = self.client.receive(&self.group, queue, every_message()).await;
        let messages = polled.with_context(|| format!("cannot poll the topic {}", feed.topic))?.messages;
        let explain = |refusal| topology::with_remedy(topology::explain_poll_refusal(&self.group, refusal));
        for message in messages.map_err(explain)? {
            self.warn_if_foreign(&feed.topic, &message);
            let (ack, acked) = oneshot::channel();
            let delivery = Delivery { body: message.body.clone(), ack: Box::pin(async move { _ = ack.send(()) }) };
            let (subscriber, topic, permit) = (self.clone(), feed.topic.clone(), room.split(1));
            self.unsettled.spawn(async move {
                if let Err(error) = subscriber.settle(topic, message, acked.await.is_ok()).await {
                    subscriber
                        .ack_warning
                        .call_once(|| warn!("a message was not acknowledged, and will come again: {error:#}"));
                }
                drop(permit);
            });
            // If the subscription has ended, this drops the delivery, which hands it back.
            let _ = feed.deliveries.send(Ok(delivery)).await;
        }
        Ok(())
    }

    /// Acknowledges a message. One that was not dealt with is first published again.
    async fn settle(&self, topic: String, message: Message, is_dealt_with: bool) -> anyhow::Result<()> {
        let Message { user_properties: properties, system_properties, body, .. } = message;
        let received = system_properties.unwrap_or_default();
        if !is_dealt_with {
            // The time at which it was delivered has passed by the broker's clock, whatever this machine's shows.
            let delivered = received.delivery_timestamp.clone().map_or_else(Moment::system_now, Moment::from);
            let copy =
                Outgoing { topic: topic.clone(), delivery_time: Some(delivered), keys: vec![], properties, body };
            self.client.send(copy).await?;
        }
        self.client.ack(&self.group, &topic, received).await
    }

    fn warn_if_foreign(&self, topic: &str, message: &Message) {
        if message.user_properties.get(INSTALLATION).is_some_and(|sender| *sender != self.installation) {
            self.foreign_warning.call_once(|| {
                warn!(
                    "RocketMQ's topic {topic} has messages of another installation. Two that share it take each \
                     other's alarms and send late; give each its own broker_prefix"
                );
            });
        }
    }
}
