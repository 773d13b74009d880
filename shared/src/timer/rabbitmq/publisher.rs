//! Publishes with confirms, on connections from a deadpool-lapin pool.
//!
//! Each publish takes a connection and returns it, so a campaign's messages hold up no reminder's. After any fault the
//! whole pool is discarded: deadpool would take a blocked or silent connection for healthy.

use std::{collections::HashMap, time::Duration};

use anyhow::{Context, anyhow, bail};
use async_trait::async_trait;
use deadpool_lapin::{Object, ObjectId, Pool};
use lapin::{
    BasicProperties, Channel, Confirmation, ConnectionStatus,
    options::{BasicPublishOptions, ConfirmSelectOptions, QueueDeclareOptions},
    types::FieldTable,
};
use parking_lot::Mutex;
use tokio::{sync::watch, time::sleep};

use super::{
    envelope::Envelope,
    names::Names,
    plugin,
    timeout::{CONNECT_LIMIT, PUBLISH_LIMIT, SETUP_LIMIT},
    topology, ttl,
};
use crate::{
    domain::Priority,
    timer::{
        broker::{DeadMessage, DelayedMessage, PublisherConnection},
        kind::TimerKind,
        timeout::with_timeout,
    },
};

const CHECK_EVERY: Duration = Duration::from_millis(250);
/// How soon a deleted queue or exchange comes back if no publish has missed it.
const DECLARE_EVERY: Duration = Duration::from_secs(30);
const PERSISTENT: u8 = 2;

/// A queue would not take a message, as when it is full and a policy says `reject-publish`.
#[derive(Debug, thiserror::Error)]
#[error("RabbitMQ refused a message")]
struct Refused;

pub(super) struct PooledPublisher {
    pool: Pool,
    /// The confirming channel of each of the pool's connections. It is kept, since opening one takes two round trips.
    channels: Mutex<HashMap<ObjectId, (Channel, ConnectionStatus)>>,
    names: Names,
    installation: String,
    kind: TimerKind,
    horizon: Duration,
    was_set_up: bool,
    /// The first fault that anyone has met.
    fault: watch::Sender<Option<String>>,
}

impl PooledPublisher {
    pub fn new(pool: Pool, names: Names, installation: String, kind: TimerKind, horizon: Duration) -> Self {
        Self {
            pool,
            channels: Mutex::default(),
            names,
            installation,
            kind,
            horizon,
            was_set_up: false,
            fault: watch::Sender::new(None),
        }
    }

    /// Finds out whether the queues and the exchange that hold alarms are there. It must come before they are declared.
    pub async fn look_for_timer(&mut self) {
        let look = async {
            // A name that is missing closes the channel, so this one is not the one that publishes.
            let channel = self.check_out().await?.0.create_channel().await?;
            let mut queues = Vec::from(Priority::ALL.map(|priority| self.names.due_queue(priority)));
            match self.kind {
                TimerKind::Plugin => plugin::look_for_exchange(&channel, &self.names).await?,
                TimerKind::Ttl => queues.extend(ttl::queues(&self.names, self.horizon)),
                TimerKind::RocketMq | TimerKind::Table => {}
            }
            for queue in queues {
                let passive = QueueDeclareOptions { passive: true, ..Default::default() };
                channel.queue_declare(queue.into(), passive, FieldTable::default()).await?;
            }
            Ok(channel.close(200, "found".into()).await?)
        };
        self.was_set_up = with_timeout(CONNECT_LIMIT, look).await.is_ok();
    }

    fn delayed(&self, direct: Envelope, delay: Duration) -> Envelope {
        let route = if self.kind == TimerKind::Plugin { plugin::delay } else { ttl::delay };
        route(&self.names, direct, delay.min(self.horizon))
    }

    /// A connection, which returns to the pool when it is dropped, and its confirming channel.
    async fn check_out(&self) -> anyhow::Result<(Object, Channel)> {
        let connection = self.pool.get().await?;
        let known = self.channels.lock().get(&Object::id(&connection)).map(|(channel, _)| channel.clone());
        if let Some(channel) = known {
            return Ok((connection, channel));
        }
        let channel = connection.create_channel().await?;
        channel.confirm_select(ConfirmSelectOptions::default()).await?;
        self.channels.lock().insert(Object::id(&connection), (channel.clone(), connection.status().clone()));
        Ok((connection, channel))
    }

    async fn publish(&self, envelopes: Vec<Envelope>) -> anyhow::Result<()> {
        let publish = async {
            let (_connection, channel) = with_timeout(CONNECT_LIMIT, self.check_out()).await?;
            publish_confirmed(&channel, &envelopes).await
        };
        tokio::select! {
            published = publish => published,
            fault = self.first_fault() => bail!(fault),
        }
    }

    async fn watch_connections(&self) -> anyhow::Error {
        while self.channels.lock().values().all(|(channel, _)| channel.status().connected()) {
            if self.is_blocked() {
                return anyhow!("RabbitMQ blocks publishers; it is short of memory or disk");
            }
            sleep(CHECK_EVERY).await;
        }
        anyhow!("the connection to RabbitMQ was lost")
    }

