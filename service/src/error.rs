//! Why a request was not carried out.

use std::{fmt, time::Duration};

use punctual_shared::{domain::Invalid, store::StoreError};
use serde::Serialize;
use utoipa::ToSchema;

const DATABASE_UNAVAILABLE: &str = "database_unavailable";
const COLLIDED: &str = "collided";

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, since every use case returns it.
#[derive(Clone, Debug)]
pub struct Error(pub Box<ErrorDetails>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    Forbidden,
    NotFound,
    Conflict,
    TooLarge,
    TooMany,
    Unavailable,
    Internal,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ErrorDetails {
    #[serde(skip)]
    pub kind: ErrorKind,
    /// A stable name for the cause, for programs.
    pub code: &'static str,
    /// The field, the cause and a right example, for people.
    pub detail: String,
    /// The field or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The first bad items of a request with many.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<ItemError>,
    #[serde(skip)]
    pub retry_after: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ItemError {
    /// The item's place in a JSON list, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<usize>,
    /// The row's line in a file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    field: String,
    detail: String,
}

impl ItemError {
    pub(crate) fn at_index(index: usize, invalid: Invalid) -> Self {
        Self { index: Some(index), line: None, detail: invalid.to_string(), field: invalid.field }
    }

    pub(crate) fn at_line(line: u64, invalid: Invalid) -> Self {
        Self { index: None, line: Some(line), detail: invalid.to_string(), field: invalid.field }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, code: &'static str, detail: impl Into<String>) -> Self {
        let retry_after = (kind == ErrorKind::Unavailable).then_some(Duration::from_secs(1));
        Self(Box::new(ErrorDetails { kind, code, detail: detail.into(), field: None, errors: Vec::new(), retry_after }))
    }

    pub fn invalid(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, code, detail)
    }

    pub fn forbidden(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Forbidden, code, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, "not_found", detail)
    }

    pub fn conflict(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::Conflict, code, detail)
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::TooLarge, "too_large", detail)
    }

    pub(crate) fn overloaded(cause: &str) -> Self {
        Self::new(ErrorKind::Unavailable, "overloaded", format!("nothing was done, as {cause}; try again"))
    }

    /// The cause goes to the log, and not to the caller.
    pub fn internal(cause: impl fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(ErrorKind::Internal, "internal", "the request failed; the server's log says why")
    }

    /// For a change of `what` that would miss its namesake, because the request names no owner.
    pub(crate) fn owner_required(what: &str) -> Self {
        let advice = "add ?owner=* for all of them, ?owner=NAME for one, or an empty ?owner= for what has no owner";
        Self::conflict(
            "owner_required",
            format!("nothing was changed, as {what} belongs to one or more owners; {advice}"),
        )
    }

    /// For a change of `what` that would miss its namesake in `app`, because the request names no app.
    pub(crate) fn app_required(what: &str, app: &str) -> Self {
        Self::conflict(
            "app_required",
            format!("nothing was changed, as {what} is in the app {app}; add ?app={app} to change it there"),
        )
    }

    /// Lists the bad items of a request, and ends the detail with the first of them.
    pub(crate) fn with_items(self, errors: Vec<ItemError>) -> Self {
        self.with_items_of("notifications", errors)
    }

    pub(crate) fn with_items_of(mut self, list: &str, errors: Vec<ItemError>) -> Self {
        if let Some(ItemError { index, line, detail, .. }) = errors.first() {
            self.0.detail += &match line {
                Some(line) => format!("; line {line}, {detail}"),
                None => format!("; the first is {list}[{}].{detail}", index.unwrap_or_default()),
            };
        }
        self.0.errors = errors;
        self
    }

    pub fn retry_after(mut self, wait: Duration) -> Self {
        self.0.retry_after = Some(wait);
        self
    }

    /// Whether a write that met this may have been committed all the same.
    pub fn hides_outcome(&self) -> bool {
        self.0.code == DATABASE_UNAVAILABLE
    }

    /// Whether the database rolled the write back in favour of another, so that it can be tried again at once.
    pub(crate) fn is_collision(&self) -> bool {
        self.0.code == COLLIDED
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.detail)
    }
}

impl std::error::Error for Error {}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        let mut error = Self::invalid("invalid_field", invalid.to_string());
        error.0.field = Some(invalid.field);
        error
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        match error {
            // The driver's words can name hosts and users, which are not a caller's business.
            StoreError::Unavailable(cause) => {
                tracing::debug!(%cause, "a request found the database unavailable");
                Self::new(ErrorKind::Unavailable, DATABASE_UNAVAILABLE, "the database is unavailable; try again")
            }
            StoreError::Busy => Self::overloaded("every connection to the database is in use"),
            StoreError::Full => Self::new(ErrorKind::Unavailable, "database_full", error.to_string()),
            StoreError::Collided => Self::new(ErrorKind::Unavailable, COLLIDED, error.to_string()),
            StoreError::Refused(_) => Self::internal(error),
        }
    }
}
