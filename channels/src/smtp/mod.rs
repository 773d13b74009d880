//! Hands mail to an SMTP server over connections that are used again.

mod server;
mod stream;

use std::time::{Duration, Instant};

use lettre::transport::smtp::{Error, client::AsyncSmtpConnection};
use parking_lot::Mutex;
pub(crate) use server::Server;

use crate::{Advice, SendError, error::with_causes, net::CONNECT_LIMIT};

const MAX_IDLE: usize = 64;
const IDLE_LIMIT: Duration = Duration::from_secs(60);

/// lettre's own pool takes back a connection whose send was dropped half-way, and the next send then reads that
/// one's answers as its own. Here a connection returns only after a mail that was accepted.
pub(crate) struct Pool {
    server: Server,
    idle: Mutex<Vec<(AsyncSmtpConnection, Instant)>>,
}

impl Pool {
    pub fn new(server: Server) -> Self {
        Self { server, idle: Mutex::default() }
    }

    pub async fn send(&self, mail: &lettre::Message) -> Result<(), SendError> {
        let mut connection = self.connection().await?;
        connection.send(mail.envelope(), &mail.formatted()).await.map_err(|error| not_accepted(&error))?;
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE {
            idle.push((connection, Instant::now()));
        }
        Ok(())
    }

    pub async fn check(&self) -> Result<(), SendError> {
        let mut connection = self.server.connect().await?;
        let _ = tokio::time::timeout(CONNECT_LIMIT, connection.quit()).await;
        Ok(())
    }

    /// One that has just answered, so that a server which hung up costs no attempt.
    async fn connection(&self) -> Result<AsyncSmtpConnection, SendError> {
        if let Some(mut connection) = self.take_idle()
            && tokio::time::timeout(CONNECT_LIMIT, connection.test_connected()).await == Ok(true)
        {
            return Ok(connection);
        }
        self.server.connect().await
    }

    fn take_idle(&self) -> Option<AsyncSmtpConnection> {
        let mut idle = self.idle.lock();
        idle.retain(|(_, since)| since.elapsed() < IDLE_LIMIT);
        idle.pop().map(|(connection, _)| connection)
    }
}

fn not_accepted(error: &Error) -> SendError {
    let message = with_causes(error);
    let Some(status) = error.status() else {
        return if error.is_client() {
            SendError::refused(Advice::Permanent, "invalid_message", message)
        } else {
            SendError::unknown(Advice::Unreachable, "connection_lost", message)
        };
    };
    let advice = match u16::from(status) {
        // The server is closing, or has had enough of this client.
        421 => Advice::Unreachable,
        ..500 => Advice::Retry,
        _ => Advice::Permanent,
    };
    SendError::refused(advice, format!("smtp_{status}"), message)
}
