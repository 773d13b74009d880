//! Every setting, once: its name, type, default and help. Each is a flag, a variable and a key in the file.

#[cfg(test)]
mod example;
mod file;
mod outbox;
mod parts;
mod sources;
mod values;

use std::{net::SocketAddr, num::NonZeroU16, time::Duration};

use anyhow::{anyhow, ensure};
use clap::{Arg, ArgMatches};
use file::Tables;
use punctual_shared::{
    domain::{Rate, SigningSecret, Zone},
    store::Database,
    timer::{
        TimerChoice, TimerKind,
        rabbitmq::{BrokerUrls, Names},
        rocketmq::{self, ProxyUrl},
    },
};
use sources::Sources;
use url::Url;
use values::{address, duration, durations, http_url, list, optional, parsed};

use crate::logging::LogFormat;

/// Two for each of three pools, and one that listens.
const MIN_CONNECTIONS: u16 = 7;
const SECOND: Duration = Duration::from_secs(1);
const DAY: Duration = Duration::from_secs(24 * 3600);

struct Definition {
    name: &'static str,
    default: &'static str,
    help: &'static str,
}

macro_rules! settings {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:literal, $read:expr;)*) => {
        pub struct Settings {
            $(#[doc = $help] pub $name: $type,)*
            tables: Tables,
        }

        const DEFINITIONS: &[Definition] =
            &[$(Definition { name: stringify!($name), default: $default, help: $help.trim_ascii() }),*];

        impl Settings {
            fn from_sources(sources: Sources) -> anyhow::Result<Self> {
                Ok(Self { $($name: sources.read(stringify!($name), $default, $read)?,)* tables: sources.into_tables() })
            }
        }
    };
}

settings! {
    /// postgres://user:password@host:5432/database, or sqlite://FILE
    database_url: Database = "sqlite://punctual.db", parsed;
    /// The PostgreSQL schema for punctual's tables, which is made if it is missing [default: the role's own]
    database_schema: Option<String> = "", optional(parsed);
    /// The most connections that a process opens to PostgreSQL [default: 31 for serve, else 21]
    database_connections: Option<u16> = "", optional(parsed);
    /// amqp://user:password@host:5672/%2f, with commas between several hosts
    amqp_url: Option<BrokerUrls> = "", optional(parsed);
    /// rocketmq://host:8081 or rocketmqs://ACCESS_KEY:SECRET_KEY@host:8081, for RocketMQ in place of RabbitMQ
    rocketmq_url: Option<ProxyUrl> = "", optional(parsed);
    /// What the names of the broker's queues, exchanges and topics begin with
    broker_prefix: Names = "punctual", parsed;
    /// The address to listen on [default: 127.0.0.1:8080, for a consumer 127.0.0.1:8081]
    listen: Option<SocketAddr> = "", optional(address);
    /// auto, plugin, ttl, rocketmq or table
    timer: TimerChoice = "auto", parsed;
    /// Only notifications that are due within this time are in the broker
    horizon: Duration = "1h", duration(SECOND..=DAY);
    /// How often the reconciler looks for what was lost
    reconcile_every: Duration = "30s", duration(SECOND / 10..=DAY);
    /// How long a consumer has for an attempt before another may take it over [default: 30s, or twice send_timeout]
    lease: Option<Duration> = "", optional(duration(SECOND..=DAY));
    /// The time limit of one send, at most half of the lease [default: 10s, or half of a shorter lease]
    send_timeout: Option<Duration> = "", optional(duration(SECOND / 100..=DAY / 2));
    /// The waits before the second and later attempts, or none
    retry_delays: Vec<Duration> = "5s,30s,2m,10m,1h,6h", durations(Duration::ZERO..=DAY * 365);
    /// The most sends that one consumer has in flight to one destination
    concurrency: NonZeroU16 = "128", parsed;
    /// How long a destination that is down is only probed, sparing its notifications' attempts
    outage_patience: Duration = "6h", duration(Duration::ZERO..=DAY * 365);
    /// How long a finished notification is kept
    retention: Duration = "30d", duration(SECOND..=DAY * 36_500);
    /// The IANA zone of times that come without one [default: the system's]
    time_zone: Option<Zone> = "", optional(parsed);
    /// Private hosts or CIDR ranges that webhooks may go to
    webhook_allow: Vec<String> = "", list;
    /// An HTTP proxy for sends, such as http://proxy.internal:3128
    proxy: Option<Url> = "", optional(parsed);
    /// The default app's signing secret, whsec_… [default: made at the first start]
    webhook_secret: Option<SigningSecret> = "", optional(parsed);
    /// The key that may do everything; needed to listen beyond loopback
    admin_key: Option<String> = "", optional(parsed);
    /// Encrypts the secrets of apps' own channels; the same in every process
    secret_key: Option<String> = "", optional(parsed);
    /// Where people reach the producers, for the links that acknowledge and unsubscribe
    public_url: Option<Url> = "", optional(http_url);
    /// The origins of pages that may call the API, such as https://app.example.com
    cors_origins: Vec<String> = "", list;
    /// The most requests per key and producer, such as 1000/s [default: no limit]
    request_rate: Option<Rate> = "", optional(parsed);
    /// The most open notifications that one owner's browser tokens may have made
    token_quota: u32 = "100", parsed;
    /// The channel on which an operator is told of failed and late notifications
    alert_channel: Option<String> = "", optional(parsed);
    /// The recipient of those alerts
    alert_to: Option<String> = "", optional(parsed);
    /// At most one alert is sent in this time
    alert_every: Duration = "5m", duration(SECOND..=DAY * 7);
    /// A notification that is later than this causes an alert
    alert_late: Duration = "1m", duration(SECOND / 1000..=DAY * 7);
    /// error, warn, info or debug
    log_level: tracing::Level = "info", parsed;
    /// text or json
    log_format: LogFormat = "text", parsed;
    /// Where commands find the service [default: http:// and the address in listen]
    url: Option<Url> = "", optional(http_url);
    /// The key that commands call the service with [default: admin_key]
    api_key: Option<String> = "", optional(parsed);
}

