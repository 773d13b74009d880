//! What the timer needs of a message broker.

use std::{any::Any, sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::{future::BoxFuture, stream::BoxStream};

use super::kind::{TimerChoice, TimerKind};
use crate::domain::{Moment, Priority};

/// A message of alarms, which is to arrive after `delay`. It may come earlier.
pub struct DelayedMessage {
    pub priority: Priority,
    pub delay: Duration,
    /// When the delay ends by the database's clock, for a broker that is told a time.
    pub arrival: Moment,
    pub body: Vec<u8>,
}

/// A message for the dead-letter queue. Operators can search by its headers.
pub struct DeadMessage {
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

/// A message that has arrived. Unless `ack` is awaited, it goes to another consumer when the subscription ends.
pub struct Delivery {
    pub body: Vec<u8>,
    pub ack: BoxFuture<'static, ()>,
}

/// The most unacknowledged messages of one priority that a consumer is given. Some hosted brokers close a connection
/// that has over 1,000 in all.
pub(super) const PREFETCH: u16 = 450;

/// The messages for one consumer. An error, or the end of a stream, ends the subscription.
pub struct Subscription {
    pub singles: BoxStream<'static, anyhow::Result<Delivery>>,
    pub bulk: BoxStream<'static, anyhow::Result<Delivery>>,
    pub probe: Probe,
    /// Whatever must stay open while the streams are read.
    pub connection: Box<dyn Any + Send>,
}

/// How a consumer finds out whether its subscription still works.
pub enum Probe {
    /// For a broker that can send a message to this consumer alone.
    Queue(ProbeQueue),
    /// For any other: a round trip on the consuming connection, which has its own time limit.
    Ping(Ping),
}

pub type Ping = Box<dyn Fn() -> BoxFuture<'static, anyhow::Result<()>> + Send + Sync>;

pub struct ProbeQueue {
    /// What [`PublisherConnection::publish_probe`] is given.
    pub address: String,
    /// The body of each probe that arrives.
    pub echoes: BoxStream<'static, anyhow::Result<Vec<u8>>>,
    /// Lets probes that are delayed by this timer reach the queue.
    pub connect_to_timer: Box<dyn Fn(TimerKind) -> BoxFuture<'static, anyhow::Result<()>> + Send + Sync>,
}

/// The dead-letter queue, opened for a sweep. Letters that were taken and not put back return when it is dropped.
#[async_trait]
pub trait DeadLetterQueue: Send {
    /// How many letters wait. `None` while someone consumes them.
    async fn count_if_unused(&mut self) -> anyhow::Result<Option<usize>>;

    /// The bodies of up to `count` letters from the front. It never yields one that this sweep has put back.
    async fn take(&mut self, count: usize) -> anyhow::Result<Vec<Vec<u8>>>;

    /// Of the letters just taken, puts those to `keep` at the back, and deletes the others.
    async fn put_back(&mut self, keep: &[bool]) -> anyhow::Result<()>;
}

#[async_trait]
pub trait Broker: Send + Sync {
    /// The product's name, for the log.
    fn name(&self) -> &'static str;

    /// Connects, and sets up the best timer that `choice` allows, for delays up to `horizon`. It fails if it can
    /// tell that its queues belong to another `installation`.
    async fn connect(
        &self,
        installation: &str,
        choice: TimerChoice,
        horizon: Duration,
    ) -> anyhow::Result<Arc<dyn PublisherConnection>>;

    async fn subscribe(&self) -> anyhow::Result<Subscription>;

    /// Resolves once the subscriptions that have ended have given up their messages. A process waits for it as it stops.
    async fn close(&self) {}

    async fn count_dead_letters(&self) -> anyhow::Result<u32> {
        anyhow::bail!("this broker cannot count its dead letters")
    }

    /// `None` if this broker cannot take single letters out.
    async fn open_dead_letters(&self) -> anyhow::Result<Option<Box<dyn DeadLetterQueue>>> {
        Ok(None)
    }

    /// Returns how many there were.
    async fn purge_dead_letters(&self) -> anyhow::Result<u32> {
        anyhow::bail!("this broker cannot purge its dead letters")
    }
}

/// The publishing side of a broker. Each publish resolves once the broker has confirmed all of it. After any fault the
/// connection is discarded, and never repaired.
#[async_trait]
pub trait PublisherConnection: Send + Sync {
    /// The timer that was set up. With [`TimerKind::Table`], only dead letters are published.
    fn kind(&self) -> TimerKind;

    async fn publish_delayed(&self, messages: Vec<DelayedMessage>) -> anyhow::Result<()>;

    async fn publish_dead_letters(&self, letters: Vec<DeadMessage>) -> anyhow::Result<()>;

    /// Whether the timer was set up before this connection came, and so may still hold earlier alarms.
    fn was_set_up(&self) -> bool;

    async fn publish_probe(&self, _address: &str, _delay: Duration, _body: &[u8]) -> anyhow::Result<()> {
        Ok(())
    }

    /// Sets up again whatever may have been deleted in the broker.
    async fn declare(&self) -> anyhow::Result<()>;

    /// Looks after the connection, and resolves with the first fault that anyone meets on it.
    async fn supervise(&self) -> String;

    /// After a fault, resolves once a new connection is worth a try.
    async fn wait_before_reconnect(&self) {}
}
