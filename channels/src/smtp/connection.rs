//! Commands and their replies on one connection, each within a time limit.

use std::{error::Error, io, sync::Arc, time::Duration};

use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    time::timeout,
};
use tokio_rustls::TlsConnector;

use super::reply::Reply;
use crate::{Advice, SendError, error::with_causes, net::not_connected, tls};

/// A server that is silent for this long before the end of a mail is given up. That is safe, since it has no mail yet.
pub(super) const STEP_LIMIT: Duration = Duration::from_secs(20);

pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub(super) struct Connection {
    socket: BufReader<Box<dyn Socket>>,
    step_limit: Duration,
    /// The lines of the last answer to EHLO, in capitals.
    extensions: Vec<String>,
}

impl Connection {
    pub fn new(socket: impl Socket + 'static, step_limit: Duration) -> Self {
        Self { socket: BufReader::new(Box::new(socket)), step_limit, extensions: Vec::new() }
    }

    /// Its caller limits the time, since a greeting is only a part of getting ready.
    pub async fn greeting(&mut self) -> Result<Reply, SendError> {
        Reply::read(&mut self.socket).await.map_err(|error| not_connected(&error))
    }

    pub async fn ehlo(&mut self, name: &str) -> Result<Reply, SendError> {
        let reply = self.command(&format!("EHLO {name}")).await?;
        self.extensions = reply.lines[1..].iter().map(|line| line.to_ascii_uppercase()).collect();
        Ok(reply)
    }

    /// The parameters of an extension, if the server has it.
    pub fn extension(&self, name: &str) -> Option<Vec<&str>> {
        self.extensions.iter().find_map(|line| {
            let mut words = line.split([' ', '=']);
            (words.next() == Some(name)).then(|| words.collect())
        })
    }

    /// Whatever came before the handshake is forgotten, because anyone on the way could have written it (RFC 3207).
    pub async fn into_tls(self, host: &str) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let connector = TlsConnector::from(Arc::new(tls::client_config().await?));
        let socket = connector.connect(ServerName::try_from(host.to_owned())?, self.socket.into_inner()).await?;
        Ok(Self::new(socket, self.step_limit))
    }

    pub async fn command(&mut self, line: &str) -> Result<Reply, SendError> {
        self.write(format!("{line}\r\n").as_bytes()).await?;
        let late = self.silence();
        timeout(self.step_limit, Reply::read(&mut self.socket)).await.map_err(|_| late)?.map_err(lost)
    }

    /// Sends a mail's text, whose lines all end in CRLF, and its final dot.
    ///
    /// Only the send's own time limit applies to the reply. A server may scan a mail for minutes, and a client that gives up
    /// meanwhile causes a second copy (RFC 5321, 4.5.3.2.6).
    pub async fn content(&mut self, text: &[u8]) -> Result<Reply, SendError> {
        let mut bytes = Vec::with_capacity(text.len() + 8);
        for line in text.split_inclusive(|byte| *byte == b'\n') {
            bytes.extend(line.first().filter(|first| **first == b'.'));
            bytes.extend(line);
        }
        bytes.extend(b".\r\n");
        let replied = async {
            self.write(&bytes).await?;
            Reply::read(&mut self.socket).await.map_err(lost)
        };
        replied
            .await
            .map_err(|SendError { failure, advice, .. }| SendError::unknown(advice, failure.code, failure.message))
    }

    /// Takes its leave without waiting for the answer, which would change nothing.
    pub async fn quit(mut self) {
        let leaving = async { self.socket.write_all(b"QUIT\r\n").await.and(self.socket.shutdown().await) };
        let _ = timeout(Duration::from_secs(1), leaving).await;
    }

    async fn write(&mut self, bytes: &[u8]) -> Result<(), SendError> {
        let (late, socket) = (self.silence(), &mut self.socket);
        let writing = async {
            socket.write_all(bytes).await?;
            socket.flush().await
        };
        timeout(self.step_limit, writing).await.map_err(|_| late)?.map_err(lost)
    }

    fn silence(&self) -> SendError {
        SendError::refused(Advice::Unreachable, "timeout", format!("the server was silent for {:?}", self.step_limit))
    }
}

fn lost(error: io::Error) -> SendError {
    let code = if error.kind() == io::ErrorKind::InvalidData { "bad_answer" } else { "connection_lost" };
    SendError::refused(Advice::Unreachable, code, with_causes(&error))
}

#[cfg(test)]
mod tests {
    use punctual_shared::domain::Outcome;
    use tokio::io::{AsyncReadExt, duplex};

    use super::*;

    #[tokio::test]
    async fn silence_is_given_up_before_the_final_dot_and_waited_out_after_it() {
        let connect = || {
            let (client, server) = duplex(100);
            (Connection::new(client, Duration::from_millis(1)), server)
        };
        let ((mut early, _silent), (mut late, mut slow)) = (connect(), connect());
        let answer_once_the_other_is_given_up = async {
            let mut text = [0; 14];
            slow.read_exact(&mut text).await.unwrap();
            assert_eq!(&text, b"a.\r\n..\r\nb\r\n.\r\n");
            let error = early.command("DATA").await.unwrap_err();
            assert_eq!((error.failure.code.as_str(), error.failure.outcome), ("timeout", Outcome::Refused));
            slow.write_all(b"250 ok\r\n").await.unwrap();
        };
        let (reply, ()) = tokio::join!(late.content(b"a.\r\n.\r\nb\r\n"), answer_once_the_other_is_given_up);
        assert!(reply.unwrap().is_success());

        slow.shutdown().await.unwrap();
        assert_eq!(late.content(b"a\r\n").await.unwrap_err().failure.outcome, Outcome::Unknown);
    }
}
