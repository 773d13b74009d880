//! HTTP/1.1, with the caller's own task doing the I/O.
//!
//! hyper's client passes each request to a task of its connection, which costs a quarter more CPU.

mod connection;
mod pool;
mod wire;

use std::{sync::Arc, time::Instant};

use futures_util::TryFutureExt;
use http::Uri;
use tokio::sync::oneshot;

use self::{
    connection::Connection,
    pool::{Pool, Taken},
    wire::Encoded,
};
use super::{
    connect::Connector,
    reply::{Patience, Reply},
};
use crate::SendError;

#[derive(Default)]
pub(super) struct Http1 {
    pool: Arc<Pool<Connection>>,
}

impl Http1 {
    /// A connection whose exchange is dropped or cut short goes with it, and so is never used again.
    pub async fn send(&self, connector: &Connector, request: Encoded, patience: Patience) -> Result<Reply, SendError> {
        let mut connection = match self.pool.take(&request.uri, Instant::now()) {
            Taken::Idle(connection) => connection,
            Taken::Next(returned) => Box::pin(self.connect_unless(returned, connector, &request.uri)).await?,
        };
        let (reply, is_reusable) = connection.exchange(request.bytes, patience).await?;
        if is_reusable && !request.asks_to_close {
            self.pool.put(&request.uri, connection, Instant::now());
        }
        Ok(reply)
    }

    /// Takes whichever comes first. A small server lets most of a burst's connects wait for seconds, while it answers
    /// at once on those that it has.
    async fn connect_unless(
        &self,
        returned: oneshot::Receiver<Connection>,
        connector: &Connector,
        uri: &Uri,
    ) -> Result<Connection, SendError> {
        let mut connecting = Box::pin(connector.clone().reach(uri.clone()).map_ok(Connection::new));
        let returned = tokio::select! {
            biased;
            Ok(returned) = returned => returned,
            made = &mut connecting => return made,
        };
        // The pool would never grow if each handshake were given up for a quicker answer.
        let (pool, uri) = (self.pool.clone(), uri.clone());
        tokio::spawn(connecting.map_ok(move |spare| pool.put(&uri, spare, Instant::now())));
        Ok(returned)
    }
}
