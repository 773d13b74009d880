//! Asks an app, just before an attempt, whether a notification is still wanted.

use std::sync::Arc;

use http::StatusCode;
use punctual_shared::domain::{DestinationId, Invalid};
use url::Url;

use crate::{
    Outgoing, SendError,
    net::{self, Client},
    redact,
    sandbox::Sandbox,
    signed_request::signed_request,
};

#[derive(Debug, PartialEq, Eq)]
pub enum CheckReply {
    /// 204.
    Send,
    /// 410.
    Cancel,
    /// 200, with this body.
    Changes(Vec<u8>),
}

pub struct Checker {
    pub(crate) client: Client,
    pub(crate) sandbox: Option<Arc<Sandbox>>,
}

impl Checker {
    /// Refuses a URL that a webhook could not have, and returns its host.
    pub fn accept(&self, url: &str) -> Result<DestinationId, Invalid> {
        self.admit(url).map(|url| DestinationId::of_url(&url).host())
    }

    /// The caller limits its time by dropping the future. A sandbox takes a check that it may not reach to say yes.
    pub async fn ask(&self, url: &str, outgoing: &Outgoing<'_>) -> Result<CheckReply, SendError> {
        let (url, notification) = (self.admit(url)?, outgoing.notification);
        let outgoing = self.sandbox.as_ref().map_or(Some(*outgoing), |sandbox| sandbox.let_out(&url, outgoing));
        let Some(outgoing) = &outgoing else { return Ok(CheckReply::Send) };
        // Each question has an id of its own, or a receiver that drops copies would drop the next one, or the webhook.
        let id = format!("{}-check-{}-{}", notification.id, outgoing.attempt, notification.extras.postponements);
        let reply = self.client.ask(signed_request(&url, &id, outgoing)?).await.map_err(|error| error.redacted(&[]))?;
        match reply.status {
            StatusCode::NO_CONTENT => Ok(CheckReply::Send),
            StatusCode::GONE => Ok(CheckReply::Cancel),
            StatusCode::OK => Ok(CheckReply::Changes(reply.body)),
            _ => Err(reply.error().redacted(&redact::secrets_in(&url))),
        }
    }

    fn admit(&self, url: &str) -> Result<Url, Invalid> {
        let url = net::http_url(url).map_err(|reason| Invalid::new("check", reason))?;
        self.client.admit(&url).map_err(|forbidden| Invalid::new("check", forbidden.to_string()))?;
        Ok(url)
    }
}
