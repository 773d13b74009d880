//! Keeps a channel's connections for its next mails, and never has more than its `concurrency`.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use punctual_shared::domain::Moment;
use tokio::sync::Semaphore;

use super::{Mail, Server, connection::Connection};
use crate::SendError;

/// An idle connection counts against the server's limit for this client, which another consumer may need.
const IDLE_LIMIT: Duration = Duration::from_secs(10);

/// A connection returns only after a mail that was accepted. After a send that was dropped half-way, the next one would
/// read that one's replies as its own.
pub(crate) struct Pool {
    server: Server,
    /// The mails to a contact's addresses are one send to the consumer, but each needs a connection.
    places: Semaphore,
    idle: Arc<Mutex<Idle>>,
}

#[derive(Default)]
struct Idle {
    /// The one that has waited longest comes first.
    connections: Vec<(Connection, Instant)>,
    is_watched: bool,
}

impl Pool {
    pub fn new(server: Server, size: usize) -> Self {
        Self { server, places: Semaphore::new(size.min(Semaphore::MAX_PERMITS)), idle: Arc::default() }
    }

    /// Returns the server's id for the mail, if it gives one.
    pub async fn send(&self, mail: &Mail<'_>, now: Moment) -> Result<Option<String>, SendError> {
        let _place = self.places.acquire().await;
        let mut connection = self.begin(mail, now).await?;
        match mail.finish(&mut connection).await {
            Ok(reply) => {
                self.keep(connection);
                Ok(reply.queue_id().map(String::from))
            }
            Err(error) => {
                connection.quit().await;
                Err(error)
            }
        }
    }

    pub async fn check(&self) -> Result<(), SendError> {
        self.server.connect(Moment::system_now()).await?.quit().await;
        Ok(())
    }

    /// A failure on a connection that was kept costs no attempt: the server may have hung up, or its login may have ended.
    async fn begin(&self, mail: &Mail<'_>, now: Moment) -> Result<Connection, SendError> {
        let kept = self.idle.lock().connections.pop();
        if let Some((mut connection, _)) = kept {
            match mail.begin(&mut connection).await {
                Ok(()) => return Ok(connection),
                Err(_) => connection.quit().await,
            }
        }
        let mut connection = self.server.connect(now).await?;
        match mail.begin(&mut connection).await {
            Ok(()) => Ok(connection),
            Err(error) => {
                connection.quit().await;
                Err(error)
            }
        }
    }

    fn keep(&self, connection: Connection) {
        let mut idle = self.idle.lock();
        idle.connections.push((connection, Instant::now()));
        if !std::mem::replace(&mut idle.is_watched, true) {
            tokio::spawn(close_when_old(Arc::downgrade(&self.idle)));
        }
    }
}

/// It ends when no connection is idle, or the channel is gone.
async fn close_when_old(idle: Weak<Mutex<Idle>>) {
    let mut is_watched = true;
    while is_watched {
        tokio::time::sleep(IDLE_LIMIT / 4).await;
        let Some(idle) = idle.upgrade() else { return };
        let old: Vec<_> = {
            let mut idle = idle.lock();
            let old = idle.connections.extract_if(.., |(_, since)| since.elapsed() >= IDLE_LIMIT).collect();
            is_watched = !idle.connections.is_empty();
            idle.is_watched = is_watched;
            old
        };
        for (connection, _) in old {
            connection.quit().await;
        }
    }
}
