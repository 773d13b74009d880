//! A WeCom group's robot. The key in its URL is its only secret.

use std::time::Duration;

use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};
use serde_json::{Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat::{self, ChatOptions, EVERYONE, Verdict, WORD_JOINER},
    config::Config,
    net::{Client, Network},
};

pub(super) const KIND: Kind =
    Kind::new("wecom", &["url"], build).options(chat::OPTIONS).rate(20, Duration::from_mins(1));

const LARGEST_TEXT: usize = 2048;
const LARGEST_MARKDOWN: usize = 4096;
const VERDICT: Verdict = Verdict {
    provider: "wecom",
    code_field: "errcode",
    text_field: "errmsg",
    advice: |code, _| match code {
        -1 => Advice::Retry,
        45_009 | 45_033 => Advice::Throttled,
        // The key is unknown, the group takes no pushes, or the robot is off or no longer in the group.
        93_000 | 93_001 | 93_004 | 93_008 => Advice::SenderRefused,
        _ => Advice::Permanent,
    },
};

struct WeCom {
    url: Url,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let url = config.required(Config::http_url, "url", "\"https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=…\"")?;
    Ok(Box::new(WeCom { url, client: network.trusted() }))
}

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    message.refuse_to()?;
    let ChatOptions { mentions, markdown } = ChatOptions::of(message)?;
    if markdown { markdown_message(message, &mentions) } else { text_message(message, &mentions) }
}

fn text_message(message: &Message<'_>, mentions: &[String]) -> Result<Value, Invalid> {
    // Even a text message reads `<@user>` as a mention and `<a href>` as a link, and has no way to escape them.
    let text = ["@", "a", "A"]
        .iter()
        .fold(chat::text(message), |text, start| text.replace(&format!("<{start}"), &format!("<{WORD_JOINER}{start}")));
    within(text.len(), LARGEST_TEXT, "bytes")?;
    let mut text = json!({ "content": text });
    if !mentions.is_empty() {
        let ids = mentions.iter().map(|id| if id == EVERYONE { "@all" } else { id });
        let (phones, users): (Vec<_>, Vec<_>) = ids.partition(|id| chat::is_phone(id));
        text["mentioned_list"] = users.into();
        text["mentioned_mobile_list"] = phones.into();
    }
    Ok(json!({ "msgtype": "text", "text": text }))
}

fn markdown_message(message: &Message<'_>, mentions: &[String]) -> Result<Value, Invalid> {
    if let Some(id) = mentions.iter().find(|id| *id == EVERYONE || chat::is_phone(id)) {
        return Err(chat::bad_mention(id, "a member's userid, which is all that WeCom's Markdown can mention"));
    }
    let text = chat::with_mentions(chat::text(message), &Vec::from_iter(mentions.iter().map(|id| format!("<@{id}>"))));
    within(text.len(), LARGEST_MARKDOWN, "bytes")?;
    Ok(json!({ "msgtype": "markdown", "markdown": { "content": text } }))
}

#[async_trait]
impl Channel for WeCom {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        VERDICT
            .of(&chat::post(&self.client, &self.url, &payload(&outgoing.message())?).await?)
            .map(|()| Receipt::default())
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
