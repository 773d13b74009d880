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
    chat::{self, Verdict},
    config::Config,
    net::{Client, Network},
};

/// Five in three seconds keeps both of Feishu's limits: 5 a second and 100 a minute.
pub(super) const KIND: Kind = Kind::new("feishu", &["url", "secret"], build).rate(5, Duration::from_secs(3));

/// 20 KB, less room for the signature.
const LARGEST_BODY: usize = 19_900;
const VERDICT: Verdict = Verdict {
    provider: "feishu",
    code_field: "code",
    text_field: "msg",
    advice: |code| match code {
        11_232 => Advice::Throttled,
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

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    message.refuse_to()?;
    // A `text` message is searched for `<at>` tags and links. In a `post` those are elements of their own.
    let post = json!({
        "title": message.title.unwrap_or_default(),
        "content": [[{ "tag": "text", "text": message.content }]],
    });
    let payload = json!({ "msg_type": "post", "content": { "post": { "zh_cn": post } } });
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
        VERDICT.of(&reply).map(|()| Receipt::default()).map_err(|error| error.hiding(sign.as_slice()))
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
