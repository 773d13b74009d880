//! Reads lapin's errors as the fault of one message, of the sender, or of the connection.

use lapin::{Error, ErrorKind};

use crate::{
    Advice, SendError,
    error::{LOGIN_REFUSED, with_causes},
};

const ACCESS_REFUSED: u16 = 403;
const NOT_FOUND: u16 = 404;
const PRECONDITION_FAILED: u16 = 406;
const NOT_ALLOWED: u16 = 530;

/// The code and the words with which the broker has closed a channel or the connection.
fn reply(error: &Error) -> Option<(u16, &str)> {
    match error.kind() {
        ErrorKind::ProtocolError(reply) => Some((reply.get_id(), reply.get_message().as_str())),
        _ => None,
    }
}

/// For an error before anything was published.
pub(super) fn of_connect(error: Error) -> SendError {
    match reply(&error) {
        Some((ACCESS_REFUSED | NOT_ALLOWED, words)) => SendError::refused(Advice::SenderRefused, LOGIN_REFUSED, words),
        // A channel that was given up keeps its number until the broker has seen it close.
        _ if matches!(error.kind(), ErrorKind::ChannelsLimitReached) => {
            SendError::refused(Advice::Retry, "connect_failed", error.to_string())
        }
        _ => SendError::refused(Advice::Unreachable, "connect_failed", with_causes(&error)),
    }
}

/// For an error between a publish and its confirm.
pub(super) fn of_publish(error: Error) -> SendError {
    let (advice, code, words) = match reply(&error) {
        // A topic permission is for some routing keys, which the caller chooses.
        Some((code @ ACCESS_REFUSED, words)) if words.contains("topic '") => (Advice::Permanent, code, words),
        Some((code @ (ACCESS_REFUSED | NOT_FOUND), words)) => (Advice::SenderRefused, code, words),
        // The message is larger than the broker allows.
        Some((code @ PRECONDITION_FAILED, words)) => (Advice::Permanent, code, words),
        _ => {
            let message = format!("no confirm came: {}", with_causes(&error));
            return SendError::unknown(Advice::Unreachable, "connection_lost", message);
        }
    };
    SendError::refused(advice, format!("amqp_{code}"), words)
}
