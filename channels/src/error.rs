//! Why a send failed, and what to do about it.

use std::time::Duration;

use punctual_shared::domain::{Failure, Invalid, Outcome};

/// The longest that a receiver may put off the next attempt.
const MAX_PAUSE: Duration = Duration::from_secs(3600);

/// The recipient is gone for good, and the app should forget its address.
pub(crate) const DEAD_TOKEN: &str = "dead_token";
/// The address is not one of this app's. Wrong settings look the same, so it is not called dead.
pub(crate) const BAD_TOKEN: &str = "bad_token";
/// The provider does not accept the channel's credentials.
pub(crate) const LOGIN_REFUSED: &str = "login_refused";
/// The host is at an address that the guard stops.
pub(crate) const ADDRESS_FORBIDDEN: &str = "address_forbidden";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// Another attempt would fail the same way.
    Permanent,
    /// This notification may succeed later.
    Retry,
    /// The whole destination seems to be down.
    Unreachable,
    /// The destination asks for fewer sends.
    Throttled,
    /// The fault is with the sender's account as a whole: its credentials, its quota or its balance. The channel is paused
    /// for `retry_after`, or else a minute, and no notification uses up an attempt.
    SenderRefused,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {}", failure.code, failure.message)]
pub struct SendError {
    pub failure: Failure,
    pub advice: Advice,
    /// How long the receiver asked to be left alone; at most an hour.
    pub retry_after: Option<Duration>,
}

impl SendError {
    /// Whether the address will never take anything again.
    pub fn is_dead_token(&self) -> bool {
        self.failure.code == DEAD_TOKEN
    }

    /// The receiver surely does not have it.
    pub(crate) fn refused(advice: Advice, code: impl Into<String>, message: impl Into<String>) -> Self {
        // The message stays whole until `redacted`: cutting it first could leave half of a secret.
        let failure = Failure { code: code.into(), message: message.into(), outcome: Outcome::Refused };
        Self { failure, advice, retry_after: None }
    }

    /// The receiver may have it.
    pub(crate) fn unknown(advice: Advice, code: impl Into<String>, message: impl Into<String>) -> Self {
        let mut error = Self::refused(advice, code, message);
        error.failure.outcome = Outcome::Unknown;
        error
    }

    /// Gives the cause a better name than its HTTP status.
    pub(crate) fn named(mut self, code: &str) -> Self {
        self.failure.code = code.into();
        self
    }

    pub(crate) fn advising(self, advice: Advice) -> Self {
        Self { advice, ..self }
    }

    pub(crate) fn after(self, pause: Option<Duration>) -> Self {
        Self { retry_after: pause.map(|pause| pause.min(MAX_PAUSE)).or(self.retry_after), ..self }
    }

    /// Receivers echo what they were sent, and their words are stored and logged.
    pub(crate) fn hiding(mut self, secrets: &[String]) -> Self {
        self.failure.message = crate::redact::without(self.failure.message, secrets);
        self
    }

    /// Hides the last of the secrets, and cuts the message to the length that is stored.
    pub(crate) fn redacted(self, secrets: &[String]) -> Self {
        let Self { failure: Failure { code, message, outcome }, advice, retry_after } = self.hiding(secrets);
        Self { failure: Failure::new(code, message, outcome), advice, retry_after }
    }
}

/// A stored notification that its channel would now refuse: the settings changed since it was submitted.
impl From<Invalid> for SendError {
    fn from(invalid: Invalid) -> Self {
        Self::refused(Advice::Permanent, "invalid_message", invalid.to_string())
    }
}

/// An error and its causes in one line, leaving out a cause that its wrapper already quotes.
pub(crate) fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        if !line.contains(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}
