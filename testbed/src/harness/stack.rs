//! What punctual runs on in one test: a database, a timer, and perhaps a broker.

use std::path::Path;
use std::sync::Arc;

use crate::{Broker, Database, Launch, Topics};

/// The values of `PUNCTUAL_TIMER`, apart from `auto`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timer {
    Table,
    Ttl,
    Plugin,
    RocketMq,
}

impl Timer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Ttl => "ttl",
            Self::Plugin => "plugin",
            Self::RocketMq => "rocketmq",
        }
    }
}

/// Clones share the database and the broker, which are removed after the last process on them has ended.
#[derive(Debug, Clone)]
pub struct Stack {
    database: Arc<Database>,
    broker: Option<Arc<Broker>>,
    topics: Option<Topics>,
    timer: Timer,
}

impl Stack {
    /// Any combination, such as one on private servers:
    /// `Stack::new(postgres.database(), Some(rabbit.broker()), Timer::Ttl)`.
    pub fn new(database: Database, broker: Option<Broker>, timer: Timer) -> Self {
        Self { database: Arc::new(database), broker: broker.map(Arc::new), topics: None, timer }
    }

    /// Any database, with RocketMQ's timer.
    pub fn on_rocketmq(database: Database, topics: Topics) -> Self {
        Self { topics: Some(topics), ..Self::new(database, None, Timer::RocketMq) }
    }

    /// SQLite and the table timer. It needs no server.
    pub async fn sqlite() -> Self {
        Self::new(Database::sqlite(), None, Timer::Table)
    }

    /// The shared PostgreSQL and the table timer.
    pub async fn table() -> Self {
        Self::new(Database::postgres().await, None, Timer::Table)
    }

    /// The shared PostgreSQL and RabbitMQ, and the ladder of TTL queues.
    pub async fn ttl() -> Self {
        Self::new(Database::postgres().await, Some(Broker::shared().await), Timer::Ttl)
    }

    /// The shared PostgreSQL and RabbitMQ, and the delayed-message plugin.
    pub async fn plugin() -> Self {
        Self::new(Database::postgres().await, Some(Broker::shared().await), Timer::Plugin)
    }

    /// The shared PostgreSQL and RocketMQ. It needs Java, so its tests are behind the feature `all-tests`.
    pub async fn rocketmq() -> Self {
        Self::on_rocketmq(Database::postgres().await, Topics::shared().await)
    }

    pub fn database(&self) -> &Database {
        &self.database
    }

    pub fn has_broker(&self) -> bool {
        self.broker.is_some() || self.topics.is_some()
    }

    /// RabbitMQ's virtual host. Panics if there is none.
    pub fn broker(&self) -> &Broker {
        self.broker.as_deref().expect("this stack has no RabbitMQ")
    }

    /// RocketMQ's topics. Panics if there are none.
    pub fn topics(&self) -> &Topics {
        self.topics.as_ref().expect("this stack has no RocketMQ")
    }

    pub fn timer(&self) -> Timer {
        self.timer
    }

    /// A launch of `binary` on this stack, which may send webhooks to 127.0.0.1.
    pub fn punctual(&self, binary: impl AsRef<Path>) -> Launch {
        let launch = Launch::new(binary)
            .keeping(self.clone())
            .set("database_url", self.database.url())
            .set("timer", self.timer.name())
            .set("webhook_allow", "127.0.0.1");
        match (&self.broker, &self.topics) {
            (Some(broker), _) => launch.set("amqp_url", broker.url()),
            (_, Some(topics)) => launch.set("rocketmq_url", topics.url()).set("broker_prefix", topics.prefix()),
            (None, None) => launch,
        }
    }
}
