//! A signed POST in the form of Standard Webhooks, to the caller's URL or to one in the settings.

use async_trait::async_trait;
use http::{HeaderName, HeaderValue};
use punctual_shared::domain::{DestinationId, Invalid, Moment};
use serde::Serialize;
use serde_json::value::RawValue;
use url::Url;

use super::Kind;
use crate::{
    Message, Outgoing, SendError,
    channel::Channel,
    config::Config,
    net::{self, Client, Network},
    redact,
};

pub(super) const KIND: Kind = Kind::new("webhook", &["url"], build);

const ID: HeaderName = HeaderName::from_static("webhook-id");
const TIMESTAMP: HeaderName = HeaderName::from_static("webhook-timestamp");
const SIGNATURE: HeaderName = HeaderName::from_static("webhook-signature");
const TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

struct Webhook {
    /// Set by the operator, and so not guarded.
    url: Option<Url>,
    client: Client,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    id: &'a str,
    app: &'a str,
    owner: Option<&'a str>,
    content: &'a str,
    title: Option<&'a str>,
    data: Option<&'a RawValue>,
    key: Option<&'a str>,
    group: Option<&'a str>,
    trigger_time: Moment,
    attempt: i32,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.http_url("url")?;
    let client = if url.is_some() { network.trusted() } else { network.guarded() };
    Ok(Box::new(Webhook { url, client }))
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

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<(), SendError> {
        let url = match &self.url {
            Some(url) => url,
            None => &callers_url(&outgoing.message())?,
        };
        // A statement of its own, so that the request takes no room in this future while it waits.
        let sending = self.client.deliver(signed_request(url, outgoing)?);
        let reply = sending.await?;
        reply.map_or(Ok(()), |refusal| Err(refusal.error().hiding(&redact::secrets_in(url))))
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

fn signed_request(url: &Url, outgoing: &Outgoing<'_>) -> Result<net::Request, SendError> {
    let notification = outgoing.notification;
    let mut buffer = [0; 36];
    let id = &*notification.id.0.hyphenated().encode_lower(&mut buffer);
    let not_json = |error: serde_json::Error| Invalid::new("data", error.to_string());
    let payload = Payload {
        id,
        app: &notification.app,
        owner: notification.named_owner(),
        content: &notification.content,
        title: notification.title.as_deref(),
        data: notification.data.as_deref().map(serde_json::from_str).transpose().map_err(not_json)?,
        key: notification.key.as_deref(),
        group: notification.group.as_deref(),
        trigger_time: notification.trigger_time,
        attempt: outgoing.attempt,
    };
    let mut body = Vec::with_capacity(256 + notification.content.len());
    serde_json::to_writer(&mut body, &payload).map_err(not_json)?;

    let timestamp = outgoing.epoch_seconds().to_string();
    let signatures = outgoing.secrets.iter().map(|secret| secret.sign(id, &timestamp, &body));
    let signature = signatures.reduce(|all, next| all + " " + &next).unwrap_or_default();

    let mut request = net::post(url, net::JSON, body)?;
    let headers = request.headers_mut();
    headers.insert(ID, net::header(id)?);
    headers.insert(TIMESTAMP, net::header(&timestamp)?);
    headers.insert(SIGNATURE, net::header(&signature)?);
    if let Some(Ok(traceparent)) = notification.traceparent.as_deref().map(HeaderValue::from_str) {
        headers.insert(TRACEPARENT, traceparent);
    }
    Ok(request)
}
