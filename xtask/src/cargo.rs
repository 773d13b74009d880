//! Running Cargo on the workspace.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// The target folder, wherever Cargo is configured to keep it: this program is `debug/xtask` in it.
pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

pub fn command() -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace_root());
    // These describe xtask itself. A build script that watches one of them would run again, and rebuild its crate.
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

pub enum Profile {
    Debug,
    Release,
}

/// Builds the `punctual` binary, and returns its path.
pub fn build_punctual(profile: Profile) -> Result<PathBuf> {
    let (flags, folder): (&[&str], _) = match profile {
        Profile::Debug => (&[], "debug"),
        Profile::Release => (&["--release", "--locked"], "release"),
    };
    let status =
        command().args(["build", "--workspace", "--bin", "punctual"]).args(flags).status().context("running cargo")?;
    ensure!(status.success(), "punctual did not build");
    Ok(target_folder()?.join(folder).join("punctual"))
}
