//! A Telegram bot's `sendMessage`.

use std::time::Duration;

use anyhow::ensure;
use async_trait::async_trait;
use punctual_shared::domain::{DestinationId, Invalid};
use serde_json::{Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat::{self, ChatOptions, WORD_JOINER},
    config::Config,
    error::{BAD_TOKEN, DEAD_TOKEN, LOGIN_REFUSED},
    net::{Client, Network},
};

pub(super) const KIND: Kind = Kind::new("telegram", &["token", "endpoint"], build)
    .public(&["endpoint"])
    .options(chat::OPTIONS)
    .rate(30, Duration::from_secs(1));

const MAX_TEXT: usize = 4096;
const CHAT: &str = "a chat's id like \"-1001234567890\", or a public channel's name like \"@news_feed\"";
/// What a 403 says of a chat that the bot will not reach again.
const GONE: [&str; 4] = ["blocked", "deactivated", "deleted", "kicked"];

struct Telegram {
    send_message: Url,
    get_me: Url,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let token = config.required(Config::secret, "token", "{ env = \"TELEGRAM_TOKEN\" }")?;
    let (bot, key) = token.split_once(':').unwrap_or_default();
    ensure!(
        bot.parse::<u64>().is_ok() && !key.is_empty() && key.chars().all(|c| is_name_part(c) || c == '-'),
        "`token` is not a bot's token, which looks like 123456:ABC-DEF1234ghIkl"
    );
    config.hide([key.to_owned()]);
    let mut method = |name| config.endpoint("https://api.telegram.org", &format!("bot{token}/{name}"));
    Ok(Box::new(Telegram { send_message: method("sendMessage")?, get_me: method("getMe")?, client: network.trusted() }))
}

fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn is_name(name: &str) -> bool {
    (4..=32).contains(&name.len()) && name.chars().all(is_name_part)
}

fn mention(name: &str, markdown: bool) -> Result<String, Invalid> {
    let bare = name.strip_prefix('@').unwrap_or(name);
    if !is_name(bare) || !bare.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Err(chat::bad_mention(name, "a username like \"ann_lee\""));
    }
    Ok(format!("@{}", if markdown { bare.replace('_', "\\_") } else { bare.into() }))
}

fn payload(message: &Message<'_>) -> Result<Value, Invalid> {
    let to = message.required_to(CHAT)?;
    let chat_id = match to.parse::<i64>() {
        Ok(id) => json!(id),
        Err(_) if to.strip_prefix('@').is_some_and(is_name) => json!(to),
        Err(_) => return Err(Invalid::new("to", format!("must be {CHAT}"))),
    };
    let ChatOptions { mentions, markdown } = ChatOptions::of(message)?;
    let mentions = mentions.iter().map(|name| mention(name, markdown)).collect::<Result<Vec<_>, _>>()?;
    let text = chat::text(message);
    let text = chat::with_mentions(if markdown { text } else { without_mentions(&text) }, &mentions);
    within(text.chars().count(), MAX_TEXT, "characters")?;
    // With no `parse_mode` there is no markup.
    let mut payload = json!({ "chat_id": chat_id, "text": text });
    if markdown {
        payload["parse_mode"] = "MarkdownV2".into();
    }
    Ok(payload)
}

/// Telegram finds `@name` even in plain text. An e-mail address is left as it is.
fn without_mentions(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        safe.push(c);
        if c == '@' && !text[..at].ends_with(is_name_part) && text[at + 1..].starts_with(is_name_part) {
            safe.push(WORD_JOINER);
        }
    }
    safe
}

impl Telegram {
    /// Gives the method's result.
    async fn call(&self, method: &Url, payload: &Value) -> Result<Value, SendError> {
        let reply = chat::post(&self.client, method, payload).await?;
        let mut body = reply.json();
        if reply.status.is_success() {
            return if body["ok"] == true { Ok(body["result"].take()) } else { Err(reply.unreadable()) };
        }
        let words = body["description"].as_str();
        let mut error = reply.error_saying(words);
        if let Some(id) = body["parameters"]["migrate_to_chat_id"].as_i64() {
            error.failure.message += &format!("; its new id is {id}");
            return Err(error.named(BAD_TOKEN));
        }
        Err(match (reply.status.as_u16(), words) {
            // The token is part of the path, so one that Telegram cannot read is a 404.
            (401 | 404, _) | (400, Some("Logged out")) => error.named(LOGIN_REFUSED).advising(Advice::SenderRefused),
            (403, Some(words)) if GONE.iter().any(|gone| words.contains(gone)) => error.named(DEAD_TOKEN),
            (403, Some(_)) | (400, Some("Bad Request: chat not found")) => error.named(BAD_TOKEN),
            // The channel's rate keeps the bot's own limit, so this is one chat's, and must not slow the others.
            (429, Some(_)) => {
                error.advising(Advice::Retry).after(body["parameters"]["retry_after"].as_u64().map(Duration::from_secs))
            }
            _ => error,
        })
    }
}

#[async_trait]
impl Channel for Telegram {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        payload(message).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        payload(&Message { to: Some("1"), ..*message }).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let sent = self.call(&self.send_message, &payload(&outgoing.message())?).await?;
        Ok(Receipt::with_id(sent["message_id"].as_i64().map(|id| id.to_string()).as_deref()))
    }

    async fn check(&self) -> Result<(), SendError> {
        self.call(&self.get_me, &json!({})).await.map(drop)
    }
}
