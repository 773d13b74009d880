//! RabbitMQ as the broker.

mod dead_letters;
mod envelope;
mod names;
mod plugin;
mod publisher;
mod subscriber;
mod timeout;
mod topology;
mod ttl;
mod urls;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use deadpool_lapin::{Config, Object, Pool, PoolConfig, Runtime};
use lapin::{Connection, ConnectionProperties, options::QueueDeclareOptions};
pub use names::Names;
use publisher::PooledPublisher;
use timeout::{CONNECT_LIMIT, SETUP_LIMIT};
use tokio::runtime::Handle;
pub use urls::BrokerUrls;

use super::{
    broker::{Broker, DeadLetterQueue, PublisherConnection, Subscription},
    kind::{TimerChoice, TimerKind},
    timeout::with_timeout,
};

/// More than a process has publishes under way at once. Connections are opened as they are needed.
const POOL_SIZE: usize = 8;

pub struct RabbitMq {
    /// Each host's address and URL.
    hosts: Vec<(String, String)>,
    /// Each connect starts at the next host, so one that has hung is not tried first again.
    next_host: AtomicUsize,
    names: Names,
    connection_name: String,
    runtime: Handle,
}

impl RabbitMq {
    /// Its connections run on the runtime that this is called on. RabbitMQ's UI lists them as `connection_name`.
    pub fn new(urls: BrokerUrls, names: Names, connection_name: String) -> Self {
        Self {
            hosts: urls.into_hosts(),
            next_host: AtomicUsize::new(0),
            names,
            connection_name,
            runtime: Handle::current(),
        }
    }

    /// Whether the delayed-message plugin is enabled.
    pub async fn has_plugin(&self) -> anyhow::Result<bool> {
        let connection = self.dedicated_connection().await?;
        with_timeout(SETUP_LIMIT, async { plugin::is_enabled(&connection.create_channel().await?, &self.names).await })
            .await
    }

    /// A pool of connections to the first host that answers. It holds the one that was made.
    async fn open_pool(&self) -> anyhow::Result<Pool> {
        let first = self.next_host.fetch_add(1, Ordering::Relaxed) % self.hosts.len();
        let mut faults = Vec::new();
        for (address, url) in self.hosts[first..].iter().chain(&self.hosts[..first]) {
            let pool = {
                let _on_runtime = self.runtime.enter();
                let config = Config { url: Some(url.clone()), pool: Some(PoolConfig::new(POOL_SIZE)) };
                let name = self.connection_name.clone();
                let properties = move || ConnectionProperties::default().with_connection_name(name.as_str().into());
                config.create_pool(properties, Runtime::Tokio1)?
            };
            match with_timeout(CONNECT_LIMIT, async { Ok(pool.get().await?) }).await {
                Ok(_connection) => return Ok(pool),
                Err(error) => faults.push(format!("{address} ({})", error.root_cause())),
            }
        }
        faults.sort();
        Err(anyhow!("cannot connect to RabbitMQ at {}", faults.join(" or ")))
    }

    /// A connection that never publishes. A broker that is short of memory stops reading from one that does, acks
    /// included, and a fault on this one disturbs no publish.
    async fn dedicated_connection(&self) -> anyhow::Result<Connection> {
        let pool = self.open_pool().await?;
        with_timeout(CONNECT_LIMIT, async { Ok(Object::take(pool.get().await?)) }).await
    }

    async fn connect_for(
        &self,
        installation: &str,
        kind: TimerKind,
        horizon: Duration,
    ) -> anyhow::Result<Arc<dyn PublisherConnection>> {
        let mut publisher =
            PooledPublisher::new(self.open_pool().await?, self.names.clone(), installation.into(), kind, horizon);
        publisher.look_for_timer().await;
        publisher.declare().await?;
        Ok(Arc::new(publisher))
    }
}

#[async_trait]
impl Broker for RabbitMq {
    fn name(&self) -> &'static str {
        "RabbitMQ"
    }

    async fn connect(
        &self,
        installation: &str,
        choice: TimerChoice,
        horizon: Duration,
    ) -> anyhow::Result<Arc<dyn PublisherConnection>> {
        let is_refusal =
            |error: &anyhow::Error| error.downcast_ref::<lapin::Error>().is_some_and(lapin::Error::is_amqp_error);
        match choice {
            TimerChoice::Only(kind) => self.connect_for(installation, kind, horizon).await,
            // RabbitMQ 3 answers an unknown exchange type by closing the connection, so the second try has its own.
            TimerChoice::Auto => match self.connect_for(installation, TimerKind::Plugin, horizon).await {
                Err(error) if is_refusal(&error) => self.connect_for(installation, TimerKind::Ttl, horizon).await,
                connected => connected,
            },
        }
    }

    async fn subscribe(&self) -> anyhow::Result<Subscription> {
        with_timeout(SETUP_LIMIT, subscriber::subscribe(self.dedicated_connection().await?, &self.names)).await
    }

    async fn count_dead_letters(&self) -> anyhow::Result<u32> {
        let connection = self.dedicated_connection().await?;
        with_timeout(CONNECT_LIMIT, async {
            let passive = QueueDeclareOptions { passive: true, ..Default::default() };
            let queue = connection
                .create_channel()
                .await?
                .queue_declare(self.names.dead_queue().into(), passive, Default::default())
                .await;
            let queue = queue.with_context(|| {
                format!("cannot find {}; is this the service's virtual host?", self.names.dead_queue())
            })?;
            let _ = connection.close(200, "".into()).await;
            Ok(queue.message_count())
        })
        .await
    }

    async fn open_dead_letters(&self) -> anyhow::Result<Option<Box<dyn DeadLetterQueue>>> {
        let sweep = dead_letters::Sweep::open(self.dedicated_connection().await?, self.names.clone());
        Ok(Some(Box::new(with_timeout(SETUP_LIMIT, sweep).await?)))
    }

    async fn purge_dead_letters(&self) -> anyhow::Result<u32> {
        let connection = self.dedicated_connection().await?;
        let purge = async {
            Ok(connection
                .create_channel()
                .await?
                .queue_purge(self.names.dead_queue().into(), Default::default())
                .await?)
        };
        with_timeout(SETUP_LIMIT, purge).await
    }
}
