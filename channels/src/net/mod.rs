//! HTTP as every channel uses it: pooled, with no redirects and no proxy.

mod client;
mod connect;
mod guard;
mod lookup;
mod pooled_origins;
mod reply;
mod request;

use std::sync::Arc;

pub(crate) use client::Client;
pub(crate) use connect::{CONNECT_LIMIT, Stream, open};
pub(crate) use reply::Reply;
pub(crate) use request::{FORM, JSON, Request, header, http_url, post};

use self::{connect::Protocol, guard::Guard};

/// Hands each channel a client with a pool of its own, so a guarded one never reuses a trusted connection.
pub(crate) struct Network {
    guard: Arc<Guard>,
}

impl Network {
    pub fn new(allow: &[String]) -> anyhow::Result<Self> {
        Ok(Self { guard: Arc::new(Guard::new(allow)?) })
    }

    /// For URLs that callers give.
    pub fn guarded(&self) -> Client {
        Client::new(Some(self.guard.clone()), Protocol::Http1)
    }

    /// For URLs in the settings.
    pub fn trusted(&self) -> Client {
        Client::new(None, Protocol::Http1)
    }

    /// For a provider that speaks nothing else.
    pub fn trusted_http2(&self) -> Client {
        Client::new(None, Protocol::Http2)
    }
}
