//! `cargo xtask dist`: a release archive for this machine's system.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::cargo::{self, Profile};

/// What goes beside the binary, from the workspace's root.
const CONTENTS: &[&str] = &[
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "README.zh-CN.md",
    "punctual.example.toml",
    "clients",
    "docs",
    "deploy",
    "examples",
];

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
    fs::copy(binary, staged.join("punctual"))?;

    // Only what Git tracks, since the examples' folders may also hold builds, databases and secrets.
    let listed =
        succeed(Command::new("git").args(["ls-files", "-z", "--error-unmatch"]).args(CONTENTS).current_dir(root))?;
    for path in listed.split_terminator('\0') {
        let copy = staged.join(path);
        fs::create_dir_all(copy.parent().unwrap_or(&staged))?;
        fs::copy(root.join(path), copy).with_context(|| format!("copying {path}"))?;
    }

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

/// Returns what it printed.
fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("running {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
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
        let git = |arguments: &[&str]| succeed(Command::new("git").args(arguments).current_dir(&root)).unwrap();
        git(&["init"]);
        assert!(pack(&binary, root.path(), output.path()).is_err(), "the other contents are missing");
        fs::create_dir_all(root.path().join("deploy/docker")).unwrap();
        for path in CONTENTS.iter().filter(|path| **path != "deploy").chain(&["deploy/unit", "deploy/docker/up"]) {
            fs::write(root.path().join(path), path).unwrap();
        }
        git(&["add", "."]);
        fs::write(root.path().join("deploy/.env"), "a secret").unwrap();

        let archive = pack(&binary, root.path(), output.path()).unwrap();
        succeed(Command::new("tar").arg("-xzf").arg(&archive).current_dir(&output)).unwrap();

        let unpacked = Path::new(archive.to_str().unwrap().strip_suffix(".tar.gz").unwrap());
        assert_eq!(Command::new(unpacked.join("punctual")).output().unwrap().stdout, b"on time\n");
        assert_eq!(fs::read_to_string(unpacked.join("LICENSE")).unwrap(), "LICENSE");
        assert!(unpacked.join("deploy/unit").exists() && !unpacked.join("deploy/docker").exists());
        assert!(!unpacked.join("deploy/.env").exists());
    }
}
