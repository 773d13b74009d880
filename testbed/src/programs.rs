//! Finding the programs that tests run, and installing those that are missing.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::geteuid;

/// A program, and the ways to get it.
#[derive(Debug)]
pub struct Program {
    executable: &'static str,
    /// Names the folder that holds the executable. It wins over every other place.
    variable: &'static str,
    /// Where Debian puts it, off the PATH. A `*` stands for a version.
    debian_folder: Option<&'static str>,
    conda_package: Option<&'static str>,
    apt_packages: &'static [&'static str],
    /// Whether conda-forge's version is preferred to an installed one of unknown age.
    pinned: bool,
}

pub const POSTGRES: Program = Program {
    executable: "initdb",
    variable: "TEST_POSTGRES_BIN",
    debian_folder: Some("/usr/lib/postgresql/*/bin"),
    conda_package: Some("postgresql"),
    apt_packages: &["postgresql"],
    pinned: false,
};

pub const RABBITMQ: Program = Program {
    executable: "rabbitmq-server",
    variable: "TEST_RABBITMQ_BIN",
    debian_folder: Some("/usr/lib/rabbitmq/bin"),
    conda_package: Some("rabbitmq-server=4.2"),
    apt_packages: &["rabbitmq-server"],
    pinned: true,
};

pub const MYSQL: Program = Program {
    executable: "mysqld",
    variable: "TEST_MYSQL_BIN",
    debian_folder: None,
    conda_package: Some("mysql-server"),
    apt_packages: &[],
    // Debian's `mysqld` is MariaDB, which is set up in another way.
    pinned: true,
};

pub const MAILPIT: Program = Program {
    executable: "mailpit",
    variable: "TEST_MAILPIT_BIN",
    debian_folder: None,
    conda_package: Some("mailpit"),
    apt_packages: &[],
    pinned: false,
};

pub const CHROMEDRIVER: Program = Program {
    executable: "chromedriver",
    variable: "TEST_CHROMEDRIVER_BIN",
    debian_folder: None,
    conda_package: None,
    apt_packages: &["chromium", "chromium-driver"],
    pinned: false,
};

pub const FAKETIME: Program = Program {
    executable: "faketime",
    variable: "TEST_FAKETIME_BIN",
    debian_folder: None,
    conda_package: None,
    apt_packages: &["faketime"],
    pinned: false,
};

pub const PGBOUNCER: Program = Program {
    executable: "pgbouncer",
    variable: "TEST_PGBOUNCER_BIN",
    debian_folder: Some("/usr/sbin"),
    conda_package: None,
    apt_packages: &["pgbouncer"],
    pinned: false,
};

pub const TINYPROXY: Program = Program {
    executable: "tinyproxy",
    variable: "TEST_TINYPROXY_BIN",
    debian_folder: None,
    conda_package: None,
    apt_packages: &["tinyproxy-bin"],
    pinned: false,
};

/// Installing it would start a mail server and remove any other, so its package is only unpacked.
pub const POSTFIX: Unpacked =
    Unpacked { package: "postfix", executable: "usr/lib/postfix/sbin/master", variable: "TEST_POSTFIX_ROOT" };

/// A package of Debian's that is unpacked into a folder, with those of its libraries that the machine lacks.
#[derive(Debug)]
pub struct Unpacked {
    package: &'static str,
    /// Its path inside the package.
    executable: &'static str,
    /// Names a folder that has the package's files, such as `/`.
    variable: &'static str,
}

impl Unpacked {
    /// The folder that stands for `/`, after unpacking the package if need be.
    pub fn find(&self) -> Result<PathBuf> {
        let Self { package, executable, variable } = self;
        if let Some(root) = env::var_os(variable) {
            let root = std::path::absolute(root)?;
            ensure!(root.join(executable).is_file(), "{variable} names the wrong folder: it has no {executable}");
            return Ok(root);
        }
        let cache = cache_folder()?;
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;
        let root = cache.join(package);
        if !root.join(".complete").exists() {
            let advice = || format!("apt could not fetch {package}; set {variable} to a folder that has {executable}");
            self.unpack(&root).with_context(advice)?;
            File::create(root.join(".complete"))?;
        }
        Ok(root)
    }

    fn unpack(&self, root: &Path) -> Result<()> {
        eprintln!("Unpacking {} from apt into {}", self.package, root.display());
        fs::remove_dir_all(root).ok();
        fs::create_dir_all(root)?;
        if geteuid().is_root() {
            succeeds(Command::new("apt-get").args(["update", "-qq"]));
        }
        let plan = Command::new("apt-get")
            .args(["install", "--simulate", "--no-install-recommends", self.package])
            .output()?;
        let plan = String::from_utf8_lossy(&plan.stdout);
        let missing = plan.lines().filter_map(|line| line.strip_prefix("Inst ")?.split(' ').next());
        let downloads = tempfile::tempdir()?;
        let mut download = Command::new("apt-get");
        download.args(["download", "-qq", self.package]).args(missing.filter(|name| name.starts_with("lib")));
        ensure!(succeeds(download.current_dir(&downloads)), "apt-get download failed");
        for file in fs::read_dir(&downloads)? {
            ensure!(succeeds(Command::new("dpkg-deb").arg("--extract").arg(file?.path()).arg(root)), "dpkg-deb failed");
        }
        Ok(())
    }
}

