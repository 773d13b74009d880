//! A Feishu or Lark group's custom bot.

use std::time::Duration;

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};
use serde_json::{Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat::{self, ChatOptions, Verdict},
    config::Config,
    net::{Client, Network},
};

/// Five in three seconds keeps both of Feishu's limits: 5 a second and 100 a minute.
pub(super) const KIND: Kind =
    Kind::new("feishu", &["url", "secret"], build).options(chat::OPTIONS).rate(5, Duration::from_secs(3));

/// 20 KB, less room for the signature.
const LARGEST_BODY: usize = 19_900;
const VERDICT: Verdict = Verdict {
    provider: "feishu",
    code_field: "code",
    text_field: "msg",
    advice: |code, words| match code {
        11_232 | 11_233 | 11_247 => Advice::Throttled,
        // The code alone stands for any bad parameter.
        19_001 if words.contains("access token") => Advice::SenderRefused,
        // The bot is off, the signature is wrong, or this machine's address is not on the bot's list.
        19_007 | 19_021 | 19_022 => Advice::SenderRefused,
        _ => Advice::Permanent,
    },
};

struct Feishu {
    url: Url,
    secret: Option<String>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.required(Config::http_url, "url", "\"https://open.feishu.cn/open-apis/bot/v2/hook/…\"")?;
    Ok(Box::new(Feishu { url, secret: config.secret("secret")?, client: network.trusted() }))
}

/// A `text` message is searched for `<at>` tags and links. In a `post` those are elements of their own.
fn post(message: &Message<'_>, mentions: &[String]) -> Value {
    let mut lines = vec![json!([{ "tag": "text", "text": message.content }])];
    if !mentions.is_empty() {
        lines.push(mentions.iter().map(|id| json!({ "tag": "at", "user_id": id })).collect());
    }
    let post = json!({ "title": message.title.unwrap_or_default(), "content": lines });
    json!({ "msg_type": "post", "content": { "post": { "zh_cn": post } } })
}

/// A custom bot can send Markdown only in a card.
fn card(message: &Message<'_>, mentions: &[String]) -> Value {
    let mentions = Vec::from_iter(mentions.iter().map(|id| format!("<at id={id}></at>")));
    let text = chat::with_mentions(message.content.into(), &mentions);
    let mut card = json!({ "elements": [{ "tag": "markdown", "content": text }] });
    if let Some(title) = message.title {
        card["header"] = json!({ "title": { "tag": "plain_text", "content": title } });
    }
    json!({ "msg_type": "interactive", "card": card })
}

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    message.refuse_to()?;
    let ChatOptions { mentions, markdown } = ChatOptions::of(message)?;
    let payload = if markdown { card(message, &mentions) } else { post(message, &mentions) };
    within(payload.to_string().len(), LARGEST_BODY, "bytes")?;
    Ok(payload)
}

#[async_trait]
impl Channel for Feishu {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let mut payload = payload(&outgoing.message())?;
        let seconds = outgoing.epoch_seconds().to_string();
        // The time and the secret are the key, and the signed text is empty.
        let sign = self.secret.as_ref().map(|secret| chat::hmac_base64(&format!("{seconds}\n{secret}"), ""));
        if let Some(sign) = &sign {
            payload["sign"] = sign.as_str().into();
            payload["timestamp"] = seconds.into();
        }
        let reply = chat::post(&self.client, &self.url, &payload).await?;
        VERDICT.of(&reply).map(|()| Receipt::default()).map_err(|error| {
            let reset = reply.header("x-ogw-ratelimit-reset").filter(|_| error.advice == Advice::Throttled);
            error.hiding(sign.as_slice()).after(reset.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs))
        })
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
