//! A DingTalk group's custom robot.

use std::time::Duration;

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::{Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat::{self, ChatOptions, EVERYONE, Verdict},
    config::Config,
    net::{Client, Network},
    template::url_encoded,
};

/// More than 20 in any minute shut a robot out, and requests do not arrive as evenly as they leave.
pub(super) const KIND: Kind =
    Kind::new("dingtalk", &["url", "secret"], build).options(chat::OPTIONS).rate(18, Duration::from_mins(1));

const LARGEST_BODY: usize = 20_000;
/// A robot that sends too fast is shut out for this long.
const PENALTY: Duration = Duration::from_mins(10);
/// How much of a Markdown message without a title the list of chats shows.
const PREVIEW_CHARS: usize = 30;
const VERDICT: Verdict = Verdict { provider: "dingtalk", code_field: "errcode", text_field: "errmsg", advice };

fn advice(code: i64, words: &str) -> Advice {
    let says = |any: &[&str]| any.iter().any(|part| words.contains(part));
    match code {
        -1 => Advice::Retry,
        130_101 | 410_100 => Advice::Throttled,
        // All of a robot's security checks have this code, and only the one for keywords depends on the message.
        310_000 if says(&["keywords", "关键词"]) => Advice::Permanent,
        310_000 if says(&["sign", "timestamp", "whitelist", "签名", "白名单"]) => Advice::SenderRefused,
        300_001 if says(&["token"]) => Advice::SenderRefused,
        // The token or the robot is unknown, the robot is off, or its group is gone.
        300_005 | 400_013 | 400_101 | 400_102 | 400_106 => Advice::SenderRefused,
        _ => Advice::Permanent,
    }
}

struct DingTalk {
    url: Url,
    secret: Option<String>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.required(Config::http_url, "url", "\"https://oapi.dingtalk.com/robot/send?access_token=…\"")?;
    Ok(Box::new(DingTalk { url, secret: config.secret("secret")?, client: network.trusted() }))
}

fn payload(message: &Message<'_>, id: NotificationId) -> Result<Value, Invalid> {
    message.refuse_to()?;
    let ChatOptions { mentions, markdown } = ChatOptions::of(message)?;
    let (everyone, members): (Vec<_>, Vec<_>) = mentions.iter().partition(|id| *id == EVERYONE);
    // A member is mentioned only if both the text and `at` name them.
    let text = chat::with_mentions(chat::text(message), &Vec::from_iter(members.iter().map(|id| format!("@{id}"))));
    let mut payload = if markdown {
        let preview = message.title.map_or_else(|| message.content.chars().take(PREVIEW_CHARS).collect(), String::from);
        json!({ "msgtype": "markdown", "markdown": { "title": preview, "text": text } })
    } else {
        json!({ "msgtype": "text", "text": { "content": text } })
    };
    // DingTalk drops a repeat of a `msgUuid`.
    payload["msgUuid"] = json!(id);
    if !mentions.is_empty() {
        let (phones, users): (Vec<_>, Vec<_>) = members.into_iter().partition(|id| chat::is_phone(id));
        payload["at"] = json!({ "isAtAll": !everyone.is_empty(), "atMobiles": phones, "atUserIds": users });
    }
    within(payload.to_string().len(), LARGEST_BODY, "bytes")?;
    Ok(payload)
}

#[async_trait]
impl Channel for DingTalk {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message, NotificationId::default()).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let (mut url, mut signs) = (self.url.clone(), Vec::new());
        if let Some(secret) = &self.secret {
            let millis = outgoing.now.0.to_string();
            let sign = chat::hmac_base64(secret, &format!("{millis}\n{secret}"));
            url.query_pairs_mut().append_pair("timestamp", &millis).append_pair("sign", &sign);
            // For an hour, it is as good as the secret.
            signs = vec![url_encoded(&sign), sign];
        }
        let reply = chat::post(&self.client, &url, &payload(&outgoing.message(), outgoing.notification.id)?).await?;
        VERDICT.of(&reply).map(|()| Receipt::default()).map_err(|error| {
            let is_shut_out = error.advice == Advice::Throttled && reply.status.is_success();
            error.hiding(&signs).after(is_shut_out.then_some(PENALTY))
        })
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
