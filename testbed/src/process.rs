//! A child process that can be killed, frozen and started again, and that never outlives its owner.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::wait::PATIENCE;

const POLL: Duration = Duration::from_millis(20);
const LOG_TAIL_LINES: usize = 200;

/// Reads a pipe that only the owner holds. Its end means that the owner died without dropping anything.
const WATCHDOG: &str = r#"read -r _; kill -s "$1" -- "-$2"; kill -s CONT -- "-$2"; sleep 2; rm -rf -- "$3""#;

/// A new folder under the system's temporary one.
pub(crate) fn scratch(name: &str) -> Result<TempDir> {
    tempfile::Builder::new().prefix(&format!("punctual-{name}-")).tempdir().context("creating a scratch folder")
}

/// A process group with a scratch folder, which is its working folder and holds its output.
#[derive(Debug)]
pub struct Process {
    name: &'static str,
    command: Command,
    kill_signal: Signal,
    running: Option<Running>,
    folder: TempDir,
}

#[derive(Debug)]
struct Running {
    child: Child,
    watchdog: Child,
}

impl Process {
    /// Starts `command` in `folder`. `kill_signal` must end it and all its children at once.
    pub(crate) fn spawn(name: &'static str, command: Command, folder: TempDir, kill_signal: Signal) -> Result<Self> {
        let mut process = Self { name, command, kill_signal, running: None, folder };
        process.respawn()?;
        Ok(process)
    }

    /// Kills it if it runs, and starts it again. The log goes on in the same file.
    pub(crate) fn respawn(&mut self) -> Result<()> {
        self.kill();
        let log = File::options().create(true).append(true).open(self.log_path())?;
        self.command.current_dir(&self.folder).process_group(0).stdin(Stdio::null());
        self.command.stdout(log.try_clone()?).stderr(log);
        let child = self.command.spawn().with_context(|| format!("starting {:?}", self.command.get_program()))?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "watchdog", self.kill_signal.as_str().trim_start_matches("SIG")])
            .arg(child.id().to_string())
            .arg(self.folder())
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("starting a watchdog")?;
        self.running = Some(Running { child, watchdog });
        Ok(())
    }

    /// What the next start will run.
    pub fn command(&mut self) -> &mut Command {
        &mut self.command
    }

    /// Waits until `ready` is true. Fails, with the log, as soon as the process exits.
    pub(crate) async fn wait_until<F: Future<Output = bool>>(&mut self, ready: impl Fn() -> F) -> Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !ready().await {
            if let Some(status) = self.exit_status() {
                bail!("{} ended while starting ({status}):\n{}", self.name, self.log_tail());
            }
            ensure!(Instant::now() < deadline, "{} was not ready in {PATIENCE:?}:\n{}", self.name, self.log_tail());
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// The process id. Panics after [`Self::kill`].
    pub fn id(&self) -> u32 {
        self.running.as_ref().unwrap_or_else(|| panic!("{} was killed", self.name)).child.id()
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn log_path(&self) -> PathBuf {
        self.folder().join("output.log")
    }

    /// Everything that it has printed, over all restarts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into_owned()
    }

    pub(crate) fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_TAIL_LINES)..].join("\n")
    }

    /// How it ended, if it has ended by itself or by [`Self::signal`].
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.running.as_mut()?.child.try_wait().ok()?
    }

    pub fn is_running(&mut self) -> bool {
        self.running.is_some() && self.exit_status().is_none()
    }

    /// Signals its process group, if there still is one.
    pub fn signal(&self, signal: Signal) {
        if let Some(running) = &self.running {
            killpg(Pid::from_raw(running.child.id().cast_signed()), signal).ok();
        }
    }

    /// Stops it where it stands. Its sockets stay open.
    pub fn freeze(&self) {
        self.signal(Signal::SIGSTOP);
        self.signal_children(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.signal_children(Signal::SIGCONT);
        self.signal(Signal::SIGCONT);
    }

    /// Ends it as a crash would, and waits until it is gone. Its folder stays.
    pub fn kill(&mut self) {
        self.signal(self.kill_signal);
        if self.kill_signal != Signal::SIGKILL {
            self.thaw();
            // PostgreSQL forks to refuse each connection that comes meanwhile, and waits a minute for a silent client.
            while self.is_running() {
                std::thread::sleep(POLL);
                self.signal_children(self.kill_signal);
            }
        }
        if let Some(Running { mut child, mut watchdog }) = self.running.take() {
            watchdog.kill().ok();
            watchdog.wait().ok();
            child.wait().ok();
        }
    }

    /// Each of PostgreSQL's children leaves the group for a session of its own.
    fn signal_children(&self, signal: Signal) {
        let Some(running) = &self.running else { return };
        let Ok(listing) = Command::new("pgrep").arg("-P").arg(running.child.id().to_string()).output() else {
            assert!(signal != Signal::SIGSTOP, "freezing {} needs pgrep: install procps", self.name);
            return;
        };
        for child in String::from_utf8_lossy(&listing.stdout).lines().filter_map(|line| line.parse().ok()) {
            kill(Pid::from_raw(child), signal).ok();
        }
    }
}

/// Gives a server with a `process` field its `kill`, `freeze`, `thaw` and `log`.
macro_rules! deref_to_process {
    ($server:ty) => {
        impl std::ops::Deref for $server {
            type Target = crate::Process;

            fn deref(&self) -> &Self::Target {
                &self.process
            }
        }

        impl std::ops::DerefMut for $server {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.process
            }
        }
    };
}
pub(crate) use deref_to_process;

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
