//! Sends a request over a pooled connection, in whichever version of HTTP its channel needs.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, TryFutureExt};
use url::Url;

use super::{
    connect::{Connector, Protocol},
    guard::{Forbidden, Guard},
    http1::Http1,
    http2::Http2,
    reply::{Patience, Reply},
    request::{self, Request},
};
use crate::SendError;

/// How long to wait for a body that gives the verdict or its reason.
const PATIENCE_FOR_REASON: Duration = Duration::from_secs(3);
/// How long to wait for a body that is read only so that its connection can be used again.
const PATIENCE_FOR_REUSE: Duration = Duration::from_millis(100);

pub(crate) struct Client {
    connector: Connector,
    transport: Transport,
}

enum Transport {
    Http1(Http1),
    Http2(Box<Http2>),
}

impl Client {
    pub(super) fn new(guard: Option<Arc<Guard>>, protocol: Protocol) -> Self {
        let connector = Connector { guard, protocol };
        let transport = match protocol {
            Protocol::Http2 => Transport::Http2(Http2::new(connector.clone()).into()),
            _ => Transport::Http1(Http1::default()),
        };
        Self { connector, transport }
    }

    /// Refuses a URL that the guard would surely stop at connection.
    pub fn admit(&self, url: &Url) -> Result<(), Forbidden> {
        match (&self.connector.guard, url.host()) {
            (Some(guard), Some(host)) => guard.admit(&host),
            _ => Ok(()),
        }
    }

    /// For a receiver whose 2xx is all that matters: gives the reply only if it is a refusal.
    pub fn deliver(&self, request: Request) -> impl Future<Output = Result<Option<Reply>, SendError>> {
        let patience: Patience = |status| if status.is_success() { PATIENCE_FOR_REUSE } else { PATIENCE_FOR_REASON };
        self.send(request, patience).map_ok(|reply| (!reply.status.is_success()).then_some(reply))
    }

    /// For a provider whose verdict is in the body.
    pub async fn ask(&self, request: Request) -> Result<Reply, SendError> {
        self.send(request, |_| PATIENCE_FOR_REASON).await
    }

    /// Connects, with TLS if the URL asks for it, and sends nothing.
    pub async fn reach(&self, url: &Url) -> Result<(), SendError> {
        self.connector.clone().reach(request::uri(url)?).await.map(drop)
    }

    /// Not `async`, so that `request` is no part of the future. A burst's speed is that of the processor's cache.
    fn send(&self, request: Request, patience: Patience) -> impl Future<Output = Result<Reply, SendError>> {
        match &self.transport {
            Transport::Http1(http1) => http1.send(&self.connector, request.into(), patience).left_future(),
            Transport::Http2(http2) => Box::pin(http2.send(request, patience)).right_future(),
        }
    }
}
