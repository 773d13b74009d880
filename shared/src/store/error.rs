//! What can go wrong with the database, as far as a caller can act on it.

use sea_orm::{DbErr, RuntimeErr};

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// Trying again later may work. A write may or may not have been committed.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The database answers, but this process has no connection to spare. Nothing was done.
    #[error("every connection to the database is in use; try again")]
    Busy,
    #[error("the database's disk is full, or takes no writes; free some space, and service resumes by itself")]
    Full,
    /// It lost a deadlock, or would not wait for a lock, and was rolled back, so it can be tried again at once.
    #[error("the database rolled the change back because another held the same rows; try again")]
    Collided,
    #[error("the database refused: {0}")]
    Refused(String),
}

pub(super) type Result<T, E = StoreError> = std::result::Result<T, E>;

impl StoreError {
    fn of_postgres(code: &str, message: String) -> Self {
        match code {
            "53100" => Self::Full,
            "40001" | "40P01" | "55P03" => Self::Collided,
            // A standby, or a session that was ended for idling in a transaction.
            "25006" | "25P03" => Self::Unavailable(message),
            // Connection trouble, exhausted resources, shutdown, system errors.
            _ if ["08", "53", "57", "58"].iter().any(|class| code.starts_with(class)) => Self::Unavailable(message),
            _ => Self::Refused(message),
        }
    }

    fn of_sqlite(code: &str, message: String) -> Self {
        const BUSY: u32 = 5;
        const IO_ERROR: u32 = 10;
        const FULL: u32 = 13;
        const CANNOT_OPEN: u32 = 14;
        // How a quota or a limit on file size shows, and a full disk when it is the log's index that must grow.
        const CANNOT_WRITE: u32 = IO_ERROR | 3 << 8;
        const CANNOT_GROW_INDEX: u32 = IO_ERROR | 19 << 8;
        match code.parse::<u32>().map(|extended| (extended & 0xff, extended)) {
            Ok((FULL, _) | (_, CANNOT_WRITE | CANNOT_GROW_INDEX)) => Self::Full,
            Ok((BUSY | IO_ERROR | CANNOT_OPEN, _)) => Self::Unavailable(message),
            _ => Self::Refused(message),
        }
    }
}

impl From<&sqlx::Error> for StoreError {
    fn from(error: &sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls, WorkerCrashed};
        match error {
            Database(cause) => {
                let (code, message) = (cause.code().unwrap_or_default(), cause.message().to_owned());
                match cause.try_downcast_ref::<sqlx::sqlite::SqliteError>() {
                    Some(_) => Self::of_sqlite(&code, message),
                    None => Self::of_postgres(&code, message),
                }
            }
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed | WorkerCrashed => {
                Self::Unavailable(error.to_string())
            }
            _ => Self::Refused(error.to_string()),
        }
    }
}

impl From<DbErr> for StoreError {
    fn from(error: DbErr) -> Self {
        Self::from(&error)
    }
}

impl From<&DbErr> for StoreError {
    fn from(error: &DbErr) -> Self {
        match error {
            DbErr::ConnectionAcquire(_) => Self::Busy,
            DbErr::Migration(cause) => Self::Refused(cause.clone()),
            DbErr::Conn(RuntimeErr::Internal(cause)) => Self::Unavailable(cause.clone()),
            DbErr::Conn(RuntimeErr::SqlxError(cause))
            | DbErr::Exec(RuntimeErr::SqlxError(cause))
            | DbErr::Query(RuntimeErr::SqlxError(cause)) => cause.as_ref().into(),
            _ => Self::Refused(error.to_string()),
        }
    }
}