impl Settings {
    pub fn flags() -> impl Iterator<Item = Arg> {
        sources::definitions().map(sources::flag)
    }

    pub fn flags_of(names: &[&str]) -> impl Iterator<Item = Arg> {
        sources::definitions().filter(|definition| names.contains(&definition.name)).map(sources::flag)
    }

    /// Reads the flags, then the environment, then the file. A wrong or unknown setting is an error, by name.
    pub fn read(matches: &ArgMatches) -> anyhow::Result<Self> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let variables = std::env::vars_os().map(|(name, value)| (text(name), text(value)));
        Self::from_sources(Sources::gather(matches, variables)?)?.checked()
    }

    fn checked(mut self) -> anyhow::Result<Self> {
        if let Some(schema) = &self.database_schema {
            self.database_url =
                self.database_url.in_schema(schema).map_err(|reason| anyhow!("database_schema: {reason}"))?;
        }
        ensure!(
            self.database_connections.is_none_or(|count| count >= MIN_CONNECTIONS),
            "database_connections: a process needs at least {MIN_CONNECTIONS}"
        );
        ensure!(
            self.amqp_url.is_some() || !self.timer.needs_rabbitmq(),
            "timer: this timer needs RabbitMQ; set PUNCTUAL_AMQP_URL, or choose auto or table"
        );
        ensure!(
            self.rocketmq_url.is_some() || self.timer != TimerChoice::Only(TimerKind::RocketMq),
            "timer: this timer needs RocketMQ; set PUNCTUAL_ROCKETMQ_URL, or choose auto or table"
        );
        if self.rocketmq_url.is_some() {
            ensure!(self.amqp_url.is_none(), "rocketmq_url: a process has one broker; leave out this or amqp_url");
            self.rocketmq_names().map_err(|reason| anyhow!("broker_prefix: {reason}"))?;
        }
        ensure!(
            self.broker_address().is_none() || self.reconcile_every < self.horizon,
            "horizon: it must be longer than reconcile_every ({:?}), or rows would come due before they are armed",
            self.reconcile_every
        );
        ensure!(
            self.public_url.as_ref().is_none_or(|url| url.query().or(url.fragment()).or(url.password()).is_none()),
            "public_url: it goes into mails, and takes no query or password; write it like https://notify.example.com"
        );
        ensure!(
            self.secret_key.as_ref().is_none_or(|key| key.len() >= 16),
            "secret_key: it must have at least 16 characters; make one with `openssl rand -base64 32`"
        );
        let (lease, send_timeout) = (self.lease(), self.send_timeout());
        ensure!(
            send_timeout <= lease / 2,
            "send_timeout: {send_timeout:?} is more than half of the lease ({lease:?}); leave lease out, and it follows"
        );
        Ok(self)
    }

    fn rocketmq_names(&self) -> Result<rocketmq::Names, String> {
        self.broker_prefix.prefix().parse()
    }
}
