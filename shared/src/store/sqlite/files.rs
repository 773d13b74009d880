//! The files of a SQLite database: who may read them, and which process serves them.

use std::{
    fs::{self, File, Permissions, TryLockError},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};

const PRIVATE_MODE: u32 = 0o600;
const OPEN_TO_OTHERS: u32 = 0o007;

/// Keeps other processes from serving the database while the result lives: they would not hear of each other's inserts
/// in time. The lock ends with the process, however that ends.
pub(super) fn reserve(database: &Path) -> anyhow::Result<File> {
    let file = open_private(database, "-lock")?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!(
            "{} is in use by another punctual process; stop that one, or use PostgreSQL to run several",
            database.display()
        ),
        Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", database.display())),
    }
}

/// Makes a database that only its user can read, since it holds secrets and users' text, and closes one that everyone
/// can read. SQLite gives the files that it makes beside it the same mode.
pub(super) fn keep_private(database: &Path) -> anyhow::Result<()> {
    // Closing a file drops this process's POSIX locks on it, so one that SQLite may have open is not opened here.
    if !database.exists() {
        open_private(database, "")?;
    }
    for file in ["", "-wal", "-shm", "-lock"].map(|suffix| beside(database, suffix)) {
        if fs::metadata(&file).is_ok_and(|about| about.permissions().mode() & OPEN_TO_OTHERS != 0)
            && let Err(error) = fs::set_permissions(&file, Permissions::from_mode(PRIVATE_MODE))
        {
            tracing::warn!(%error, "every user of this machine can read {}; run chmod 600 on it", file.display());
        }
    }
    Ok(())
}

/// The size of the write-ahead log.
pub(super) fn log_bytes(database: &Path) -> u64 {
    fs::metadata(beside(database, "-wal")).map_or(0, |about| about.len())
}

/// A file that is kept beside the database, which may be a symbolic link.
fn beside(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.canonicalize().unwrap_or_else(|_| database.into()).into_os_string();
    name.push(suffix);
    name.into()
}

fn open_private(database: &Path, suffix: &str) -> anyhow::Result<File> {
    let opened = File::options().append(true).create(true).mode(PRIVATE_MODE).open(beside(database, suffix));
    opened.with_context(|| {
        format!("cannot write beside {}; check that its folder exists and is writable", database.display())
    })
}
