//! `cargo xtask dist`: a release archive for this machine's system.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Profile};

/// What goes beside the binary, from the workspace's root.
const CONTENTS: &[&str] =
    &["CHANGELOG.md", "LICENSE", "README.md", "README.zh-CN.md", "punctual.example.toml", "docs", "deploy", "examples"];

pub fn run() -> Result<ExitCode> {
    let binary = cargo::build_punctual(Profile::Release)?;
    let archive = pack(&binary, cargo::workspace_root(), &cargo::target_folder()?.join("dist"))?;
    println!("{}", archive.display());
    Ok(ExitCode::SUCCESS)
}

/// Writes `NAME.tar.gz` into `output`. It unpacks into one folder, `NAME`.
fn pack(binary: &Path, root: &Path, output: &Path) -> Result<PathBuf> {
    let name = format!("punctual-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let staged = output.join(&name);
    if staged.exists() {
        fs::remove_dir_all(&staged)?;
    }
    fs::create_dir_all(&staged)?;
    succeed(Command::new("cp").arg("-R").arg(binary).args(CONTENTS.iter().map(|path| root.join(path))).arg(&staged))?;

    // Its images are built from the source, which the archive does not have.
    fs::remove_dir_all(staged.join("deploy/docker"))?;

    let archive = output.join(format!("{name}.tar.gz"));
    // On macOS, tar would add a `._` file for each file that has extended attributes.
    succeed(
        Command::new("tar").env("COPYFILE_DISABLE", "1").arg("-czf").arg(&archive).arg("-C").arg(output).arg(&name),
    )?;
    fs::remove_dir_all(&staged)?;
    Ok(archive)
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("running {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_archive_unpacks_into_one_folder_whose_binary_runs() {
        let (root, output) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let binary = root.path().join("punctual");
        fs::write(&binary, "#!/bin/sh\necho on time").unwrap();
        fs::set_permissions(&binary, fs::Permissions::from_mode(0o755)).unwrap();
        assert!(pack(&binary, root.path(), output.path()).is_err(), "the other contents are missing");
        fs::create_dir_all(root.path().join("deploy/docker")).unwrap();
        for path in CONTENTS.iter().filter(|path| **path != "deploy") {
            fs::write(root.path().join(path), path).unwrap();
        }

        let archive = pack(&binary, root.path(), output.path()).unwrap();
        succeed(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&output)).unwrap();

        let unpacked = Path::new(archive.to_str().unwrap().strip_suffix(".tar.gz").unwrap());
        assert_eq!(Command::new(unpacked.join("punctual")).output().unwrap().stdout, b"on time\n");
        assert_eq!(fs::read_to_string(unpacked.join("LICENSE")).unwrap(), "LICENSE");
        assert!(unpacked.join("deploy").exists() && !unpacked.join("deploy/docker").exists());
    }
}
