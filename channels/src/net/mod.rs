//! HTTP as every channel uses it: pooled, with no redirects.

mod client;
mod connect;
mod guard;
mod lookup;
mod pooled_origins;
mod proxy;
mod reply;
mod request;

use std::sync::Arc;

pub(crate) use client::Client;
pub(crate) use connect::{CONNECT_LIMIT, Dialer, Stream, not_connected};
pub(crate) use reply::Reply;
pub(crate) use request::{FORM, JSON, Request, header, http_url, post};

use url::{Host, Url};

use self::{connect::Protocol, guard::Guard, proxy::Proxy};

/// Hands each channel a client with a pool of its own, so a guarded one never reuses a trusted connection.
#[derive(Clone)]
pub(crate) struct Network {
    guard: Arc<Guard>,
    /// For the hosts in a channel's settings. An operator's need none.
    settings_guard: Option<Arc<Guard>>,
    proxy: Option<Arc<Proxy>>,
}

impl Network {
    pub fn new(allow: &[String], proxy: Option<&Url>) -> anyhow::Result<Self> {
        let proxy = proxy.map(Proxy::new).transpose()?.map(Arc::new);
        Ok(Self { guard: Arc::new(Guard::new(allow)?), settings_guard: None, proxy })
    }

    /// The same network as an app's own channel has it: every host passes the guard.
    pub fn confined(&self) -> Self {
        Self { settings_guard: Some(self.guard.clone()), ..self.clone() }
    }

    /// Refuses a URL in a channel's settings that the guard would surely stop at connection.
    pub fn admit(&self, url: &Url) -> anyhow::Result<()> {
        // Only for a few schemes does a URL tell an address from a name.
        match (&self.settings_guard, url.host_str().map(Host::parse).transpose()?) {
            (Some(guard), Some(host)) => Ok(guard.admit(&host)?),
            _ => Ok(()),
        }
    }

    /// Whether `webhook_allow` covers the host of `url`.
    pub fn is_listed(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| self.guard.covers(&host))
    }

    /// For URLs that callers give.
    pub fn guarded(&self) -> Client {
        Client::new(Dialer { guard: Some(self.guard.clone()), proxy: self.proxy.clone() }, Protocol::Http1)
    }

    /// For URLs in a channel's settings.
    pub fn trusted(&self) -> Client {
        Client::new(Dialer { proxy: self.proxy.clone(), ..self.dialer() }, Protocol::Http1)
    }

    /// For a provider that speaks nothing else.
    pub fn trusted_http2(&self) -> Client {
        Client::new(Dialer { proxy: self.proxy.clone(), ..self.dialer() }, Protocol::Http2)
    }

    /// For a host in a channel's settings that does not speak HTTP. It is reached without the proxy.
    pub fn dialer(&self) -> Dialer {
        Dialer { guard: self.settings_guard.clone(), proxy: None }
    }
}
