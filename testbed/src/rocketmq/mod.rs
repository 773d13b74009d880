//! A private RocketMQ: a name server, a broker and a proxy in one JVM. Its proxy requires access keys, and offers TLS.

mod admin;
mod install;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use admin::MqAdmin;
use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use tokio::sync::OnceCell;

use crate::process::{deref_to_process, scratch};
use crate::{Port, Process, certify_localhost};

const ACCESS_KEY: &str = "tester";
/// It has a character that a URL must encode.
const SECRET_KEY: &str = "hunter2/secret";

/// A small heap and only the quick compiler leave the cores to the tests.
const JAVA_FLAGS: [&str; 10] = [
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    // Native libraries are unpacked into it, and a kill would leave them behind.
    "-Djava.io.tmpdir=.",
    "-Djava.net.preferIPv4Stack=true",
    "-Drmq.logback.configurationFile=logback.xml",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
    "--add-opens=java.base/jdk.internal.ref=ALL-UNNAMED",
];

/// The two ways in which RocketMQ's proxy is deployed. They differ in their caches and in their errors.
#[derive(Debug, Clone, Copy)]
pub enum ProxyMode {
    /// It calls the broker that it is embedded in.
    Local,
    /// It reaches the brokers over the network.
    Cluster,
}

#[derive(Debug)]
pub struct RocketMq {
    process: Process,
    ports: Ports,
    authority: PathBuf,
}

deref_to_process!(RocketMq);

#[derive(Debug)]
struct Ports {
    name_server: Port,
    broker: Port,
    /// The broker also listens two below its own port.
    _broker_fast: Port,
    replication: Port,
    grpc: Port,
    admin: Port,
}

impl RocketMq {
    pub(crate) const DEFAULT_PREFIX: &str = "punctual";

    /// Fetches the servers if they are missing, which [`Self::start`] would otherwise do.
    pub fn install() -> Result<()> {
        install::find().map(drop)
    }

    /// It has the topics and the group of the default `broker_prefix`.
    pub async fn start(mode: ProxyMode) -> Result<Self> {
        let (home, folder, ports) = (install::find()?, scratch("rocketmq")?, Ports::reserve()?);
        let [authority, certificate, key] = certify_localhost(folder.path())?;
        for (name, content) in [
            ("namesrv.conf", format!("bindAddress=127.0.0.1\nlistenPort={}\n", ports.name_server)),
            ("broker.conf", broker_config(&ports)),
            ("proxy.json", proxy_config(&ports, mode, &certificate, &key)),
            ("logback.xml", include_str!("logback.xml").into()),
        ] {
            fs::write(folder.path().join(name), content)?;
        }
        let mut java = Command::new("java");
        java.args(JAVA_FLAGS)
            // The servers keep all their data in the user's home.
            .arg(format!("-Duser.home={}", folder.path().join("data").display()))
            .arg(format!("-Drocketmq.home.dir={}", folder.path().display()))
            .arg(format!("-Drocketmq.namesrv.addr={}", ports.name_server.address()))
            .args(["-classpath", &format!("{0}/classes:{0}/lib/*", home.display())])
            .args(["Launcher", &ports.admin.to_string()]);
        let mut rocketmq =
            Self { process: Process::spawn("RocketMQ", java, folder, Signal::SIGKILL)?, ports, authority };
        rocketmq.wait_until_ready().await?;
        rocketmq.admin().set_up(Self::DEFAULT_PREFIX).await?;
        Ok(rocketmq)
    }

