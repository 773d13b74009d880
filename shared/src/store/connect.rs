//! Which database to use, and how its connections are set up.

use std::{
    fmt,
    fs::{self, File, Permissions, TryLockError},
    io,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use sea_orm::DatabaseConnection;
use sqlx::{
    ConnectOptions, Executor,
    postgres::{PgConnectOptions, PgPoolOptions},
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

const EXAMPLES: &str = "write postgres://user:password@host:5432/database or sqlite://punctual.db";
pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(2);
pub(super) const SQLITE_READERS: u32 = 6;
/// File modes.
const PRIVATE: u32 = 0o600;
const OPEN_TO_OTHERS: u32 = 0o007;

/// Every statement here is meant for an index. A table can grow a thousandfold between two runs of ANALYZE, and a
/// cached plan that scanned it while it was small would then take minutes. A frozen process must not keep locks.
/// A statement must stop waiting for a lock before its caller does, or it would keep a connection and then run for no
/// one. Guards are written for statements that each see what has been committed.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
    SET enable_mergejoin = off; SET jit = off; SET idle_in_transaction_session_timeout = '10s'; \
    SET lock_timeout = '2s'; SET default_transaction_isolation = 'read committed'";

/// A checked database URL. It is shown without its password.
#[derive(Clone)]
pub enum Database {
    Postgres(Box<PgConnectOptions>),
    Sqlite(Box<SqliteConnectOptions>),
}

pub(super) struct Pools {
    pub writer: DatabaseConnection,
    pub reader: DatabaseConnection,
    pub made: Instant,
    pub last_success: Instant,
}

impl Database {
    pub fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    /// Keeps other processes from serving the same SQLite file while the result lives: they would not hear of each
    /// other's inserts in time. The lock ends with the process, however that ends.
    pub fn reserve(&self) -> anyhow::Result<Option<File>> {
        let Self::Sqlite(options) = self else { return Ok(None) };
        let path = options.get_filename();
        let file = open_private(&beside(path, "-lock")).with_context(|| cannot_write(path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => bail!(
                "{} is in use by another punctual process; stop that one, or use PostgreSQL to run several",
                path.display()
            ),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }

    /// Makes a SQLite file that only its user can read, since it holds secrets and users' text, and closes one that
    /// everyone can read. SQLite gives the files that it makes beside it the same mode.
    pub(super) fn keep_private(&self) -> anyhow::Result<()> {
        let Self::Sqlite(options) = self else { return Ok(()) };
        let path = options.get_filename();
        // Closing a file drops this process's POSIX locks on it, so one that SQLite may have open is not opened here.
        if !path.exists() {
            open_private(path).with_context(|| cannot_write(path))?;
        }
        for file in ["", "-wal", "-shm", "-lock"].map(|suffix| beside(path, suffix)) {
            if fs::metadata(&file).is_ok_and(|about| about.permissions().mode() & OPEN_TO_OTHERS != 0)
                && let Err(error) = fs::set_permissions(&file, Permissions::from_mode(PRIVATE))
            {
                tracing::warn!(%error, "every user of this machine can read {}; run chmod 600 on it", file.display());
            }
        }
        Ok(())
    }

    pub(super) fn pools(&self) -> Pools {
        let (writer, reader) = match self {
            Self::Postgres(options) => {
                let pool: DatabaseConnection = PgPoolOptions::new()
                    .max_connections(10)
                    .acquire_timeout(CONNECT_LIMIT)
                    .test_before_acquire(false)
                    .after_connect(|connection, _| {
                        Box::pin(async { connection.execute(POSTGRES_SESSION).await.map(drop) })
                    })
                    .connect_lazy_with(PgConnectOptions::clone(options))
                    .into();
                (pool.clone(), pool)
            }
            Self::Sqlite(options) => {
                let pool = |size: u32, options: SqliteConnectOptions| -> DatabaseConnection {
                    // Writers queue here, in order, behind whatever is being written: at worst a large import.
                    let patient = SqlitePoolOptions::new().acquire_timeout(Duration::from_secs(600));
                    patient.max_connections(size).test_before_acquire(false).connect_lazy_with(options).into()
                };
                let writing = SqliteConnectOptions::clone(options)
                    .create_if_missing(true)
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Full)
                    .pragma("cache_size", "-16000")
                    // A statement inside a transaction would otherwise keep its undo log in a file.
                    .pragma("temp_store", "memory")
                    .pragma("wal_autocheckpoint", "4000")
                    .pragma("journal_size_limit", "67108864");
                (
                    pool(1, writing),
                    pool(SQLITE_READERS, SqliteConnectOptions::clone(options).pragma("query_only", "on")),
                )
            }
        };
        let made = Instant::now();
        Pools { writer, reader, made, last_success: made }
    }
}

/// The file that SQLite keeps beside the database at `path`, which may be a symbolic link.
fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.canonicalize().unwrap_or_else(|_| path.into()).into_os_string();
    name.push(suffix);
    name.into()
}

fn open_private(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(PRIVATE).open(path)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write beside {}; check that its folder exists and is writable", path.display())
}

impl FromStr for Database {
    type Err = String;

    /// The drivers' own errors can quote the URL, password included, so they are not passed on.
    fn from_str(url: &str) -> Result<Self, String> {
        match url.split_once(':').map(|(scheme, _)| scheme) {
            Some("postgres" | "postgresql") => match PgConnectOptions::from_str(url) {
                Ok(options) => {
                    Ok(Self::Postgres(options.application_name("punctual").disable_statement_logging().into()))
                }
                Err(_) => {
                    Err(format!("the URL is malformed (percent-encode special characters in the password); {EXAMPLES}"))
                }
            },
            Some("sqlite") if url.contains(":memory:") || url.contains("mode=memory") => {
                Err(format!("a database in memory would lose notifications; {EXAMPLES}"))
            }
            Some("sqlite") => match SqliteConnectOptions::from_str(url) {
                Ok(options) if options.get_filename().as_os_str().is_empty() => {
                    Err(format!("no file is named; {EXAMPLES}"))
                }
                Ok(options) => Ok(Self::Sqlite(options.row_buffer_size(1024).disable_statement_logging().into())),
                Err(error) => Err(format!("{error}; {EXAMPLES}")),
            },
            _ => Err(format!("only PostgreSQL and SQLite are supported; {EXAMPLES}")),
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Postgres(options) => {
                let name = options.get_database().unwrap_or(options.get_username());
                write!(f, "PostgreSQL at {}:{}/{name}", options.get_host(), options.get_port())
            }
            Self::Sqlite(options) => write!(f, "SQLite file {}", options.get_filename().display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_in_neither_the_description_nor_an_error() {
        let shown = "postgres://app:hunter2@db:6432/main".parse::<Database>().unwrap().to_string();
        assert_eq!(shown, "PostgreSQL at db:6432/main");
        for url in
            ["postgres://app:hunter2@db:port/x", "mysql://app:hunter2@db/x", "hunter2", "sqlite::memory:", "sqlite://"]
        {
            let error = url.parse::<Database>().err().unwrap();
            assert!(error.contains(EXAMPLES) && !error.contains("hunter2"), "{error}");
        }
    }
}
