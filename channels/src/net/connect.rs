//! Opens a connection: lookup, guard, TCP or a tunnel, and TLS, all within one time limit.

use std::{
    error::Error,
    io,
    iter::successors,
    net::{IpAddr, SocketAddr},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
    vec,
};

use http::{Uri, uri::Scheme};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::{
    client::legacy::connect::{HttpConnector, dns::Name},
    rt::TokioIo,
};
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower_service::Service;

use super::{
    guard::{Forbidden, Guard},
    lookup,
    proxy::Proxy,
};
use crate::{
    Advice, SendError,
    error::{ADDRESS_FORBIDDEN, with_causes},
};

pub(crate) const CONNECT_LIMIT: Duration = Duration::from_secs(5);

pub(super) type BoxError = Box<dyn Error + Send + Sync>;
type Pending<T> = Pin<Box<dyn Future<Output = Result<T, BoxError>> + Send>>;
pub(crate) type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http1,
    Http2,
    /// Not HTTP, so nothing is offered by ALPN.
    Other,
}

/// Opens TCP connections, to no address that its guard forbids.
#[derive(Clone, Default)]
pub(crate) struct Dialer {
    pub(super) guard: Option<Arc<Guard>>,
    pub(super) proxy: Option<Arc<Proxy>>,
}

impl Dialer {
    /// A bare connection, for another protocol than HTTP.
    pub async fn open(&self, host: &str, port: u16, tls: bool) -> Result<Stream, BoxError> {
        let uri = format!("{}://{host}:{port}", if tls { Scheme::HTTPS } else { Scheme::HTTP }).parse()?;
        Connector { dialer: self.clone(), protocol: Protocol::Other }.connect(uri).await
    }

    /// What `open` uses for TLS, for a library that must make the handshake itself.
    pub async fn tls_config() -> Result<ClientConfig, BoxError> {
        tls(Protocol::Other).await
    }

    async fn dial(self, uri: Uri) -> Result<TokioIo<TcpStream>, BoxError> {
        let host = uri.host().unwrap_or_default();
        // A literal address never reaches the resolver.
        let literal = host.trim_matches(['[', ']']).parse::<IpAddr>();
        if let (Some(guard), Ok(address)) = (&self.guard, &literal)
            && !guard.permits(*address)
        {
            return Err(Forbidden(address.to_string()).into());
        }
        let Some(proxy) = self.proxy else {
            let mut tcp = HttpConnector::new_with_resolver(Resolver(self.guard));
            tcp.enforce_http(false);
            tcp.set_nodelay(true);
            // This one is shared out among a name's addresses, so that a dead one leaves time for the next.
            tcp.set_connect_timeout(Some(CONNECT_LIMIT));
            return Ok(tcp.call(uri).await?);
        };
        let port = uri.port_u16().unwrap_or(if uri.scheme() == Some(&Scheme::HTTPS) { 443 } else { 80 });
        // Given the name, the proxy would look it up again, and might find an address that the guard has not seen.
        let targets = match self.guard.is_some() && literal.is_err() {
            true => Resolver(self.guard)
                .call(host.parse()?)
                .await?
                .map(|it| SocketAddr::new(it.ip(), port).to_string())
                .collect(),
            false => vec![format!("{host}:{port}")],
        };
        let mut tunnel = Err(anyhow::anyhow!("{host} has no address"));
        for target in targets {
            if tunnel.is_err() {
                tunnel = proxy.connect(&target).await;
            }
        }
        Ok(tunnel?)
    }
}

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = Pending<Self::Response>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().dial(uri))
    }
}

#[derive(Clone)]
pub(super) struct Connector {
    pub dialer: Dialer,
    pub protocol: Protocol,
}

pub(crate) fn not_connected(error: &(dyn Error + 'static)) -> SendError {
    match successors(Some(error), |&error| error.source()).find_map(|error| error.downcast_ref::<Forbidden>()) {
        Some(forbidden) => SendError::refused(Advice::Permanent, ADDRESS_FORBIDDEN, forbidden.to_string()),
        None => SendError::refused(Advice::Unreachable, "connect_failed", with_causes(error)),
    }
}

impl Connector {
    pub async fn reach(self, uri: Uri) -> Result<Stream, SendError> {
        self.connect(uri).await.map_err(|error| not_connected(&*error))
    }

    async fn connect(self, uri: Uri) -> Result<Stream, BoxError> {
        let connecting: Pending<Stream> = if uri.scheme() == Some(&Scheme::HTTPS) {
            HttpsConnector::from((self.dialer, tls(self.protocol).await?)).call(uri)
        } else {
            Box::pin(async move { Ok(MaybeHttpsStream::Http(self.dialer.dial(uri).await?)) })
        };
        let late = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no connection within {CONNECT_LIMIT:?}"));
        tokio::time::timeout(CONNECT_LIMIT, connecting).await.map_err(late)?
    }
}

impl Service<Uri> for Connector {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pending<Stream>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().connect(uri))
    }
}

/// Filters the very addresses that are then connected to, so a name cannot change between check and use.
#[derive(Clone)]
struct Resolver(Option<Arc<Guard>>);

impl Service<Name> for Resolver {
    type Response = vec::IntoIter<SocketAddr>;
    type Error = BoxError;
    type Future = Pending<Self::Response>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let guard = self.0.clone().filter(|guard| !guard.lists(name.as_str()));
        Box::pin(async move {
            let mut addresses = lookup::addresses(name.as_str()).await?;
            if let Some(guard) = guard {
                addresses.retain(|address| guard.permits(address.ip()));
                if addresses.is_empty() {
                    return Err(Forbidden(name.to_string()).into());
                }
            }
            Ok(addresses.into_iter())
        })
    }
}

async fn tls(protocol: Protocol) -> Result<ClientConfig, BoxError> {
    let mut config = crate::tls::client_config().await?;
    config.alpn_protocols = match protocol {
        Protocol::Http1 => vec!["http/1.1".into()],
        Protocol::Http2 => vec!["h2".into()],
        Protocol::Other => vec![],
    };
    Ok(config)
}
