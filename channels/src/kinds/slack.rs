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
    chat::{self, ChatOptions, EVERYONE},
    config::Config,
    net::{Client, Network},
};

pub(super) const KIND: Kind =
    Kind::new("slack", &["url"], build).options(chat::OPTIONS).rate(1, Duration::from_secs(1));

/// Slack cuts a longer text short without saying so.
const MAX_TEXT: usize = 40_000;
/// These say that the webhook, its channel or its workspace takes nothing any more, whatever the message.
const WEBHOOK_FAULTS: [&str; 12] = [
    "action_prohibited",
    "channel_is_archived",
    "channel_not_found",
    "invalid_auth",
    "invalid_token",
    "no_active_hooks",
    "no_service",
    "no_service_id",
    "no_team",
    "not_authed",
    "posting_to_general_channel_denied",
    "team_disabled",
];

struct Slack {
    url: Url,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.required(Config::http_url, "url", "\"https://hooks.slack.com/services/…\"")?;
    Ok(Box::new(Slack { url, client: network.trusted() }))
}

fn mention(id: &str) -> Result<String, Invalid> {
    let is_id = id.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    match id {
        EVERYONE => Ok("<!channel>".into()),
        "here" => Ok("<!here>".into()),
        _ if is_id && id.starts_with(['U', 'W']) => Ok(format!("<@{id}>")),
        _ if is_id && id.starts_with('S') => Ok(format!("<!subteam^{id}>")),
        _ => Err(chat::bad_mention(id, "\"all\", \"here\", or the id of a member or a group, like \"U024BE7LH\"")),
    }
}

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    message.refuse_to()?;
    let ChatOptions { mentions, markdown } = ChatOptions::of(message)?;
    let mentions = mentions.iter().map(|id| mention(id)).collect::<Result<Vec<_>, _>>()?;
    let mut text = chat::text(message);
    if !markdown {
        // Mentions and disguised links need `<`; the rest of the markup is turned off.
        text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    }
    let text = chat::with_mentions(text, &mentions);
    within(text.chars().count(), MAX_TEXT, "characters")?;
    Ok(json!({ "text": text, "mrkdwn": markdown }))
}

#[async_trait]
impl Channel for Slack {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let reply = chat::post(&self.client, &self.url, &payload(&outgoing.message())?).await?;
        // A webhook answers in plain text. Slack's other URLs say no with a 200 and JSON.
        let (words, json) = (String::from_utf8_lossy(&reply.body), reply.json());
        let error = match reply.status.is_success() {
            true if words.trim() == "ok" || json["ok"] == true => return Ok(Receipt::with_id(json["ts"].as_str())),
            true if json["ok"] != false => return Err(reply.unreadable()),
            true => SendError::refused(Advice::Permanent, "slack_refused", words.clone()),
            false => reply.error(),
        };
        let is_webhooks_fault = WEBHOOK_FAULTS.contains(&json["error"].as_str().unwrap_or(words.trim()));
        Err(if is_webhooks_fault { error.advising(Advice::SenderRefused) } else { error })
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
