//! Why an attempt did not succeed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The most characters of a failure's message that are kept.
const MESSAGE_LIMIT: usize = 500;

/// What is known of a failed attempt's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The receiver said no, or was never reached.
    Refused,
    /// The receiver may have it: the answer was lost.
    Unknown,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Refused => "refused",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    /// A stable name for the cause, such as `http_503`, `timeout` or `dead_token`.
    pub code: String,
    pub message: String,
    pub outcome: Outcome,
}

impl Failure {
    /// A message often quotes a receiver, so it is cut short and made one printable line: PostgreSQL stores no NUL.
    pub fn new(code: impl Into<String>, message: impl AsRef<str>, outcome: Outcome) -> Self {
        let printable = message.as_ref().trim().chars().map(|c| if c.is_control() { ' ' } else { c });
        Self { code: code.into(), message: printable.take(MESSAGE_LIMIT).collect(), outcome }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_one_short_printable_line() {
        assert_eq!(Failure::new("x", "a\0b\r\nc", Outcome::Refused).message, "a b  c");
        assert_eq!(Failure::new("x", "é".repeat(900), Outcome::Refused).message, "é".repeat(MESSAGE_LIMIT));
    }
}
