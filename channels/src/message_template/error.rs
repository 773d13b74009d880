//! Why a text is refused or cannot be rendered. No message quotes a value, since values may be private.

use std::error::Error as _;

use minijinja::{Error, ErrorKind};

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    /// The template uses a value that it was not given.
    #[error("{0}")]
    Undefined(String),
    /// The rendering went over a limit on its work or on its output.
    #[error("{0}")]
    TooCostly(String),
    #[error("{0}")]
    Other(String),
}

impl RenderError {
    /// Describes an error that arose in the text at `field`.
    pub(super) fn in_text(field: &str, error: &Error) -> Self {
        // The engine's own details may quote a value, so only the kind of its errors is told.
        let cause = match error.source().and_then(|source| source.downcast_ref::<Cause>()) {
            Some(cause) => cause.to_string(),
            None if error.kind() == ErrorKind::InvalidOperation => {
                "an operator or a loop was given a value that it cannot take".into()
            }
            None => error.kind().to_string(),
        };
        let message = format!("{field}, line {}: {cause}", error.line().unwrap_or(1));
        match error.kind() {
            ErrorKind::UndefinedError => Self::Undefined(message),
            ErrorKind::OutOfFuel => Self::TooCostly(message),
            _ => Self::Other(message),
        }
    }
}

/// An explanation that was written in this module, and so is known to quote no value.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Cause(String);

pub(super) fn undefined(expression: &str) -> Error {
    Error::from(ErrorKind::UndefinedError).with_source(Cause(format!("`{expression}` is undefined")))
}

pub(super) fn incomplete(expression: &str) -> Error {
    Error::from(ErrorKind::UndefinedError).with_source(Cause(format!("an item of `{expression}` is undefined")))
}

pub(super) fn too_costly(cause: impl Into<String>) -> Error {
    Error::from(ErrorKind::OutOfFuel).with_source(Cause(cause.into()))
}

pub(super) fn invalid(cause: impl Into<String>) -> Error {
    Error::from(ErrorKind::InvalidOperation).with_source(Cause(cause.into()))
}

/// Why a text does not compile.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub(super) struct Refusal {
    line: usize,
    cause: String,
}

impl Refusal {
    pub fn new(line: impl Into<usize>, cause: impl Into<String>) -> Self {
        Self { line: line.into(), cause: cause.into() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(error.line().unwrap_or(1), format!("{}: {}", error.kind(), error.detail().unwrap_or("unreadable")))
    }
}
