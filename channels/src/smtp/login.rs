//! The AUTH command, with a password or an access token.

use base64::{Engine, engine::general_purpose::STANDARD};

use super::{
    connection::Connection,
    refusal::{Step, refusal},
};
use crate::{Advice, SendError, error::LOGIN_REFUSED};

/// A first response that would make the command longer than this must wait for the server's prompt (RFC 4954).
const MAX_COMMAND: usize = 510;

#[derive(Clone, Copy)]
pub(super) enum Proof<'a> {
    Password(&'a str),
    Token(&'a str),
}

pub(super) async fn log_in(connection: &mut Connection, username: &str, proof: Proof<'_>) -> Result<(), SendError> {
    let offered = connection.extension("AUTH").unwrap_or_default();
    let (mechanism, responses) = match proof {
        Proof::Password(password) if offered.contains(&"PLAIN") => ("PLAIN", vec![format!("\0{username}\0{password}")]),
        Proof::Password(password) if offered.contains(&"LOGIN") => ("LOGIN", vec![username.into(), password.into()]),
        // Gmail answers a bad token with a prompt, and gives its verdict after an empty line.
        Proof::Token(token) if offered.contains(&"XOAUTH2") => {
            ("XOAUTH2", vec![format!("user={username}\x01auth=Bearer {token}\x01\x01"), String::new()])
        }
        _ => {
            let needed = if matches!(proof, Proof::Token(_)) { "XOAUTH2" } else { "PLAIN or LOGIN" };
            let cause = format!("the server offers no login by {needed}; it may do so only after TLS");
            return Err(SendError::refused(Advice::SenderRefused, LOGIN_REFUSED, cause));
        }
    };
    let mut secrets: Vec<String> = responses.iter().map(|response| STANDARD.encode(response)).collect();
    let (mut command, mut responses) = (format!("AUTH {mechanism}"), secrets.iter().peekable());
    if let Some(first) =
        responses.next_if(|first| mechanism != "LOGIN" && command.len() + 1 + first.len() <= MAX_COMMAND)
    {
        command = format!("{command} {first}");
    }
    let mut reply = connection.command(&command).await?;
    while reply.code == 334
        && let Some(response) = responses.next()
    {
        reply = connection.command(response).await?;
    }
    if reply.is_success() {
        return Ok(());
    }
    let (Proof::Password(secret) | Proof::Token(secret)) = proof;
    secrets.push(secret.into());
    Err(refusal(Step::Login, &reply, true).hiding(&secrets))
}
