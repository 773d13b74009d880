//! HTTP/2, where every send to a host shares one connection.

use std::{error::Error, time::Duration};

use bytes::Bytes;
use http::header::HOST;
use http_body_util::{BodyExt, Full};
use hyper_util::{
    client::legacy,
    rt::{TokioExecutor, TokioTimer},
};

use super::{
    connect::{Connector, not_connected},
    reply::{LONGEST_BODY, Patience, Reply, lost},
    request::Request,
};
use crate::SendError;

/// Apple asks that a connection be kept; this is still below the time after which a NAT forgets one.
const IDLE_LIMIT: Duration = Duration::from_secs(240);
const PING_EVERY: Duration = Duration::from_secs(5);

pub(super) struct Http2(legacy::Client<Connector, Full<Bytes>>);

impl Http2 {
    pub fn new(connector: Connector) -> Self {
        let client = legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_LIMIT)
            .http2_only(true)
            // A silent connection would hold up every send, so it must be found out.
            .timer(TokioTimer::new())
            .http2_keep_alive_interval(PING_EVERY)
            .http2_keep_alive_timeout(PING_EVERY)
            .build(connector);
        Self(client)
    }

    pub async fn send(&self, mut request: Request, patience: Patience) -> Result<Reply, SendError> {
        request.headers_mut().remove(HOST);
        let mut response = self.0.request(request.map(Full::new)).await.map_err(|error| {
            let cause = error.source().unwrap_or(&error);
            if error.is_connect() { not_connected(cause) } else { lost(cause) }
        })?;
        let mut reply = Reply::new(&response);
        let reading = async {
            while reply.body.len() < LONGEST_BODY
                && let Some(Ok(frame)) = response.frame().await
            {
                reply.body.extend(frame.data_ref().into_iter().flatten().take(LONGEST_BODY - reply.body.len()));
            }
        };
        let _ = tokio::time::timeout(patience(reply.status), reading).await;
        Ok(reply)
    }
}
