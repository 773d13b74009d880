//! RocketMQ 5 as the broker, through the gRPC API of its proxy.
//!
//! The timer needs seven of that API's calls, so this module makes them itself on the HTTP/2 and TLS libraries that the
//! channels already use. From the bottom up, `grpc` carries a call, `proto` has its messages, and `client` makes it.

mod client;
mod grpc;
mod inspection;
mod names;
mod proto;
mod publisher;
mod signature;
mod subscriber;
mod topology;
mod url;

use std::{
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use client::Client;
pub use inspection::Inspection;
pub use names::Names;
use publisher::ConfirmedPublisher;
use tokio_util::task::TaskTracker;
pub use topology::{Defect, Resource};

pub use self::url::ProxyUrl;
use super::{
    broker::{Broker, PublisherConnection, Subscription},
    kind::{TimerChoice, TimerKind},
};

pub struct RocketMq {
    url: ProxyUrl,
    /// Each connect starts at the next proxy, so one that has hung is not tried first again.
    next_proxy: AtomicUsize,
    names: Names,
    client_name: String,
    /// It is known from the first connect on, which comes before any subscription.
    installation: OnceLock<String>,
    /// A subscription's task outlives it, to hand back its messages.
    subscriptions: TaskTracker,
}

impl RocketMq {
    /// RocketMQ's tools list its consumer under an id that begins with `client_name`.
    pub fn new(url: ProxyUrl, names: Names, client_name: String) -> Self {
        Self {
            url,
            next_proxy: AtomicUsize::new(0),
            names,
            client_name,
            installation: OnceLock::new(),
            subscriptions: TaskTracker::new(),
        }
    }

    /// Looks at every proxy, the topics, the consumer group and the timer, and takes no message.
    pub async fn inspect(&self, horizon: Duration) -> anyhow::Result<Inspection> {
        let mut inspection = inspection::inspect(&self.open_client().await?, &self.names, horizon).await?;
        for proxy in &self.url.proxies {
            if let Err(error) = Client::connect(proxy, self.url.keys.clone(), &self.client_name).await {
                inspection.silent_proxies.push(format!("cannot connect to {proxy}: {error:#}"));
            }
        }
        Ok(inspection)
    }

    /// A client of the first proxy that answers.
    async fn open_client(&self) -> anyhow::Result<Client> {
        let proxies = &self.url.proxies;
        let first = self.next_proxy.fetch_add(1, Ordering::Relaxed) % proxies.len();
        let mut faults = Vec::new();
        for proxy in proxies[first..].iter().chain(&proxies[..first]) {
            match Client::connect(proxy, self.url.keys.clone(), &self.client_name).await {
                Ok(client) => return Ok(client),
                Err(error) => faults.push(format!("{proxy} ({error:#})")),
            }
        }
        faults.sort();
        Err(anyhow!("cannot connect to RocketMQ at {}", faults.join(" or ")))
    }
}

#[async_trait]
impl Broker for RocketMq {
    fn name(&self) -> &'static str {
        "RocketMQ"
    }

    /// RocketMQ has nowhere to note whose a topic is, so it is a consumer that notices another installation's messages.
    async fn connect(
        &self,
        installation: &str,
        choice: TimerChoice,
        horizon: Duration,
    ) -> anyhow::Result<Arc<dyn PublisherConnection>> {
        let installation = self.installation.get_or_init(|| installation.into()).clone();
        let kind = if choice == TimerChoice::Only(TimerKind::Table) { TimerKind::Table } else { TimerKind::RocketMq };
        Ok(Arc::new(
            ConfirmedPublisher::open(self.open_client().await?, self.names.clone(), installation, kind, horizon)
                .await?,
        ))
    }

    async fn subscribe(&self) -> anyhow::Result<Subscription> {
        let installation = self.installation.get().context("the publisher has not connected yet")?.clone();
        subscriber::subscribe(self.open_client().await?, self.names.clone(), installation, &self.subscriptions).await
    }

    async fn close(&self) {
        self.subscriptions.close();
        let _ = tokio::time::timeout(client::RECEIVE_LIMIT, self.subscriptions.wait()).await;
    }
}