    async fn keep_declared(&self) -> anyhow::Error {
        loop {
            sleep(DECLARE_EVERY).await;
            if let Err(error) = self.declare().await {
                return error;
            }
        }
    }

    fn is_blocked(&self) -> bool {
        self.channels.lock().values().any(|(_, status)| status.connected() && status.blocked())
    }

    fn fail(&self, error: &anyhow::Error) {
        self.fault.send_modify(|fault| _ = fault.get_or_insert_with(|| format!("{error:#}")));
    }

    async fn first_fault(&self) -> String {
        self.fault.subscribe().wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()).unwrap_or_default()
    }
}

#[async_trait]
impl PublisherConnection for PooledPublisher {
    fn kind(&self) -> TimerKind {
        self.kind
    }

    async fn publish_delayed(&self, messages: Vec<DelayedMessage>) -> anyhow::Result<()> {
        let envelope = |message: DelayedMessage| {
            let direct = Envelope::to(&self.names, self.names.due_queue(message.priority), message.body);
            self.delayed(direct, message.delay)
        };
        self.publish(messages.into_iter().map(envelope).collect()).await.inspect_err(|error| self.fail(error))
    }

    async fn publish_dead_letters(&self, letters: Vec<DeadMessage>) -> anyhow::Result<()> {
        let envelope = |letter: DeadMessage| {
            let mut headers = FieldTable::default();
            for (name, value) in letter.headers {
                headers.insert(name.into(), topology::text(&value));
            }
            Envelope { headers, ..Envelope::to(&self.names, self.names.dead_queue(), letter.body) }
        };
        // A dead-letter queue that is full says nothing against the timer.
        self.publish(letters.into_iter().map(envelope).collect()).await.inspect_err(|error| {
            if !error.is::<Refused>() {
                self.fail(error);
            }
        })
    }

    fn was_set_up(&self) -> bool {
        self.was_set_up
    }

    async fn publish_probe(&self, address: &str, delay: Duration, body: &[u8]) -> anyhow::Result<()> {
        let direct = Envelope { mandatory: false, ..Envelope::to(&self.names, address.into(), body.into()) };
        self.publish(vec![self.delayed(direct, delay)]).await.inspect_err(|error| self.fail(error))
    }

    async fn declare(&self) -> anyhow::Result<()> {
        let declare = async {
            // A refusal closes the channel, so this one is not the one that publishes.
            let (connection, _) = self.check_out().await?;
            let channel = connection.create_channel().await?;
            topology::take_ownership(&channel, &self.names, &self.installation).await?;
            topology::declare(&channel, &self.names).await?;
            match self.kind {
                TimerKind::Plugin => {
                    plugin::declare(&channel, &self.names).await.context("is the delayed-message plugin enabled?")?
                }
                TimerKind::Ttl => ttl::declare(&channel, &self.names, self.horizon).await?,
                TimerKind::RocketMq | TimerKind::Table => {}
            }
            Ok(channel.close(200, "declared".into()).await?)
        };
        with_timeout(SETUP_LIMIT, declare).await.with_context(|| format!("cannot set up the {} timer", self.kind))
    }

    async fn supervise(&self) -> String {
        tokio::select! {
            error = self.watch_connections() => self.fail(&error),
            error = self.keep_declared() => self.fail(&error),
            _ = self.first_fault() => {}
        }
        self.first_fault().await
    }

    /// While publishers are blocked a new connection would be too, and the broker would not even notice it closing.
    async fn wait_before_reconnect(&self) {
        while self.is_blocked() {
            sleep(CHECK_EVERY).await;
        }
    }
}

async fn publish_confirmed(channel: &Channel, envelopes: &[Envelope]) -> anyhow::Result<()> {
    let mut confirms = Vec::with_capacity(envelopes.len());
    for Envelope { exchange, routing_key, headers, mandatory, body } in envelopes {
        let options = BasicPublishOptions { mandatory: *mandatory, ..Default::default() };
        let properties = BasicProperties::default()
            .with_content_type("application/json".into())
            .with_delivery_mode(PERSISTENT)
            .with_headers(headers.clone());
        let write =
            channel.basic_publish(exchange.as_str().into(), routing_key.as_str().into(), options, body, properties);
        confirms.push(with_timeout(PUBLISH_LIMIT, async { Ok(write.await?) }).await.context("cannot publish")?);
    }
    for confirm in confirms {
        // A return may be attached to another message's confirm, so any one fails them all.
        match with_timeout(PUBLISH_LIMIT, async { Ok(confirm.await?) }).await.context("a message was not confirmed")? {
            Confirmation::Ack(None) => {}
            Confirmation::Ack(Some(_)) => bail!("a message was returned: one of the queues is missing"),
            Confirmation::Nack(_) | Confirmation::NotRequested => bail!(Refused),
        }
    }
    Ok(())
}