impl Program {
    /// The executable's path, after installing it if need be.
    pub fn find(&self) -> Result<PathBuf> {
        if let Some(folder) = env::var_os(self.variable) {
            let path = std::path::absolute(folder)?.join(self.executable);
            ensure!(path.is_file(), "{} names the wrong folder: there is no {}", self.variable, path.display());
            return Ok(path);
        }
        if let Some(path) = self.installed().filter(|_| !self.pinned) {
            return Ok(path);
        }
        // Tests run side by side, and none may see half an installation.
        let cache = cache_folder()?;
        let lock = File::create(cache.join("install.lock"))?;
        lock.lock()?;
        if let Some(path) = self.install_with_micromamba(&cache).or_else(|| self.installed()) {
            return Ok(path);
        }
        match self.install_with_apt() {
            Some(path) => Ok(path),
            None => bail!("{}", self.advice()),
        }
    }

    fn installed(&self) -> Option<PathBuf> {
        let debian = self.debian_folder.into_iter().flat_map(newest_first).map(|folder| folder.join(self.executable));
        debian.chain(on_path(self.executable)).find(|path| path.is_file())
    }

    fn install_with_micromamba(&self, cache: &Path) -> Option<PathBuf> {
        let package = self.conda_package?;
        let prefix = cache.join(package.replace('=', "-"));
        let complete = prefix.join(".complete");
        if !complete.exists() {
            let mut create = Command::new(on_path("micromamba")?);
            eprintln!("Installing {package} from conda-forge into {}", prefix.display());
            fs::remove_dir_all(&prefix).ok();
            create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", package]);
            succeeds(create.arg("--prefix").arg(&prefix)).then_some(())?;
            File::create(complete).ok()?;
        }
        // RabbitMQ's entry in bin/ is a wrapper that needs an activated environment.
        ["lib/rabbitmq/sbin", "bin"]
            .iter()
            .map(|bin| prefix.join(bin).join(self.executable))
            .find(|path| path.is_file())
    }

    /// Only as root: a test run never asks for a password.
    fn install_with_apt(&self) -> Option<PathBuf> {
        let apt = on_path("apt-get").filter(|_| geteuid().is_root() && !self.apt_packages.is_empty())?;
        eprintln!("Installing {} with apt-get", self.apt_packages.join(" "));
        succeeds(Command::new(&apt).args(["update", "-qq"]));
        let mut install = Command::new(&apt);
        install.args(["install", "-qq", "--yes", "--no-install-recommends"]).args(self.apt_packages);
        succeeds(install.env("DEBIAN_FRONTEND", "noninteractive"));
        self.installed()
    }

    fn advice(&self) -> String {
        let mut advice = format!("{} was not found and could not be installed. Do one of these:", self.executable);
        if !self.apt_packages.is_empty() {
            advice += &format!("\n  - sudo apt-get install {}", self.apt_packages.join(" "));
        }
        if let Some(package) = self.conda_package {
            advice += &format!("\n  - put micromamba on the PATH, so that {package} can be fetched from conda-forge");
        }
        advice + &format!("\n  - set {} to the folder that holds {}", self.variable, self.executable)
    }
}

/// The first executable of this name on the PATH.
fn on_path(executable: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(executable)).find(|path| path.is_file())
}

fn succeeds(command: &mut Command) -> bool {
    command.stdin(Stdio::null()).stdout(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn newest_first(pattern: &str) -> Vec<PathBuf> {
    let Some((parent, rest)) = pattern.split_once("/*/") else { return vec![pattern.into()] };
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut versions: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    versions.sort_unstable();
    versions.iter().rev().map(|version| format!("{parent}/{version}/{rest}").into()).collect()
}

pub(crate) fn cache_folder() -> Result<PathBuf> {
    let parent = if geteuid().is_root() {
        // Root runs PostgreSQL as another user, who cannot enter root's home.
        PathBuf::from("/var/cache")
    } else {
        let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
        chosen.or_else(|| Some(env::home_dir()?.join(".cache"))).context("set HOME or XDG_CACHE_HOME")?
    };
    let folder = parent.join("punctual-testbed");
    fs::create_dir_all(&folder).with_context(|| format!("creating {}", folder.display()))?;
    Ok(folder)
}
