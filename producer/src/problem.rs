//! Every error that the API gives, as RFC 9457 `application/problem+json`.

use std::fmt;

use actix_web::{
    HttpResponse, ResponseError,
    http::{StatusCode, header},
};
use punctual_service::{Error, ErrorDetails, ErrorKind};
use serde::Serialize;
use utoipa::ToSchema;

pub const CONTENT_TYPE: &str = "application/problem+json";

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Problem {
    status: StatusCode,
    pub error: Error,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemView {
    /// The HTTP status's usual name.
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    #[schema(inline)]
    details: ErrorDetails,
}

impl Problem {
    /// For a refusal that only HTTP has a status for.
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self { status, error: Error::invalid(code, detail) }
    }

    pub fn unauthorized(code: &'static str, detail: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, code, detail)
    }
}

impl<Cause: Into<Error>> From<Cause> for Problem {
    fn from(cause: Cause) -> Self {
        let error: Error = cause.into();
        let status = match error.0.kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::TooMany => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self { status, error }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let (mut response, details) = (HttpResponse::build(self.status), ErrorDetails::clone(&self.error.0));
        if self.status == StatusCode::UNAUTHORIZED {
            response.insert_header((header::WWW_AUTHENTICATE, "Bearer"));
        }
        if let Some(wait) = details.retry_after {
            response.insert_header((header::RETRY_AFTER, wait.as_secs_f64().ceil().max(1.0) as u32));
        }
        let title = self.status.canonical_reason().unwrap_or_default();
        response.content_type(CONTENT_TYPE).json(ProblemView { title, status: self.status.as_u16(), details })
    }
}

/// The answer for a route that takes only the `allowed` methods, which have commas between them.
pub fn wrong_method(allowed: &str) -> HttpResponse {
    let detail = format!("this route takes only {allowed}");
    let mut response = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail).error_response();
    response.headers_mut().insert(header::ALLOW, allowed.parse().expect("the names of methods are plain"));
    response
}
