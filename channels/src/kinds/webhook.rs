//! A signed POST in the form of Standard Webhooks, to the caller's URL or to one in the settings.

use std::collections::BTreeMap;

use async_trait::async_trait;
use http::{HeaderMap, HeaderName, StatusCode};
use punctual_shared::domain::{DestinationId, Invalid, quoted};
use serde::Deserialize;
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    net::{self, Client, Network},
    redact,
    signed_request::signed_request,
};

pub(super) const KIND: Kind = Kind::new("webhook", &["url"], build).public(&["url"]).options(&["headers"]);

/// punctual sets these, or they decide how a request is framed and routed.
const OWN_HEADERS: [&str; 12] = [
    "connection",
    "content-encoding",
    "content-length",
    "content-type",
    "expect",
    "host",
    "keep-alive",
    "te",
    "traceparent",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
const MAX_HEADERS: usize = 20;

struct Webhook {
    url: Option<Url>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.http_url("url")?;
    let client = if url.is_some() { network.trusted() } else { network.guarded() };
    Ok(Box::new(Webhook { url, client }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    headers: BTreeMap<String, String>,
}

fn extra_headers(message: &Message<'_>) -> Result<HeaderMap, Invalid> {
    let Options { headers } = message.options()?;
    if headers.len() > MAX_HEADERS {
        return Err(Invalid::new("options.headers", format!("has over the limit of {MAX_HEADERS}")));
    }
    let read = |(name, value): (String, String)| {
        let refuse = |reason: &str| Invalid::new("options.headers", format!("{} {reason}", quoted(&name)));
        let header: HeaderName = name.parse().map_err(|_| refuse("is not the name of a header"))?;
        if OWN_HEADERS.contains(&header.as_str())
            || ["webhook-", "proxy-"].iter().any(|it| header.as_str().starts_with(it))
        {
            return Err(refuse("is punctual's to set; leave it out"));
        }
        Ok((header, net::header(&value).map_err(|_| refuse("must be one line of text"))?))
    };
    headers.into_iter().map(read).collect()
}

impl Webhook {
    fn request(&self, url: &Url, outgoing: &Outgoing<'_>) -> Result<net::Request, SendError> {
        let mut request = signed_request(url, &outgoing.notification.id.to_string(), outgoing)?;
        if outgoing.notification.extras.options.is_some() {
            request.headers_mut().extend(extra_headers(&outgoing.message())?);
        }
        Ok(request)
    }
}

#[async_trait]
impl Channel for Webhook {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        self.accept_unaddressed(message)?;
        if self.url.is_some() {
            return message.refuse_to().map(|()| None);
        }
        let url = callers_url(message)?;
        self.client.admit(&url).map_err(|forbidden| Invalid::new("to", forbidden.to_string()))?;
        Ok(Some(DestinationId::of_url(&url)))
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        message.options.map_or(Ok(()), |_| extra_headers(message).map(drop))
    }

    fn destination_of(&self, address: &str) -> Option<DestinationId> {
        self.accept(&Message { to: Some(address), ..Message::default() }).ok()?
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let url = match &self.url {
            Some(url) => url,
            None => &callers_url(&outgoing.message())?,
        };
        // A statement of its own, so that the request takes no room in this future while it waits.
        let sending = self.client.tell(self.request(url, outgoing)?);
        let reply = sending.await?;
        let error = match reply.status {
            status if status.is_success() => {
                return Ok(Receipt { is_only_accepted: status == StatusCode::ACCEPTED, ..Receipt::default() });
            }
            // A route can be missing for a moment during a deployment. A receiver that wants no more answers 410.
            StatusCode::NOT_FOUND => reply.error().advising(Advice::Retry),
            _ => reply.error(),
        };
        let Options { headers } = outgoing.message().options()?;
        Err(error.hiding(&redact::secrets_in(url)).hiding(&Vec::from_iter(headers.into_values())))
    }

    fn webhook_url(&self, message: &Message<'_>) -> Option<Url> {
        self.url.clone().or_else(|| callers_url(message).ok())
    }

    async fn check(&self) -> Result<(), SendError> {
        match &self.url {
            Some(url) => self.client.reach(url).await,
            None => Ok(()),
        }
    }

    fn destination(&self) -> Option<DestinationId> {
        self.url.as_ref().map(DestinationId::of_url)
    }
}

fn callers_url(message: &Message<'_>) -> Result<Url, Invalid> {
    let to = message.required_to("a URL like https://example.com/hook")?;
    net::http_url(to).map_err(|reason| Invalid::new("to", reason))
}
