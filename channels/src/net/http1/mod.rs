//! HTTP/1.1, with the caller's own task doing the I/O.
//!
//! hyper's client passes each request to a task of its connection, which costs a quarter more CPU.

mod connection;
mod pool;
mod wire;

use std::{sync::Arc, time::Instant};

use self::{connection::Connection, pool::Pool, wire::Encoded};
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
            Some(idle) => idle,
            // Boxed, since every send would otherwise carry room for a TLS handshake.
            None => Connection::new(Box::pin(connector.reach(request.uri.clone())).await?),
        };
        let (reply, is_reusable) = connection.exchange(request.bytes, patience).await?;
        if is_reusable {
            self.pool.put(&request.uri, connection, Instant::now());
        }
        Ok(reply)
    }
}
