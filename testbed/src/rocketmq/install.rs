//! Fetches RocketMQ's servers from Maven Central, and compiles the class that starts them.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::programs::cache_folder;

const FILES: [(&str, &str); 3] = [
    ("pom.xml", include_str!("pom.xml")),
    ("Launcher.java", include_str!("Launcher.java")),
    ("classes/META-INF/service/org.apache.rocketmq.store.ha.HAService", "Launcher$LoopbackReplication"),
];

/// The folder that holds `classes` and `lib`, after installing them if need be.
pub(super) fn find() -> Result<PathBuf> {
    let cache = cache_folder()?;
    let lock = File::create(cache.join("install.lock"))?;
    lock.lock()?;
    let mut version = DefaultHasher::new();
    FILES.hash(&mut version);
    let home = cache.join(format!("rocketmq-{:016x}", version.finish()));
    if !home.join(".complete").exists() {
        install(&home).context("RocketMQ could not be installed; it needs JDK 17 and Maven on the PATH")?;
        File::create(home.join(".complete"))?;
    }
    Ok(home)
}

fn install(home: &Path) -> Result<()> {
    eprintln!("Installing RocketMQ from Maven Central into {}", home.display());
    fs::remove_dir_all(home).ok();
    fs::create_dir_all(home.join("classes/META-INF/service"))?;
    for (name, content) in FILES {
        fs::write(home.join(name), content)?;
    }
    run(home, "mvn", &["--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=lib"])?;
    run(home, "javac", &["-proc:none", "-classpath", "lib/*", "-d", "classes", "Launcher.java"])
}

fn run(folder: &Path, program: &str, arguments: &[&str]) -> Result<()> {
    let output = Command::new(program).args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.with_context(|| format!("running {program}"))?;
    let printed = [output.stdout, output.stderr].concat();
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&printed));
    Ok(())
}
