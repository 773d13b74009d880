//! Sends a request over a pooled connection, in whichever version of HTTP its channel needs.

use std::{
    error::Error,
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{HeaderValue, Response, header::CONNECTION};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::{
    client::legacy,
    rt::{TokioExecutor, TokioTimer},
};
use parking_lot::Mutex;
use url::Url;

use super::{
    connect::{Connector, Dialer, Protocol, not_connected},
    guard::Forbidden,
    pooled_origins::PooledOrigins,
    reply::Reply,
    request::{self, Request},
};
use crate::error::{Advice, SendError, with_causes};

/// Enough for any provider's answer; a receiver that says more loses its connection.
const MAX_BODY: usize = 32 * 1024;
/// How long to wait for a body that gives the verdict or its reason.
const WAIT_FOR_REASON: Duration = Duration::from_secs(3);
/// How long to wait for a body that is read only so that its connection can be used again.
const WAIT_FOR_REUSE: Duration = Duration::from_millis(100);
/// Below the 60 s after which most proxies close an idle connection.
const HTTP1_IDLE_LIMIT: Duration = Duration::from_secs(50);
/// Apple asks that a connection be kept for hours or days, and may block a sender that keeps opening new ones.
const HTTP2_IDLE_LIMIT: Duration = Duration::from_hours(24);
/// A ping after this much silence keeps a NAT from forgetting an HTTP/2 connection, and finds out one that is dead.
const PING_AFTER: Duration = Duration::from_secs(15);
const WAIT_FOR_PONG: Duration = Duration::from_secs(5);
/// How often, within one attempt, a request is offered to an HTTP/2 server that does not take it up.
const MAX_OFFERS: usize = 3;

pub(crate) struct Client {
    connector: Connector,
    http: legacy::Client<Connector, Full<Bytes>>,
    pooled: Mutex<PooledOrigins>,
}

impl Client {
    pub(super) fn new(dialer: Dialer, protocol: Protocol) -> Self {
        let (connector, is_http2) = (Connector { dialer, protocol }, protocol == Protocol::Http2);
        let idle_limit = if is_http2 { HTTP2_IDLE_LIMIT } else { HTTP1_IDLE_LIMIT };
        let http = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(idle_limit)
            // A receiver has acted by the time that it answers, so a flaw in a header must not cause a second send.
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http2_only(is_http2)
            // Apple allows one stream until it has seen a valid token, and then announces more.
            .http2_initial_max_send_streams(1)
            .http2_keep_alive_interval(PING_AFTER)
            .http2_keep_alive_timeout(WAIT_FOR_PONG)
            .http2_keep_alive_while_idle(true)
            .build(connector.clone());
        Self { connector, http, pooled: Mutex::new(PooledOrigins::new(idle_limit)) }
    }

    /// Refuses a URL that the guard would surely stop at connection.
    pub fn admit(&self, url: &Url) -> Result<(), Forbidden> {
        match (&self.connector.dialer.guard, url.host()) {
            (Some(guard), Some(host)) => guard.admit(&host),
            _ => Ok(()),
        }
    }

    /// For a receiver whose verdict is its status.
    pub async fn tell(&self, request: Request) -> Result<Reply, SendError> {
        self.send(request, WAIT_FOR_REUSE).await
    }

    /// For a provider whose verdict is in the body.
    pub async fn ask(&self, request: Request) -> Result<Reply, SendError> {
        self.send(request, WAIT_FOR_REASON).await
    }

    /// Connects, with TLS if the URL asks for it, and sends nothing.
    pub async fn reach(&self, url: &Url) -> Result<(), SendError> {
        self.connector.clone().reach(request::uri(url)?).await.map(drop)
    }

    /// Of a body that takes too long, what has come is kept, since a status is an answer by itself.
    async fn send(&self, mut request: Request, wait_after_success: Duration) -> Result<Reply, SendError> {
        if !request.uri().authority().is_some_and(|origin| self.pooled.lock().admit(origin, Instant::now())) {
            request.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        let mut response = match self.connector.protocol {
            // The box keeps the copy of the request out of every webhook's future.
            Protocol::Http2 => Box::pin(self.offer(request)).await?,
            _ => self.http.request(request.map(Full::new)).await.map_err(|error| explain(&error))?,
        };
        let mut reply = Reply::new(&mut response);
        let wait = if reply.status.is_success() { wait_after_success } else { WAIT_FOR_REASON };
        let reading = async {
            while reply.body.len() < MAX_BODY
                && let Some(Ok(frame)) = response.frame().await
            {
                reply.body.extend(frame.data_ref().into_iter().flatten().take(MAX_BODY - reply.body.len()));
            }
        };
        let _ = tokio::time::timeout(wait, reading).await;
        Ok(reply)
    }

    /// Sends over HTTP/2, and repeats at once a request that the server has surely not acted on.
    async fn offer(&self, request: Request) -> Result<Response<Incoming>, SendError> {
        let mut offers = 0;
        loop {
            offers += 1;
            match self.http.request(request.clone().map(Full::new)).await {
                Ok(response) => return Ok(response),
                Err(error) if !is_unprocessed(&error) => return Err(explain(&error)),
                Err(error) if offers == MAX_OFFERS => return Err(not_connected(error.source().unwrap_or(&error))),
                Err(_) => {}
            }
        }
    }
}

/// Whether an HTTP/2 request never left, was refused, or came after the last that a departing server took (RFC 9113, 8.7).
fn is_unprocessed(error: &legacy::Error) -> bool {
    // hyper does not export the type of an HTTP/2 error, so these are known by their words, which a test pins.
    const UNPROCESSED: [&str; 2] = ["stream error received: refused stream", "connection error received"];
    let Some(error) = error.source().and_then(|cause| cause.downcast_ref::<hyper::Error>()) else { return false };
    let words = error.source().map(ToString::to_string).unwrap_or_default();
    error.is_canceled() || UNPROCESSED.iter().any(|start| words.starts_with(start))
}

fn explain(error: &legacy::Error) -> SendError {
    let cause = error.source().unwrap_or(error);
    if error.is_connect() {
        not_connected(cause)
    } else if cause.downcast_ref().is_some_and(hyper::Error::is_parse) {
        SendError::unknown(Advice::Retry, "bad_answer", format!("the answer is not HTTP: {cause}"))
    } else {
        SendError::unknown(Advice::Unreachable, "connection_lost", with_causes(cause))
    }
}
