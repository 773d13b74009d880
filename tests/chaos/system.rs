//! The servers and processes of one run. Each process reaches each server through a proxy of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use tempfile::TempDir;
use testbed::{Api, Launch, Postgres, Proxy, Punctual, Timer, programs};
use tokio::sync::Mutex;

use crate::broker::BrokerServer;
use crate::letters::Letters;
use crate::noise::FLOODED;
use crate::options::Options;
use crate::outbox::Shop;
use crate::receiver::Recipients;

pub const CONSUMERS: usize = 3;
pub const RETRY_DELAYS: [&str; 5] = ["200ms", "400ms", "800ms", "1s", "1s"];

/// A fault holds the lock of what it strikes, so faults overlap only on different targets.
pub struct System {
    pub producer: Mutex<Punctual>,
    pub consumers: Vec<Mutex<Punctual>>,
    pub database: Mutex<Proxied<Postgres>>,
    pub broker: Option<Mutex<Proxied<BrokerServer>>>,
    pub letters: Option<Letters>,
    pub recipients: Recipients,
    pub shop: Arc<Shop>,
    pub api: Api,
    /// Holds the file that sets the clock of the first consumer.
    clock: TempDir,
}

pub struct Proxied<Server> {
    pub server: Server,
    /// The producer's, then the consumers'.
    pub proxies: Vec<Proxy>,
}

impl<Server> Proxied<Server> {
    async fn new(url: String, server: Server) -> Self {
        let mut proxies = Vec::new();
        for _ in 0..=CONSUMERS {
            proxies.push(Proxy::to(&url).await);
        }
        Self { server, proxies }
    }
}

impl System {
    pub async fn start(options: &Options, timer: Timer) -> Result<Self> {
        let broker = async {
            let Some(server) = BrokerServer::start(timer).await? else { return Ok(None) };
            Ok(Some(Proxied::new(server.setting().1, server).await))
        };
        let (postgres, broker, shop) =
            tokio::try_join!(Postgres::start(), broker, Shop::open(Launch::new(&options.binary)))?;
        let database = Proxied::new(postgres.url(), postgres).await;

        let recipients = Recipients::start(options.lease_millis() / 2).await;
        let launch = Launch::new(&options.binary)
            .config(format!("[destinations.'{}{FLOODED}']\nrate = '10/s'\n{}", recipients.origin(), shop.config()))
            .set("timer", timer.name())
            .set("webhook_allow", "127.0.0.1")
            .set("lease", format!("{}s", options.lease))
            .set("reconcile_every", format!("{}s", options.reconcile_every))
            .set("horizon", format!("{}ms", options.horizon_millis()))
            .set("retry_delays", RETRY_DELAYS.join(","));
        let clock = tempfile::tempdir()?;
        set_clock(clock.path(), 0)?;
        let mut processes = Vec::new();
        for index in 0..=CONSUMERS {
            let mut launch = launch.clone().role(if index == 0 { "producer" } else { "consumer" });
            launch = launch.set("database_url", database.proxies[index].url());
            if let Some(broker) = &broker {
                launch = launch.set(broker.server.setting().0, broker.proxies[index].url());
            }
            processes.push(if index == 1 { with_false_clock(launch, clock.path())? } else { launch }.spawn());
        }
        for process in &mut processes {
            process.wait_until_ready().await?;
        }
        let producer = processes.remove(0);
        Ok(Self {
            api: producer.api(),
            producer: Mutex::new(producer),
            consumers: processes.into_iter().map(Mutex::new).collect(),
            database: Mutex::new(database),
            letters: broker.as_ref().map(|broker| broker.server.letters()),
            broker: broker.map(Mutex::new),
            recipients,
            shop: shop.into(),
            clock,
        })
    }

    pub fn processes(&self) -> impl Iterator<Item = &Mutex<Punctual>> {
        [&self.producer].into_iter().chain(&self.consumers)
    }

    /// Puts the first consumer's wall clock this far off, within a second.
    pub fn set_clock(&self, minutes: i64) -> Result<()> {
        set_clock(self.clock.path(), minutes)
    }

    /// Copies every log to a folder that outlives the run.
    pub async fn keep_logs(&self) -> Result<PathBuf> {
        let folder = tempfile::Builder::new().prefix("punctual-chaos-").tempdir()?.keep();
        for (index, process) in self.processes().enumerate() {
            let name = if index == 0 { "producer.log".into() } else { format!("consumer-{index}.log") };
            fs::write(folder.join(name), process.lock().await.log())?;
        }
        fs::write(folder.join("postgres.log"), self.database.lock().await.server.log())?;
        if let Some(broker) = &self.broker {
            fs::write(folder.join("broker.log"), broker.lock().await.server.process().log())?;
        }
        Ok(folder)
    }
}

fn set_clock(folder: &Path, minutes: i64) -> Result<()> {
    fs::write(folder.join("next"), format!("{minutes:+}m"))?;
    Ok(fs::rename(folder.join("next"), folder.join("offset"))?)
}

fn with_false_clock(launch: Launch, folder: &Path) -> Result<Launch> {
    // The wrapper would stand between the signals and the process, so it is only asked where its library is.
    let asked = Command::new(programs::FAKETIME.find()?).args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]).output()?;
    Ok(launch
        .env("LD_PRELOAD", String::from_utf8(asked.stdout)?.trim())
        .env("FAKETIME_TIMESTAMP_FILE", folder.join("offset").display())
        .env("FAKETIME_CACHE_DURATION", 1)
        .env("FAKETIME_DONT_FAKE_MONOTONIC", 1))
}
