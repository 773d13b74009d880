//! What can go wrong with a source, as far as an operator can act on it.

/// The SQLSTATE classes of a standby, a wrong password, an unknown database, and a missing table, column or privilege.
const SETUP_FAULTS: [&str; 4] = ["25", "28", "3D", "42"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SourceError {
    /// It may come back by itself.
    #[error("it is unavailable: {0}")]
    Unavailable(String),
    #[error("it is misconfigured: {0}")]
    Misconfigured(String),
}

pub(super) type Result<T, E = SourceError> = std::result::Result<T, E>;

impl From<sqlx::Error> for SourceError {
    fn from(error: sqlx::Error) -> Self {
        match &error {
            sqlx::Error::Database(cause) => {
                let (code, message) = (cause.code().unwrap_or_default(), cause.message().to_owned());
                let is_setup = SETUP_FAULTS.iter().any(|class| code.starts_with(class));
                if is_setup { Self::Misconfigured(message) } else { Self::Unavailable(message) }
            }
            sqlx::Error::Io(_) | sqlx::Error::Protocol(_) => Self::Unavailable(error.to_string()),
            _ => Self::Misconfigured(error.to_string()),
        }
    }
}
