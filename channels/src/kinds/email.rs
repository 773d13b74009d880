//! E-mail through an SMTP server.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;
use lettre::{
    address::Envelope,
    message::{
        Mailbox, MessageBuilder, MultiPart, SinglePart,
        header::{ContentTransferEncoding, ContentType, HeaderName},
    },
};
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::Value;

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    mail::{
        address::{ADDRESS, mailbox},
        headers::{cc_header, subject, text_header, verbatim_header},
        options::{Options, Sender},
    },
    net::Network,
    smtp::{Mail, Pool, Server},
    template::{Escape, Fields, Template},
};

/// Each send in flight is a connection, and servers allow a client few of those.
const CONNECTIONS: u32 = 10;
/// A server may scan a mail for a long time before it answers. It is not the ten minutes of RFC 5321, because the mails of
/// a consumer that has died keep their places for this long.
const TIMEOUT: &str = "2m";

const KEYS: &[&str] = &[
    "url",
    "username",
    "from",
    "from_domains",
    "reply_to",
    "html",
    "ehlo_name",
    "client_id",
    "tenant",
    "scope",
    "endpoint",
    "password",
    "client_secret",
    "refresh_token",
];
const PUBLIC_KEYS: &[&str] = &[
    "url",
    "username",
    "from",
    "from_domains",
    "reply_to",
    "html",
    "ehlo_name",
    "client_id",
    "tenant",
    "scope",
    "endpoint",
];

pub(super) const KIND: Kind = Kind::new("email", KEYS, build)
    .public(PUBLIC_KEYS)
    .options(&["from", "replyTo", "cc", "bcc", "headers", "calendar"])
    .concurrency(CONNECTIONS)
    .timeout(TIMEOUT);

struct Email {
    sender: Sender,
    html: Option<Template>,
    pool: Pool,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let connections = config.count("concurrency")?.map_or(CONNECTIONS, u32::from);
    Ok(Box::new(Email {
        pool: Pool::new(Server::new(config, network)?, connections as usize),
        sender: Sender::new(config)?,
        html: config.text("html")?.map(|source| config.template("html", &source, Escape::Html)).transpose()?,
    }))
}

fn recipient(message: &Message<'_>) -> Result<Mailbox, Invalid> {
    mailbox(message.required_to(ADDRESS)?).ok_or_else(|| Invalid::new("to", format!("must be {ADDRESS}")))
}

fn unsendable(error: impl ToString) -> Invalid {
    Invalid::new("to", error.to_string())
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

    /// The same on every attempt, so a mailbox can drop a second copy.
    fn message_id(&self, id: NotificationId) -> String {
        format!("{id}@{}", self.sender.from.email.domain())
    }

    fn headers(&self, outgoing: &Outgoing<'_>, to: &Mailbox, options: &Options<'_>) -> MessageBuilder {
        let name = HeaderName::new_from_ascii_str;
        let mut mail = lettre::Message::builder()
            .from(options.from.clone())
            .to(to.clone())
            .date(SystemTime::UNIX_EPOCH + Duration::from_secs(outgoing.epoch_seconds().unsigned_abs()))
            .message_id(Some(format!("<{}>", self.message_id(outgoing.notification.id))))
            .raw_header(text_header(name("Subject"), subject(&outgoing.message())))
            // Keeps out-of-office replies away (RFC 3834).
            .raw_header(verbatim_header(name("Auto-Submitted"), "auto-generated".into()));
        if let Some(reply_to) = &options.reply_to {
            mail = mail.reply_to(reply_to.clone());
        }
        if !options.cc.is_empty() {
            mail = mail.raw_header(cc_header(&options.cc));
        }
        mail = options.headers.iter().cloned().fold(mail, MessageBuilder::raw_header);
        if let Some(url) = outgoing.unsubscribe_url {
            // One-click unsubscribing (RFC 8058).
            mail = mail
                .raw_header(verbatim_header(name("List-Unsubscribe"), format!("<{url}>")))
                .raw_header(verbatim_header(name("List-Unsubscribe-Post"), "List-Unsubscribe=One-Click".into()));
        }
        mail
    }

    fn compose(&self, outgoing: &Outgoing<'_>) -> Result<Mail<'_>, Invalid> {
        let (message, usual_sender) = (outgoing.message(), &self.sender.from.email);
        let (to, options) = (recipient(&message)?, self.sender.options(&message)?);
        let html = outgoing
            .html
            .map_or_else(|| self.html(&message, outgoing.notification.id), |html| Ok(Some(html.into())))?;
        let mut alternatives = Vec::from_iter(html.map(|html| SinglePart::html(lines(&html))));
        if let Some(invitation) = &options.invitation {
            let text =
                invitation.write(outgoing, &subject(&message), &options.from.email, &to.email, usual_sender.domain());
            let kind = ContentType::parse("text/calendar; charset=utf-8; method=REQUEST").map_err(unsendable)?;
            alternatives.push(SinglePart::builder().header(kind).header(ContentTransferEncoding::Base64).body(text));
        }
        // Without an envelope, lettre would make one by reading its own headers.
        let envelope = Envelope::new(None, vec![to.email.clone()]).map_err(unsendable)?;
        let (mail, plain) =
            (self.headers(outgoing, &to, &options).envelope(envelope), SinglePart::plain(lines(message.content)));
        let mail = match alternatives.is_empty() {
            true => mail.singlepart(plain),
            false => mail.multipart(
                alternatives.into_iter().fold(MultiPart::alternative().singlepart(plain), MultiPart::singlepart),
            ),
        };
        let mut copies: Vec<_> = options.cc.into_iter().chain(options.bcc).map(|copy| copy.email).collect();
        copies.retain(|copy| *copy != to.email);
        copies.sort();
        copies.dedup();
        let text = mail.map_err(unsendable)?.formatted();
        Ok(Mail { usual_sender, from: options.from.email, to: to.email, copies, text })
    }
}

#[async_trait]
impl Channel for Email {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        recipient(message)?;
        message.options.map(|_| self.sender.options(message)).transpose()?;
        self.html(message, NotificationId::default()).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        self.accept(&Message { to: Some("ann@example.com"), ..*message }).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let queue_id = self.pool.send(&self.compose(outgoing)?, outgoing.now).await?;
        Ok(Receipt::with_id(Some(&queue_id.unwrap_or_else(|| self.message_id(outgoing.notification.id)))))
    }

    async fn check(&self) -> Result<(), SendError> {
        self.pool.check().await
    }
}
