//! A private MySQL, with durable commits.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use nix::unistd::geteuid;

use crate::process::{deref_to_process, scratch};
use crate::{Port, Process, programs};

#[derive(Debug)]
pub struct MySql {
    process: Process,
    port: Port,
}

deref_to_process!(MySql);

impl MySql {
    /// Its time zone is far from UTC, so that a mistake about zones shows.
    pub async fn start() -> Result<Self> {
        let (program, folder, port) = (programs::MYSQL.find()?, scratch("mysql")?, Port::reserve()?);
        let mut init = tokio::process::Command::from(command(&program, folder.path()));
        let init = init.arg("--initialize-insecure").output().await;
        let init = init.with_context(|| format!("running {}", program.display()))?;
        ensure!(init.status.success(), "{} failed: {}", program.display(), String::from_utf8_lossy(&init.stderr));

        let mut server = command(&program, folder.path());
        server.arg(format!("--port={port}")).args(["--bind-address=127.0.0.1", "--socket=socket", "--mysqlx=OFF"]);
        server.args(["--default-time-zone=+08:00", "--max-connections=500"]);
        let mut process = Process::spawn("MySQL", server, folder, Signal::SIGKILL)?;
        process.wait_until(|| async { port.is_listening() }).await?;
        Ok(Self { process, port })
    }

    pub fn url(&self) -> String {
        format!("mysql://root@127.0.0.1:{}", self.port)
    }
}

fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg("--no-defaults").arg("--datadir").arg(folder.join("data"));
    // MySQL runs as root only if it is told to.
    command.args(geteuid().is_root().then_some("--user=root"));
    command
}
