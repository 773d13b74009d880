//! `punctual serve --sandbox`: a service for an application's tests, which touches nothing of a real installation.

use anyhow::Context;
use tempfile::TempDir;

#[derive(Default, clap::Args)]
pub struct SandboxFlags {
    /// For an application's tests: use a throwaway database and a clock that they move, and capture what is sent
    #[arg(long)]
    sandbox: bool,
    /// Let the sandbox take the rows of the [sources], which are then gone for any other installation
    #[arg(long, requires = "sandbox")]
    relay_outbox: bool,
}

pub struct Sandbox {
    /// Holds the database, and is removed when this is dropped.
    pub folder: TempDir,
    pub relays_outbox: bool,
}

impl SandboxFlags {
    pub fn open(&self) -> anyhow::Result<Option<Sandbox>> {
        let folder = self.sandbox.then(|| TempDir::with_prefix("punctual-sandbox-")).transpose();
        let folder = folder.context("cannot make a temporary folder for the sandbox; check TMPDIR")?;
        Ok(folder.map(|folder| Sandbox { folder, relays_outbox: self.relay_outbox }))
    }
}
