//! RocketMQ's own command-line tool, `mqadmin`, which runs inside the servers' JVM.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::wait::PATIENCE;

#[derive(Debug, Clone, Copy)]
pub struct MqAdmin(pub(super) SocketAddr);

impl MqAdmin {
    /// Returns what the command printed. That includes its errors, since `mqadmin` has no other way to report them.
    pub async fn run(self, arguments: &[&str]) -> Result<String> {
        let run = async {
            let (mut stream, mut printed) = (TcpStream::connect(self.0).await?, Vec::new());
            stream.write_all(arguments.join("\0").as_bytes()).await?;
            stream.shutdown().await?;
            stream.read_to_end(&mut printed).await?;
            anyhow::Ok(String::from_utf8_lossy(&printed).into_owned())
        };
        tokio::time::timeout(PATIENCE, run).await?.with_context(|| format!("mqadmin {arguments:?}"))
    }

    /// Makes the topics and the consumer group of an installation whose `broker_prefix` is `prefix`.
    pub async fn set_up(self, prefix: &str) -> Result<()> {
        for (suffix, kind) in [("due", "DELAY"), ("due-bulk", "DELAY"), ("dead", "NORMAL")] {
            self.update(&["updateTopic", "-t", &format!("{prefix}-{suffix}"), "-a", &format!("+message.type={kind}")])
                .await?;
        }
        self.update(&["updateSubGroup", "-g", prefix]).await
    }

    /// Runs a command that changes something on the whole cluster, and checks that it did.
    pub async fn update(self, arguments: &[&str]) -> Result<()> {
        let printed = self.run(&[arguments, &["-c", "DefaultCluster"]].concat()).await?;
        ensure!(printed.contains("success"), "mqadmin {arguments:?}: {printed}");
        Ok(())
    }
}
