//! What one case runs on: new servers, a receiver, and the command line's options.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use testbed::{Database, Launch, Postgres, ProxyMode, Punctual, Rabbit, RocketMq, Stack, Timer, shared};

use crate::{
    Options,
    clock::{self, Millis, SECOND},
    line::Line,
    load::{Load, Way},
    receiver::{Receiver, Stream},
    usage::CpuMeter,
};

const POSTGRES_SETTINGS: [&str; 2] = ["shared_buffers=512MB", "max_wal_size=4GB"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StackKind {
    /// SQLite and the table timer
    Sqlite,
    /// PostgreSQL and the table timer
    Table,
    /// PostgreSQL and stock RabbitMQ
    Ttl,
    /// PostgreSQL and RabbitMQ with the delayed-message plugin
    Plugin,
    /// PostgreSQL and RocketMQ, which needs Java
    #[value(name = "rocketmq")]
    RocketMq,
}

impl StackKind {
    /// Those that run unless `--stack` chooses.
    pub fn available() -> Vec<Self> {
        let has_plugin = shared::delayed_plugin_dir().is_some();
        [Self::Sqlite, Self::Table, Self::Ttl].into_iter().chain(has_plugin.then_some(Self::Plugin)).collect()
    }

    fn timer(self) -> Timer {
        match self {
            Self::Sqlite | Self::Table => Timer::Table,
            Self::Ttl => Timer::Ttl,
            Self::Plugin => Timer::Plugin,
            Self::RocketMq => Timer::RocketMq,
        }
    }

    async fn postgres(self) -> Result<Option<Postgres>> {
        match self {
            Self::Sqlite => Ok(None),
            _ => Postgres::start_with(&POSTGRES_SETTINGS).await.map(Some),
        }
    }

    async fn rabbit(self) -> Result<Option<Rabbit>> {
        let missing = || format!("set {} to the plugin's folder; see docs/contributing.md", shared::DELAYED_PLUGIN_DIR);
        let plugin = match self {
            Self::Sqlite | Self::Table | Self::RocketMq => return Ok(None),
            Self::Ttl => None,
            Self::Plugin => Some(shared::delayed_plugin_dir().with_context(missing)?),
        };
        Rabbit::start_with(plugin.as_deref(), "").await.map(Some)
    }

    async fn rocketmq(self) -> Result<Option<RocketMq>> {
        match self {
            Self::RocketMq => RocketMq::start(ProxyMode::Local).await.map(Some),
            _ => Ok(None),
        }
    }
}

pub struct Rig<'a> {
    pub options: &'a Options,
    pub receiver: Receiver,
    pub postgres: Option<Postgres>,
    rabbit: Option<Rabbit>,
    rocketmq: Option<RocketMq>,
    stack: Stack,
    label: &'a str,
    broken: RefCell<Vec<&'static str>>,
}

impl<'a> Rig<'a> {
    pub async fn start(options: &'a Options, kind: StackKind, label: &'a str) -> Result<Self> {
        let (postgres, rabbit, rocketmq) = tokio::try_join!(kind.postgres(), kind.rabbit(), kind.rocketmq())?;
        let database = postgres.as_ref().map_or_else(Database::sqlite, Postgres::database);
        let stack = match &rocketmq {
            Some(rocketmq) => Stack::on_rocketmq(database, rocketmq.topics()),
            None => Stack::new(database, rabbit.as_ref().map(Rabbit::broker), kind.timer()),
        };
        let receiver = Receiver::start()?;
        Ok(Self { options, receiver, postgres, rabbit, rocketmq, stack, label, broken: RefCell::default() })
    }

    pub fn launch(&self) -> Launch {
        let launch = self.stack.punctual(&self.options.binary);
        self.options.settings.iter().fold(launch, |launch, (name, value)| launch.set(name, value))
    }

    pub fn database(&self) -> &Database {
        self.stack.database()
    }

    /// A count, at the chosen scale.
    pub fn count(&self, full: usize) -> usize {
        (full as f64 * self.options.scale).ceil() as usize
    }

    /// A length of time, at the chosen scale.
    pub fn length(&self, full: Millis) -> Millis {
        ((full as f64 * self.options.scale) as Millis).max(SECOND)
    }

    /// A whole second by which `count` more like those of `stream` can have been scheduled.
    pub async fn time_to_schedule(&self, load: Load, stream: &Stream, way: Way, count: usize) -> Result<Millis> {
        let needed = (load.estimate(stream, way, count).await? * self.options.slack) as Millis;
        Ok((clock::now() + needed) / SECOND * SECOND + 3 * SECOND)
    }

    /// Starts to measure the CPU of punctual, of each server, and of this program.
    pub fn meter(&self, punctual: &mut Punctual) -> Result<CpuMeter> {
        let processes = [
            Some(("punctual", punctual.process().id())),
            self.postgres.as_ref().map(|postgres| ("postgres", postgres.id())),
            self.rabbit.as_ref().map(|rabbit| ("rabbitmq", rabbit.id())),
            self.rocketmq.as_ref().map(|rocketmq| ("rocketmq", rocketmq.id())),
            Some(("bench", std::process::id())),
        ];
        CpuMeter::start(processes.into_iter().flatten())
    }

    pub fn report(&self, line: Line) {
        println!("{} {line}", self.label);
        self.broken.borrow_mut().extend(line.broken);
    }

    pub fn verdict(&self) -> Result<()> {
        let broken = self.broken.borrow();
        ensure!(broken.is_empty(), "these should be 0: {}", broken.join(", "));
        Ok(())
    }
}
