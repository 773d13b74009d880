//! Every error that the API gives, as RFC 9457 `application/problem+json`.

use std::time::Duration;

use actix_web::{
    HttpResponse,
    http::{StatusCode, header},
};
use punctual_shared::{
    notification::Invalid,
    store::{
        StoreError,
        manage::{Namesake, OverQuota},
    },
};
use serde::Serialize;
use utoipa::ToSchema;

pub const CONTENT_TYPE: &str = "application/problem+json";
const DATABASE_UNAVAILABLE: &str = "database_unavailable";

/// What a handler returns.
pub type Answer = Result<HttpResponse, Problem>;

#[derive(Debug, Serialize, ToSchema)]
pub struct Problem {
    /// The HTTP status's usual name.
    title: &'static str,
    status: u16,
    /// A stable name for the cause, for programs.
    code: &'static str,
    /// The field, the cause and a right example, for people.
    detail: String,
    /// The field or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<Box<str>>,
    /// The first bad items of a request with many.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    #[schema(value_type = Option<Vec<ItemError>>)]
    errors: Box<[ItemError]>,
    #[serde(skip)]
    retry_after_seconds: Option<u32>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ItemError {
    /// The item's place in a JSON list, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// The row's line in a file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    pub field: String,
    pub detail: String,
}

impl ItemError {
    pub fn at_index(index: usize, invalid: Invalid) -> Self {
        Self { index: Some(index), line: None, detail: invalid.to_string(), field: invalid.field }
    }

    pub fn at_line(line: u64, invalid: Invalid) -> Self {
        Self { index: None, line: Some(line), detail: invalid.to_string(), field: invalid.field }
    }

    /// Its detail, after the index or line.
    pub fn with_place(&self) -> String {
        match self.line {
            Some(line) => format!("line {line}, {}", self.detail),
            None => format!("the first is notifications[{}].{}", self.index.unwrap_or_default(), self.detail),
        }
    }
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            field: None,
            errors: Box::default(),
            retry_after_seconds: None,
        }
    }

    pub fn bad_request(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, detail)
    }

    pub fn unauthorized(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, code, detail)
    }

    pub fn forbidden(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, code, detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn conflict(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, detail)
    }

    /// For a change of `what` that would miss its namesake, because the URL names no owner or no app.
    pub fn scope_required(what: &str, namesake: &Namesake) -> Self {
        let (code, advice) = match namesake {
            Namesake::OfOwner => (
                "owner_required",
                "belongs to one or more owners; add ?owner=* for all of them, ?owner=NAME for one, \
                 or an empty ?owner= for what has no owner"
                    .to_owned(),
            ),
            Namesake::InApp(app) => ("app_required", format!("is in the app {app}; add ?app={app} to change it there")),
        };
        Self::conflict(code, format!("nothing was changed, as {what} {advice}"))
    }

    pub fn too_large(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn too_many(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, code, detail)
    }

    pub fn unavailable(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, detail).retry_after(Duration::from_secs(1))
    }

    /// The cause goes to the log, and not to the caller.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!(%cause, "a request failed");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the request failed; the server's log says why")
    }

    pub fn with_errors(self, errors: Vec<ItemError>) -> Self {
        Self { errors: errors.into(), ..self }
    }

    pub fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after_seconds: Some(wait.as_secs_f64().ceil().max(1.0) as u32), ..self }
    }

    /// Whether a write that met this may have been committed all the same.
    pub fn hides_outcome(&self) -> bool {
        self.code == DATABASE_UNAVAILABLE
    }

    /// Says so to a caller who asked for a change.
    pub fn with_outcome_unknown(self) -> Self {
        let detail = "the database is unavailable, and a change may or may not have been saved; \
                      try again, with a `key` or an Idempotency-Key if it must not be made twice";
        Self { detail: detail.into(), ..self }
    }

    pub fn into_response(self) -> HttpResponse {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = HttpResponse::build(status);
        if status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Some(seconds) = self.retry_after_seconds {
            response.insert_header((header::RETRY_AFTER, seconds));
        }
        response.content_type(CONTENT_TYPE).json(self)
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        let problem = Self::bad_request("invalid_field", invalid.to_string());
        Self { field: Some(invalid.field.into()), ..problem }
    }
}

impl From<OverQuota> for Problem {
    fn from(OverQuota(quota): OverQuota) -> Self {
        Self::too_many("quota_exceeded", format!("the limit is {quota} waiting notifications; cancel one first"))
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        match error {
            // The driver's words can name hosts and users, which are not a caller's business.
            StoreError::Unavailable(cause) => {
                tracing::debug!(%cause, "a request found the database unavailable");
                Self::unavailable(DATABASE_UNAVAILABLE, "the database is unavailable; try again")
            }
            StoreError::Full => Self::unavailable("database_full", error.to_string()),
            StoreError::Collided => Self::unavailable("collided", error.to_string()),
            StoreError::Refused(_) => Self::internal(error),
        }
    }
}
