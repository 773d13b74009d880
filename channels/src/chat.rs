//! What the chat channels have in common: one text with its options, posted as JSON, answered by a code.

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use punctual_shared::domain::{Invalid, quoted};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::{
    Advice, Message, SendError,
    net::{self, Client, Reply},
};

/// Invisible, and enough to keep a chat service from reading the characters around it as a mention.
pub(crate) const WORD_JOINER: char = '\u{2060}';

/// Robots throttle under more codes than they document; Feishu even uses its code for a bad request.
const TOO_FAST: [&str; 4] = ["too fast", "too many request", "too many messages", "frequency limit"];

/// Among `mentions`, it stands for everyone in the chat.
pub(crate) const EVERYONE: &str = "all";
pub(crate) const OPTIONS: &[&str] = &["mentions", "markdown"];
/// The most that DingTalk takes.
const MAX_MENTIONS: usize = 50;
const MAX_MENTION: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ChatOptions {
    /// Each has only letters, digits and `-_.@+`, so none can break out of the markup that it is put in.
    pub mentions: Vec<String>,
    /// The text is in the provider's own markup, and goes as it was written.
    pub markdown: bool,
}

impl ChatOptions {
    pub fn of(message: &Message<'_>) -> Result<Self, Invalid> {
        let options: Self = message.options()?;
        if options.mentions.len() > MAX_MENTIONS {
            return Err(Invalid::new("options.mentions", format!("has over the limit of {MAX_MENTIONS}")));
        }
        let is_id_part = |c: char| c.is_ascii_alphanumeric() || "-_.@+".contains(c);
        let is_id = |id: &str| (1..=MAX_MENTION).contains(&id.len()) && id.chars().all(is_id_part);
        match options.mentions.iter().find(|id| !is_id(id)) {
            Some(id) => Err(bad_mention(id, "a member's id")),
            None => Ok(options),
        }
    }
}

pub(crate) fn bad_mention(mention: &str, expected: &str) -> Invalid {
    Invalid::new("options.mentions", format!("{} is not {expected}", quoted(mention)))
}

/// DingTalk and WeCom also find a member by phone: a mainland number of 11 digits, or any that starts with a plus.
pub(crate) fn is_phone(mention: &str) -> bool {
    let is_mainland = mention.len() == 11 && mention.starts_with('1') && mention.bytes().all(|b| b.is_ascii_digit());
    is_mainland || mention.starts_with('+')
}

/// Puts the mentions, each in its provider's form, on a last line.
pub(crate) fn with_mentions(text: String, mentions: &[String]) -> String {
    if mentions.is_empty() { text } else { format!("{text}\n{}", mentions.join(" ")) }
}

/// The title, if any, is the first line.
pub(crate) fn text(message: &Message<'_>) -> String {
    message.title.map_or_else(|| message.content.to_owned(), |title| format!("{title}\n{}", message.content))
}

pub(crate) async fn post(client: &Client, url: &Url, body: &Value) -> Result<Reply, SendError> {
    client.ask(net::post(url, net::JSON, body.to_string())?).await
}

pub(crate) fn hmac_base64(key: &str, text: &str) -> String {
    STANDARD.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), text.as_bytes()))
}

/// How to read a group robot, which says no with HTTP 200 and a code other than zero.
pub(crate) struct Verdict {
    pub provider: &'static str,
    pub code_field: &'static str,
    pub text_field: &'static str,
    /// It is given the words too, since one code may stand for a fault of the message or of the robot.
    pub advice: fn(i64, &str) -> Advice,
}

impl Verdict {
    pub fn of(&self, reply: &Reply) -> Result<(), SendError> {
        let body = reply.json();
        let code = &body[self.code_field];
        match code.as_i64().or_else(|| code.as_str()?.parse().ok()) {
            Some(0) if reply.status.is_success() => Ok(()),
            None if reply.status.is_success() => Err(reply.unreadable()),
            Some(0) | None => Err(reply.error()),
            Some(code) => {
                let text = body[self.text_field].as_str().unwrap_or("refused");
                let advice = match reply.error().advice {
                    _ if TOO_FAST.iter().any(|words| text.contains(words)) => Advice::Throttled,
                    Advice::Permanent => (self.advice)(code, text),
                    by_status => by_status,
                };
                let error = SendError::refused(advice, format!("{}_{code}", self.provider), format!("{code}: {text}"));
                Err(error.after(reply.retry_after))
            }
        }
    }
}
