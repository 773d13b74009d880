//! Hands each part of the service its share of the settings.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::anyhow;
use punctual_consumer::Alerts;
use punctual_shared::{
    domain::Zone,
    store::{Database, Store},
    timer::{Broker, TimerChoice, TimerKind, TimerSettings, rabbitmq::RabbitMq, rocketmq::RocketMq},
};
use url::Url;

use super::Settings;
use crate::{
    role::{Role, reachable},
    sandbox::Sandbox,
};

const DEFAULT_LEASE: Duration = Duration::from_secs(30);
const DEFAULT_SEND_TIMEOUT: Duration = Duration::from_secs(10);

impl Settings {
    /// Leaves out the database, the broker and the outboxes, so that a sandbox can share a real installation's settings.
    pub fn confine_to(&mut self, sandbox: &Sandbox) {
        self.database_url = Database::throwaway(&sandbox.folder.path().join("punctual.db"));
        (self.amqp_url, self.rocketmq_url, self.timer) = (None, None, TimerChoice::Only(TimerKind::Table));
        if !sandbox.relays_outbox && !std::mem::take(&mut self.tables.sources).is_empty() {
            tracing::warn!("the sandbox leaves the [sources] alone; if they are a test's own, add --relay-outbox");
        }
    }

    pub fn listen_for(&self, role: Role) -> SocketAddr {
        self.listen.unwrap_or((Ipv4Addr::LOCALHOST, if role == Role::Consumer { 8081 } else { 8080 }).into())
    }

    /// The zone of times that come without one.
    pub fn zone(&self) -> anyhow::Result<Zone> {
        let zone = self.time_zone.clone().map_or_else(Zone::system, Ok);
        zone.map_err(|cause| anyhow!("{cause}; set PUNCTUAL_TIME_ZONE to an IANA name, such as Europe/Berlin"))
    }

    /// The zone in which commands show times. Each is shown with its offset, so any zone is right.
    pub fn display_zone(&self) -> Zone {
        self.zone().unwrap_or_default()
    }

    pub fn lease(&self) -> Duration {
        self.lease.unwrap_or_else(|| DEFAULT_LEASE.max(self.send_timeout.unwrap_or_default() * 2))
    }

    pub fn send_timeout(&self) -> Duration {
        self.send_timeout.unwrap_or_else(|| DEFAULT_SEND_TIMEOUT.min(self.lease() / 2))
    }

    /// Where commands find the API.
    pub fn service_url(&self) -> Result<Url, url::ParseError> {
        self.url.clone().map_or_else(|| format!("http://{}", reachable(self.listen_for(Role::Serve))).parse(), Ok)
    }

    /// The timer, the API and the consumer each have a pool of this size, and one more connection listens.
    pub fn pool_size(&self, role: Role) -> u32 {
        let pools = if role == Role::Serve { 3 } else { 2 };
        self.database_connections.map_or(Store::DEFAULT_POOL_SIZE, |count| u32::from(count - 1) / pools)
    }

    /// The broker and its hosts, without credentials.
    pub fn broker_address(&self) -> Option<String> {
        let rabbitmq = self.amqp_url.as_ref().map(|hosts| format!("RabbitMQ at {hosts}"));
        rabbitmq.or_else(|| self.rocketmq_url.as_ref().map(|hosts| format!("RocketMQ at {hosts}")))
    }

    pub fn rabbitmq(&self, user: &str) -> Option<RabbitMq> {
        Some(RabbitMq::new(self.amqp_url.clone()?, self.broker_prefix.clone(), connection_name(user)))
    }

    pub fn rocketmq(&self, user: &str) -> Option<RocketMq> {
        Some(RocketMq::new(self.rocketmq_url.clone()?, self.rocketmq_names().ok()?, connection_name(user)))
    }

    pub fn for_timer(&self, role: Role) -> TimerSettings {
        let rabbitmq = self.rabbitmq(role.name()).map(|broker| Arc::new(broker) as Arc<dyn Broker>);
        let broker = rabbitmq.or_else(|| Some(Arc::new(self.rocketmq(role.name())?)));
        let place = format!("{} {}", punctual_consumer::host_name(), self.listen_for(role));
        TimerSettings { choice: self.timer, broker, horizon: self.horizon, place }
    }

    pub fn for_channels(&self) -> punctual_channels::Settings {
        punctual_channels::Settings {
            webhook_allow: self.webhook_allow.clone(),
            proxy: self.proxy.clone(),
            channels: self.tables.channels.clone(),
            destinations: self.tables.destinations.clone(),
            is_sandbox: false,
        }
    }

    pub fn for_service(&self) -> punctual_service::Settings {
        punctual_service::Settings {
            public_url: self.public_url.clone(),
            secret_key: self.secret_key.clone(),
            retention: self.retention,
            retry_delays: self.retry_delays.clone(),
        }
    }

    pub fn for_producer(&self) -> anyhow::Result<punctual_producer::Settings> {
        Ok(punctual_producer::Settings {
            time_zone: self.zone()?,
            has_webhook_secret: self.webhook_secret.is_some(),
            admin_key: self.admin_key.clone(),
            cors_origins: self.cors_origins.clone(),
            request_rate: self.request_rate,
            token_quota: self.token_quota,
        })
    }

    pub fn for_consumer(&self) -> punctual_consumer::Settings {
        let (channel, to) = (self.alert_channel.clone(), self.alert_to.clone());
        let wants_alerts = channel.is_some() || to.is_some();
        punctual_consumer::Settings {
            lease: self.lease(),
            send_timeout: self.send_timeout(),
            concurrency: self.concurrency.get().into(),
            outage_patience: self.outage_patience,
            reconcile_every: self.reconcile_every,
            alerts: wants_alerts.then_some(Alerts { channel, to, every: self.alert_every, late: self.alert_late }),
            sources: self.outbox_sources(),
        }
    }
}

/// What the broker's list of connections shows: the role or command that is their `user`, its host and its process.
fn connection_name(user: &str) -> String {
    format!("punctual {user} {}", punctual_consumer::process_name())
}
