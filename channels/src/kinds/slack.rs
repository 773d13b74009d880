//! A Slack incoming webhook.

use std::time::Duration;

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};
use serde_json::{Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat,
    config::Config,
    net::{Client, Network},
};

pub(super) const KIND: Kind = Kind::new("slack", &["url"], build).rate(1, Duration::from_secs(1));

/// Slack cuts a longer text short without saying so.
const MAX_TEXT: usize = 40_000;

struct Slack {
    url: Url,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.required(Config::http_url, "url", "\"https://hooks.slack.com/services/…\"")?;
    Ok(Box::new(Slack { url, client: network.trusted() }))
}

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    message.refuse_to()?;
    // Mentions and disguised links need `<`; the rest of the markup is turned off.
    let text = chat::text(message).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    within(text.chars().count(), MAX_TEXT, "characters")?;
    Ok(json!({ "text": text, "mrkdwn": false }))
}

#[async_trait]
impl Channel for Slack {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let reply = chat::post(&self.client, &self.url, &payload(&outgoing.message())?).await?;
        // A webhook answers in plain text. Slack's other URLs say no with a 200 and JSON.
        match reply.status.is_success() {
            true if reply.body.trim_ascii() == b"ok" || reply.json()["ok"] == true => Ok(Receipt::default()),
            true if reply.json()["ok"] != false => Err(reply.unreadable()),
            true => Err(SendError::refused(Advice::Permanent, "slack_refused", String::from_utf8_lossy(&reply.body))),
            false => Err(reply.error()),
        }
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
