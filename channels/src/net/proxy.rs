//! An HTTP proxy, through which every connection is a tunnel.

use anyhow::{Context, ensure};
use http::{HeaderValue, Uri};
use hyper_util::{
    client::legacy::connect::{HttpConnector, proxy::Tunnel},
    rt::TokioIo,
};
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

use super::request;
use crate::basic_auth::basic_login;

pub(super) struct Proxy(Tunnel<HttpConnector>);

impl Proxy {
    pub fn new(url: &Url) -> anyhow::Result<Self> {
        ensure!(url.scheme() == "http" && url.path() == "/", "PUNCTUAL_PROXY must be like http://proxy.internal:3128");
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        let tunnel = Tunnel::new(request::uri(url)?, tcp);
        Ok(Self(match basic_login(url) {
            Some(login) => tunnel.with_auth(HeaderValue::try_from(format!("Basic {login}"))?),
            None => tunnel,
        }))
    }

    /// `authority` is a host and a port.
    pub async fn connect(&self, authority: &str) -> anyhow::Result<TokioIo<TcpStream>> {
        let target = Uri::try_from(format!("http://{authority}"))?;
        self.0.clone().call(target).await.context("through the proxy")
    }
}
