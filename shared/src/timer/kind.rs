//! The timers there are, and which one the settings ask for.

use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerKind {
    /// RabbitMQ's delayed-message exchange.
    Plugin,
    /// A ladder of queues with fixed TTLs.
    Ttl,
    /// RocketMQ's timer messages.
    RocketMq,
    /// The consumers read the table.
    Table,
}

impl TimerKind {
    pub const ALL: [Self; 4] = [Self::Plugin, Self::Ttl, Self::RocketMq, Self::Table];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::Ttl => "ttl",
            Self::RocketMq => "rocketmq",
            Self::Table => "table",
        }
    }

    /// As the database holds it.
    pub(super) fn number(self) -> i64 {
        match self {
            Self::Table => 0,
            Self::Plugin => 1,
            Self::Ttl => 2,
            Self::RocketMq => 3,
        }
    }
}

impl fmt::Display for TimerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerChoice {
    /// The first that is available, at each connect.
    Auto,
    Only(TimerKind),
}

impl TimerChoice {
    pub fn needs_rabbitmq(self) -> bool {
        matches!(self, Self::Only(TimerKind::Plugin | TimerKind::Ttl))
    }
}

impl FromStr for TimerChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match TimerKind::ALL.into_iter().find(|kind| kind.as_str().eq_ignore_ascii_case(text)) {
            Some(kind) => Ok(Self::Only(kind)),
            None if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            None => Err("the timers are auto, plugin, ttl, rocketmq and table"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrokerState {
    /// None is configured.
    None,
    Connected,
    /// Down, unreachable, or blocking publishers.
    Away,
}

impl BrokerState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Connected => "connected",
            Self::Away => "away",
        }
    }
}
