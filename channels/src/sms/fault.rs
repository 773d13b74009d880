//! Whose fault an SMS provider's refusal is, and what follows from that.

use std::time::Duration;

use crate::{
    Advice, SendError,
    error::{BAD_TOKEN, DEAD_TOKEN, LOGIN_REFUSED},
    net::Reply,
};

/// The most that is kept of a provider's code.
const MAX_CODE: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// This message will never be taken.
    Message,
    /// This message may be taken later.
    Passing,
    /// The number takes no SMS, or its owner has opted out.
    DeadNumber,
    /// The number is refused in a way that wrong settings can cause too.
    BadNumber,
    /// This message must wait, as when its number has had too many. Others need not.
    Wait(Duration),
    /// The account sends too fast.
    TooFast,
    Login,
    /// The account can send nothing. No `to`, option or text may be able to cause this, since it pauses the channel.
    Account,
    /// The provider has failed, perhaps after it took the message.
    Provider,
    /// The code is not one that punctual knows, so the HTTP status decides.
    Unlisted,
}

impl Fault {
    /// The error for a `reply` in which `provider` gives this `code` and these `words`.
    pub fn error(self, reply: &Reply, provider: &str, code: &str, words: Option<&str>) -> SendError {
        let code: String = code.chars().filter(char::is_ascii_graphic).take(MAX_CODE).collect();
        let (name, message) = (format!("{provider}_{code}"), format!("{code}: {}", words.unwrap_or("refused")));
        let refused = |advice| SendError::refused(advice, &name, &message).after(reply.retry_after);
        match self {
            Self::Message => refused(Advice::Permanent),
            Self::Passing => refused(Advice::Retry),
            Self::DeadNumber => refused(Advice::Permanent).named(DEAD_TOKEN),
            Self::BadNumber => refused(Advice::Permanent).named(BAD_TOKEN),
            Self::Wait(pause) => refused(Advice::Retry).after(Some(pause)),
            Self::TooFast => refused(Advice::Throttled),
            Self::Login => refused(Advice::SenderRefused).named(LOGIN_REFUSED),
            Self::Account => refused(Advice::SenderRefused),
            Self::Provider => SendError::unknown(Advice::Retry, &name, &message).after(reply.retry_after),
            Self::Unlisted if reply.status.is_success() => refused(Advice::Permanent),
            Self::Unlisted => reply.error_saying(Some(&message)).named(&name),
        }
    }
}
