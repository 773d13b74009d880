//! A real HTTP proxy that asks for a login.

use std::process::Command;

use anyhow::Result;
use nix::sys::signal::Signal;

use crate::process::scratch;
use crate::{Port, Process, programs};

/// It is killed on drop.
#[derive(Debug)]
pub struct Tinyproxy {
    process: Process,
    port: Port,
}

impl Tinyproxy {
    pub async fn start() -> Result<Self> {
        let (folder, port) = (scratch("tinyproxy")?, Port::reserve()?);
        let settings = format!("Listen 127.0.0.1\nPort {}\nBasicAuth ann secret\nLogLevel Connect\n", port.number());
        std::fs::write(folder.path().join("tinyproxy.conf"), settings)?;
        let mut command = Command::new(programs::TINYPROXY.find()?);
        command.args(["-d", "-c", "tinyproxy.conf"]);
        let mut process = Process::spawn("tinyproxy", command, folder, Signal::SIGKILL)?;
        process.wait_until(async || port.is_listening()).await?;
        Ok(Self { process, port })
    }

    /// With its login.
    pub fn url(&self) -> String {
        format!("http://ann:secret@{}", self.port.address())
    }

    /// It has a line for each request.
    pub fn log(&self) -> String {
        self.process.log()
    }
}
