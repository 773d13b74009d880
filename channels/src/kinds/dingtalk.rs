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
    chat::{self, Verdict},
    config::Config,
    net::{Client, Network},
    template::url_encoded,
};

pub(super) const KIND: Kind = Kind::new("dingtalk", &["url", "secret"], build).rate(20, Duration::from_mins(1));

const LARGEST_BODY: usize = 20_000;
/// A robot that sends too fast is shut out for this long.
const PENALTY: Duration = Duration::from_mins(10);
const VERDICT: Verdict = Verdict {
    provider: "dingtalk",
    code_field: "errcode",
    text_field: "errmsg",
    advice: |code| match code {
        -1 => Advice::Retry,
        130_101 | 410_100 => Advice::Throttled,
        _ => Advice::Permanent,
    },
};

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
    // Only an `at` field mentions anyone. DingTalk drops a repeat of a `msgUuid`.
    let payload = json!({ "msgtype": "text", "msgUuid": id, "text": { "content": chat::text(message) } });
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
