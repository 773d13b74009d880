//! The broker of a run, and what can be done to either kind.

use anyhow::{Context, Result};
use testbed::{Process, ProxyMode, Rabbit, RocketMq, Timer, shared};

use crate::letters::Letters;

pub enum BrokerServer {
    Rabbit(Box<Rabbit>),
    RocketMq(Box<RocketMq>),
}

impl BrokerServer {
    /// `None` for the table timer.
    pub async fn start(timer: Timer) -> Result<Option<Self>> {
        let plugin = match timer {
            Timer::Table => return Ok(None),
            Timer::RocketMq => return Ok(Some(Self::RocketMq(RocketMq::start(ProxyMode::Local).await?.into()))),
            Timer::Ttl => None,
            Timer::Plugin => Some(shared::delayed_plugin_dir().context("set RABBITMQ_DELAYED_PLUGIN_DIR")?),
        };
        Ok(Some(Self::Rabbit(Rabbit::start_with(plugin.as_deref(), "").await?.into())))
    }

    /// The setting that names it, and its URL.
    pub fn setting(&self) -> (&'static str, String) {
        match self {
            Self::Rabbit(rabbit) => ("amqp_url", rabbit.url()),
            Self::RocketMq(rocketmq) => ("rocketmq_url", rocketmq.url()),
        }
    }

    pub fn process(&mut self) -> &mut Process {
        match self {
            Self::Rabbit(rabbit) => rabbit,
            Self::RocketMq(rocketmq) => rocketmq,
        }
    }

    /// For the faults that only RabbitMQ can have.
    pub fn rabbit(&self) -> Result<&Rabbit> {
        let Self::Rabbit(rabbit) = self else { anyhow::bail!("this fault needs RabbitMQ") };
        Ok(rabbit)
    }

    pub async fn restart(&mut self) -> Result<()> {
        match self {
            Self::Rabbit(rabbit) => rabbit.restart().await,
            Self::RocketMq(rocketmq) => rocketmq.restart().await,
        }
    }

    pub async fn restart_empty(&mut self) -> Result<()> {
        match self {
            Self::Rabbit(rabbit) => rabbit.restart_empty().await,
            Self::RocketMq(rocketmq) => rocketmq.restart_empty().await,
        }
    }

    pub fn letters(&self) -> Letters {
        match self {
            Self::Rabbit(rabbit) => Letters::from_queue(rabbit.broker()),
            Self::RocketMq(rocketmq) => Letters::from_topic(rocketmq.topics()),
        }
    }

    /// Whether the processes with these ids consume. RocketMQ also lists dead ones for a while, so a count would not do.
    pub async fn has_consumers(&self, process_ids: &[u32]) -> bool {
        match self {
            Self::Rabbit(rabbit) => {
                rabbit.broker().consumers("punctual.due").await.is_ok_and(|count| count as usize >= process_ids.len())
            }
            Self::RocketMq(rocketmq) => {
                let listed = rocketmq.consumers("punctual").await.unwrap_or_default();
                process_ids.iter().all(|id| listed.contains(&format!("{id}@")))
            }
        }
    }
}
