//! E-mail through an SMTP server.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use anyhow::Context;
use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use lettre::{
    address::Envelope,
    message::{
        Mailbox, MultiPart, SinglePart,
        header::{HeaderName, HeaderValue},
    },
};
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::Value;

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    net::Network,
    smtp::{Pool, Server},
    template::{Escape, Fields, Template},
};

/// Each send in flight is a connection, and servers allow a client few of those.
pub(super) const KIND: Kind = Kind::new("email", &["url", "username", "password", "from", "reply_to", "html"], build)
    .public(&["url", "username", "from", "reply_to", "html"])
    .concurrency(10);

const ADDRESS: &str = "one e-mail address, like \"ann@example.com\" or \"Ann <ann@example.com>\"";
const MAX_MAILBOX: usize = 512;
/// How much of the content stands in for a missing title.
const SUBJECT_FROM_CONTENT: usize = 70;

struct Email {
    from: Mailbox,
    reply_to: Option<Mailbox>,
    html: Option<Template>,
    pool: Pool,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let pool = Pool::new(Server::new(config, network.dialer())?);
    let read = |key, text: String| mailbox(&text).with_context(|| format!("`{key}` must be {ADDRESS}"));
    Ok(Box::new(Email {
        from: read("from", config.required(Config::text, "from", "\"Reminders <reminders@example.com>\"")?)?,
        reply_to: config.text("reply_to")?.map(|text| read("reply_to", text)).transpose()?,
        html: config.text("html")?.map(|source| config.template("html", &source, Escape::Html)).transpose()?,
        pool,
    }))
}

fn mailbox(text: &str) -> Option<Mailbox> {
    (text.len() <= MAX_MAILBOX && !text.contains(char::is_control)).then(|| text.parse().ok())?
}

fn recipient(message: &Message<'_>) -> Result<Mailbox, Invalid> {
    mailbox(message.required_to(ADDRESS)?).ok_or_else(|| Invalid::new("to", format!("must be {ADDRESS}")))
}

fn subject(message: &Message<'_>) -> HeaderValue {
    let first_line = || message.content.trim().lines().next().unwrap_or_default().chars().take(SUBJECT_FROM_CONTENT);
    let text =
        message.title.filter(|title| !title.trim().is_empty()).map_or_else(|| first_line().collect(), str::to_owned);
    let text = text.split(char::is_control).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
    let name = HeaderName::new_from_ascii_str("Subject");
    // lettre passes any ASCII word as it is: one that a mail program would decode, and one too long for a line.
    if !text.contains("=?") && text.split(' ').all(|word| word.len() < 70) {
        return HeaderValue::new(name, text);
    }
    let chars: Vec<_> = text.chars().collect();
    let words = chars.chunks(9).map(|chunk| format!("=?utf-8?b?{}?=", STANDARD.encode(String::from_iter(chunk))));
    HeaderValue::dangerous_new_pre_encoded(name, text, words.collect::<Vec<_>>().join("\r\n "))
}

/// A lone carriage return is not allowed in a mail, and some servers take it for the end of a line.
fn lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Email {
    /// The caller's own `data.html`, or else the channel's template.
    fn html(&self, message: &Message<'_>, id: NotificationId) -> Result<Option<String>, Invalid> {
        let own = message.data_members()?.remove("html").and_then(|html| html.get().parse::<Value>().ok());
        match (own, &self.html) {
            (Some(Value::String(html)), _) => Ok(Some(html)),
            (None | Some(Value::Null), None) => Ok(None),
            (None | Some(Value::Null), Some(html)) => {
                html.render(&Fields::new(message, id, &BTreeMap::new())?).map(Some)
            }
            (Some(_), _) => Err(Invalid::new("data", "html must be text, like \"<p>Hello</p>\"")),
        }
    }

    fn compose(&self, outgoing: &Outgoing<'_>) -> Result<lettre::Message, Invalid> {
        let (message, id) = (outgoing.message(), outgoing.notification.id);
        let to = recipient(&message)?;
        let unsendable = |error: lettre::error::Error| Invalid::new("to", error.to_string());
        let mut mail = lettre::Message::builder()
            .envelope(Envelope::new(Some(self.from.email.clone()), vec![to.email.clone()]).map_err(unsendable)?)
            .from(self.from.clone())
            .to(to)
            .date(SystemTime::UNIX_EPOCH + Duration::from_secs(outgoing.epoch_seconds().unsigned_abs()))
            // The same on every attempt, so a mailbox can drop a second copy.
            .message_id(Some(format!("<{id}@{}>", self.from.email.domain())))
            .raw_header(subject(&message))
            // Keeps out-of-office replies away (RFC 3834).
            .raw_header(HeaderValue::new(HeaderName::new_from_ascii_str("Auto-Submitted"), "auto-generated".into()));
        if let Some(reply_to) = &self.reply_to {
            mail = mail.reply_to(reply_to.clone());
        }
        if let Some(url) = outgoing.unsubscribe_url {
            // One-click unsubscribing (RFC 8058). A URL must not be folded or encoded.
            let (name, value) = (HeaderName::new_from_ascii_str("List-Unsubscribe"), format!("<{url}>"));
            mail = mail.raw_header(HeaderValue::dangerous_new_pre_encoded(name, value.clone(), value));
            let name = HeaderName::new_from_ascii_str("List-Unsubscribe-Post");
            mail = mail.raw_header(HeaderValue::new(name, "List-Unsubscribe=One-Click".into()));
        }
        let mail = match outgoing.html.map_or_else(|| self.html(&message, id), |html| Ok(Some(html.into())))? {
            Some(html) => mail.multipart(MultiPart::alternative_plain_html(lines(message.content), lines(&html))),
            None => mail.singlepart(SinglePart::plain(lines(message.content))),
        };
        mail.map_err(unsendable)
    }
}

#[async_trait]
impl Channel for Email {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        recipient(message)?;
        self.html(message, NotificationId::default()).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        self.html(&Message { to: Some("ann@example.com"), ..*message }, NotificationId::default()).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        self.pool.send(&self.compose(outgoing)?).await.map(|()| Receipt::default())
    }

    async fn check(&self) -> Result<(), SendError> {
        self.pool.check().await
    }
}
