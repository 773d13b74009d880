//! Publishes timer messages and dead letters, and waits until a broker has stored each.

use std::time::Duration;

use anyhow::{Context, bail};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{sync::watch, time::sleep};

use super::{
    client::{Client, Outgoing},
    names::Names,
    topology::{self, Resource},
};
use crate::{
    domain::{Moment, Priority},
    timer::{
        broker::{DeadMessage, DelayedMessage, PublisherConnection},
        kind::TimerKind,
        message::{self, Replay},
    },
};

/// The property that says whose alarms a message holds.
pub(super) const INSTALLATION: &str = "installation";
/// A broker keeps timer messages in slots of a second, and releases a slot up to 100 ms after that second has ended.
/// The rest is room for a pause of its JVM, or for a clock that is behind the database's.
const TIMER_LAG: Duration = Duration::from_millis(1500);
/// The most messages of one publish that wait for their confirmations at once.
const MAX_UNCONFIRMED: usize = 16;
/// How soon a deleted topic or a silent proxy is noticed, if no publish meets it first.
const CHECK_EVERY: Duration = Duration::from_secs(5);

pub(super) struct ConfirmedPublisher {
    client: Client,
    names: Names,
    installation: String,
    kind: TimerKind,
    /// The first fault that anyone has met.
    fault: watch::Sender<Option<String>>,
}

impl ConfirmedPublisher {
    pub async fn open(
        client: Client,
        names: Names,
        installation: String,
        kind: TimerKind,
        horizon: Duration,
    ) -> anyhow::Result<Self> {
        let publisher = Self { client, names, installation, kind, fault: watch::Sender::new(None) };
        publisher.declare().await?;
        let longest_delay = if kind == TimerKind::Table { Duration::ZERO } else { horizon };
        publish_trial(&publisher.client, &publisher.names, longest_delay).await?;
        Ok(publisher)
    }

    fn timer_message(&self, priority: Priority, arrival: Moment, body: Vec<u8>) -> Outgoing {
        Outgoing {
            topic: self.names.due_topic(priority),
            delivery_time: Some(arrival - TIMER_LAG),
            keys: Vec::new(),
            properties: [(INSTALLATION.into(), self.installation.clone())].into(),
            body,
        }
    }

    /// The proxy refuses a control character in a property, and would do so on every try.
    fn dead_letter(&self, DeadMessage { headers, body }: DeadMessage) -> Outgoing {
        let printable = |(name, value): (&str, String)| (name.into(), value.replace(char::is_control, " "));
        Outgoing {
            topic: self.names.dead_topic(),
            delivery_time: None,
            keys: Replay::of_letter(&body).map(|letter| letter.id.to_string()).into_iter().collect(),
            properties: headers.into_iter().map(printable).collect(),
            body,
        }
    }

    async fn publish(&self, messages: Vec<Outgoing>) -> anyhow::Result<()> {
        let sends = stream::iter(messages).map(|message| self.client.send(message)).buffer_unordered(MAX_UNCONFIRMED);
        tokio::select! {
            published = sends.try_collect::<()>() => published.inspect_err(|error| self.note_fault(format!("{error:#}"))),
            fault = self.first_fault() => bail!(fault),
        }
    }

    async fn keep_checking(&self) -> anyhow::Error {
        loop {
            sleep(CHECK_EVERY).await;
            if let Err(error) = self.declare().await {
                return error;
            }
        }
    }

    fn note_fault(&self, fault: String) {
        self.fault.send_modify(|first| _ = first.get_or_insert(fault));
    }

    async fn first_fault(&self) -> String {
        let mut faults = self.fault.subscribe();
        faults.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()).unwrap_or_default()
    }
}

#[async_trait]
impl PublisherConnection for ConfirmedPublisher {
    fn kind(&self) -> TimerKind {
        self.kind
    }

    async fn publish_delayed(&self, messages: Vec<DelayedMessage>) -> anyhow::Result<()> {
        let outgoing = |DelayedMessage { priority, arrival, body, .. }| self.timer_message(priority, arrival, body);
        self.publish(messages.into_iter().map(outgoing).collect()).await
    }

    async fn publish_dead_letters(&self, letters: Vec<DeadMessage>) -> anyhow::Result<()> {
        self.publish(letters.into_iter().map(|letter| self.dead_letter(letter)).collect()).await
    }

    /// The topics are always there before a connection is, so they do not show whether the broker has kept its data.
    fn was_set_up(&self) -> bool {
        false
    }

    /// The API cannot make a topic, so this only checks them.
    async fn declare(&self) -> anyhow::Result<()> {
        for topic in Resource::topics(&self.names) {
            topology::check_topic(&self.client, &topic).await.map_err(topology::with_remedy)?;
        }
        Ok(())
    }

    async fn supervise(&self) -> String {
        let fault = tokio::select! {
            fault = self.first_fault() => fault,
            () = self.client.closed() => "the connection to RocketMQ was lost".into(),
            error = self.keep_checking() => format!("{error:#}"),
        };
        self.note_fault(fault.clone());
        fault
    }
}

/// Publishes a message with no alarms. A proxy answers for routes from its cache, so only a message shows that a broker is
/// there, takes writes, and can wait for as long as `horizon`.
pub(super) async fn publish_trial(client: &Client, names: &Names, horizon: Duration) -> anyhow::Result<()> {
    let trial = Outgoing {
        topic: names.due_topic(Priority::Single),
        delivery_time: Some(Moment::system_now() + horizon - TIMER_LAG),
        keys: Vec::new(),
        properties: Default::default(),
        body: message::write(&[]),
    };
    client
        .send(trial)
        .await
        .with_context(|| format!("a trial message, delayed by the horizon of {horizon:?}, was not stored"))
}
