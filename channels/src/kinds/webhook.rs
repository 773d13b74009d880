//! A signed POST in the form of Standard Webhooks, to the caller's URL or to one in the settings.

use async_trait::async_trait;
use http::StatusCode;
use punctual_shared::domain::{DestinationId, Invalid};
use url::Url;

use super::Kind;
use crate::{
    Message, Outgoing, Reception, SendError,
    channel::Channel,
    config::Config,
    net::{self, Client, Network},
    redact,
    signed_request::signed_request,
};

pub(super) const KIND: Kind = Kind::new("webhook", &["url"], build);

struct Webhook {
    /// Set by the operator, and so not guarded.
    url: Option<Url>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.http_url("url")?;
    let client = if url.is_some() { network.trusted() } else { network.guarded() };
    Ok(Box::new(Webhook { url, client }))
}

impl Webhook {
    async fn post(&self, outgoing: &Outgoing<'_>) -> Result<Reception, SendError> {
        let url = match &self.url {
            Some(url) => url,
            None => &callers_url(&outgoing.message())?,
        };
        // A statement of its own, so that the request takes no room in this future while it waits.
        let sending = self.client.tell(signed_request(url, &outgoing.notification.id.to_string(), outgoing)?);
        let reply = sending.await?;
        match reply.status {
            StatusCode::ACCEPTED => Ok(Reception::Accepted),
            status if status.is_success() => Ok(Reception::Done),
            _ => Err(reply.error().hiding(&redact::secrets_in(url))),
        }
    }
}

#[async_trait]
impl Channel for Webhook {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        if self.url.is_some() {
            return message.refuse_to().map(|()| None);
        }
        let url = callers_url(message)?;
        self.client.admit(&url).map_err(|forbidden| Invalid::new("to", forbidden.to_string()))?;
        Ok(Some(DestinationId::of_url(&url)))
    }

    fn destination_of(&self, address: &str) -> Option<DestinationId> {
        self.accept(&Message { to: Some(address), ..Message::default() }).ok()?
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<(), SendError> {
        self.post(outgoing).await.map(drop)
    }

    async fn start_job(&self, outgoing: &Outgoing<'_>) -> Result<Reception, SendError> {
        self.post(outgoing).await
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