    /// The one that this process's tests share. The first of them starts it, and it ends with the process.
    pub async fn shared() -> &'static Self {
        static SHARED: OnceCell<Result<RocketMq>> = OnceCell::const_new();
        let started = SHARED.get_or_init(|| Self::start(ProxyMode::Cluster)).await;
        started.as_ref().unwrap_or_else(|error| panic!("{error:#}"))
    }

    /// Kills it if it runs, and starts it on the same ports and data.
    pub async fn restart(&mut self) -> Result<()> {
        self.process.respawn()?;
        self.wait_until_ready().await
    }

    /// Kills it if it runs, starts it on the same ports with no data, and makes the topics again as an operator would.
    pub async fn restart_empty(&mut self) -> Result<()> {
        self.process.kill();
        fs::remove_dir_all(self.folder().join("data"))?;
        self.restart().await?;
        self.admin().set_up(Self::DEFAULT_PREFIX).await
    }

    pub fn admin(&self) -> MqAdmin {
        MqAdmin(self.ports.admin.address())
    }

    pub fn url(&self) -> String {
        format!("rocketmq://{}@{}", url_keys(), self.ports.grpc.address())
    }

    /// The same port with TLS, under a certificate of [`Self::authority`].
    pub fn tls_url(&self) -> String {
        format!("rocketmqs://{}@localhost:{}", url_keys(), self.ports.grpc)
    }

    /// The file of the certificate that a client must trust.
    pub fn authority(&self) -> &Path {
        &self.authority
    }

    /// What `mqadmin consumerConnection` prints of a group. Without the broker's address it would need a retry topic.
    pub async fn consumers(&self, group: &str) -> Result<String> {
        self.admin().run(&["consumerConnection", "-g", group, "-b", &self.ports.broker.address().to_string()]).await
    }

    pub fn name_server(&self) -> String {
        self.ports.name_server.address().to_string()
    }

    async fn wait_until_ready(&mut self) -> Result<()> {
        self.process.wait_until(|| async { self.ports.admin.is_listening() }).await
    }
}

impl Ports {
    fn reserve() -> Result<Self> {
        let pair = |_| Port::reserve().and_then(|port| Ok((Port::exactly(port.number() - 2)?, port))).ok();
        let (_broker_fast, broker) = (0..100).find_map(pair).context("no pair of ports is free")?;
        let [name_server, replication, grpc, admin] = [(); 4].map(|()| Port::reserve());
        Ok(Self {
            name_server: name_server?,
            broker,
            _broker_fast,
            replication: replication?,
            grpc: grpc?,
            admin: admin?,
        })
    }
}

fn url_keys() -> String {
    format!("{ACCESS_KEY}:{}", SECRET_KEY.replace('/', "%2F"))
}

/// Nothing is made on demand, as in production. Files are small, and a busy machine makes the broker refuse nothing.
fn broker_config(Ports { name_server, broker, replication, .. }: &Ports) -> String {
    format!(
        r#"brokerName=broker-a
brokerIP1=127.0.0.1
brokerIP2=127.0.0.1
bindAddress=127.0.0.1
listenPort={broker}
haListenPort={replication}
namesrvAddr=127.0.0.1:{name_server}
autoCreateTopicEnable=false
autoCreateSubscriptionGroup=false
mappedFileSizeCommitLog=67108864
mappedFileSizeTimerLog=10485760
mappedFileSizeConsumeQueue=200000
maxHashSlotNum=10000
maxIndexNum=100000
brokerFastFailureEnable=false
osPageCacheBusyTimeOutMills=60000
authenticationMetadataProvider=org.apache.rocketmq.auth.authentication.provider.LocalAuthenticationMetadataProvider
initAuthenticationUser={{"username":"{ACCESS_KEY}","password":"{SECRET_KEY}"}}
"#
    )
}

/// By default the proxy would take 20 seconds to see a topic that was made or changed.
fn proxy_config(Ports { name_server, grpc, .. }: &Ports, mode: ProxyMode, certificate: &Path, key: &Path) -> String {
    format!(
        r#"{{
  "proxyMode": "{mode:?}",
  "namesrvAddr": "127.0.0.1:{name_server}",
  "localServeAddr": "127.0.0.1",
  "grpcServerPort": {grpc},
  "enablePrintJstack": false,
  "topicRouteServiceCacheRefreshSeconds": 1,
  "topicConfigCacheRefreshSeconds": 1,
  "tlsTestModeEnable": false,
  "tlsCertPath": {certificate:?},
  "tlsKeyPath": {key:?},
  "authenticationEnabled": true,
  "authenticationMetadataProvider": "org.apache.rocketmq.proxy.auth.ProxyAuthenticationMetadataProvider"
}}"#
    )
}
