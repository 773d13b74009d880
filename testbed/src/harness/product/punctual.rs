//! A running punctual process.

use std::ops::Deref;
use std::path::Path;
use std::process::ExitStatus;

use anyhow::Result;
use nix::sys::signal::Signal;

use super::launch::variable;
use crate::{Api, Finished, Launch, Port, Process, eventually, eventually_some};

/// It dereferences to an [`Api`] caller, who holds the admin key if the launch set one.
/// It is killed on drop, and prints the end of its log if the test is failing.
#[derive(Debug)]
pub struct Punctual {
    process: Process,
    api: Api,
    port: Port,
    launch: Launch,
}

impl Punctual {
    pub(super) fn new(process: Process, port: Port, launch: Launch) -> Self {
        let anonymous = Api::new(format!("http://{}", port.address()));
        let api = launch.setting("admin_key").map_or(anonymous.clone(), |key| anonymous.with_key(key));
        Self { process, api, port, launch }
    }

    /// A caller to move into another task.
    pub fn api(&self) -> Api {
        self.api.clone()
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Its working folder.
    pub fn folder(&self) -> &Path {
        self.process.folder()
    }

    /// Everything that it has printed, over all restarts.
    pub fn log(&self) -> String {
        self.process.log()
    }

    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal(Signal::SIGCONT);
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Sends SIGTERM, and waits for the exit.
    pub async fn stop(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.exited().await
    }

    /// Waits for it to end.
    pub async fn exited(&mut self) -> ExitStatus {
        eventually_some("punctual exits", async || self.process.exit_status()).await
    }

    /// Kills it if it runs, starts it on the same port and folder, and waits until it is ready.
    pub async fn restart(&mut self) {
        self.process.respawn().expect("starting punctual again");
        self.wait_until_ready().await.unwrap_or_else(|error| panic!("{error:#}"));
    }

    /// Changes a setting from the next restart on.
    pub fn set(&mut self, setting: &str, value: impl ToString) {
        self.process.command().env(variable(setting), value.to_string());
    }

    /// Waits until `/readyz` answers 200. Fails, with the log, if the process ends first.
    pub async fn wait_until_ready(&mut self) -> Result<()> {
        let ready = || async { self.api.get("/readyz").try_send().await.is_ok_and(|reply| reply.status == 200) };
        self.process.wait_until(ready).await
    }

    /// Waits until its log contains `text`.
    pub async fn wait_for_log(&self, text: &str) {
        eventually(&format!("the log contains {text:?}"), async || self.log().contains(text)).await;
    }

    /// Runs a one-shot command with this process's settings, its address among them.
    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.launch.clone().set("listen", self.port.address()).run(arguments).await
    }
}

impl Deref for Punctual {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Drop for Punctual {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!(
                "--- punctual {} on port {} ---\n{}",
                self.launch.role_name(),
                self.port,
                self.process.log_tail()
            );
        }
    }
}
