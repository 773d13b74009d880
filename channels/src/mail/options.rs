//! Reads a mail's `options`.

use std::collections::BTreeMap;

use anyhow::Context;
use lettre::message::{Mailbox, header::HeaderValue};
use punctual_shared::domain::{Invalid, quoted};
use serde::Deserialize;
use serde_json::Value;

use super::{
    address::{ADDRESS, ascii_domain, mailbox},
    headers::extra_headers,
    invitation::Invitation,
};
use crate::{Message, config::Config};

/// For `cc` and `bcc` together. With many more that it refuses, Postfix slows a client down and then hangs up.
const MAX_COPIES: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Given {
    from: Option<String>,
    reply_to: Option<String>,
    cc: Vec<String>,
    bcc: Vec<String>,
    headers: BTreeMap<String, String>,
    calendar: Option<Value>,
}

/// What a channel's settings say about who its mail is from.
pub(crate) struct Sender {
    pub from: Mailbox,
    reply_to: Option<Mailbox>,
    /// A caller may send from any address in these.
    domains: Vec<String>,
}

/// The options of one mail, with its channel's settings in place of those that it lacks.
pub(crate) struct Options<'a> {
    pub from: Mailbox,
    pub reply_to: Option<Mailbox>,
    pub cc: Vec<Mailbox>,
    pub bcc: Vec<Mailbox>,
    pub headers: Vec<HeaderValue>,
    pub invitation: Option<Invitation<'a>>,
}

impl Sender {
    pub fn new(config: &mut Config<'_>) -> anyhow::Result<Self> {
        let read = |key, text: String| mailbox(&text).with_context(|| format!("`{key}` must be {ADDRESS}"));
        let domain = |text: String| {
            let domain = ascii_domain(&text).filter(|it| !it.contains('*') && mailbox(&format!("a@{it}")).is_some());
            domain.context("`from_domains` must be a list of whole domains, like [\"example.com\"]")
        };
        Ok(Self {
            from: read("from", config.required(Config::text, "from", "\"Reminders <reminders@example.com>\"")?)?,
            reply_to: config.text("reply_to")?.map(|text| read("reply_to", text)).transpose()?,
            domains: config.list("from_domains")?.into_iter().flatten().map(domain).collect::<Result<_, _>>()?,
        })
    }

    pub fn options<'a>(&self, message: &Message<'a>) -> Result<Options<'a>, Invalid> {
        let Given { from, reply_to, cc, bcc, headers, calendar } = message.options()?;
        if cc.len() + bcc.len() > MAX_COPIES {
            let field = if cc.len() > bcc.len() { "options.cc" } else { "options.bcc" };
            return Err(Invalid::new(field, format!("cc and bcc together have over the limit of {MAX_COPIES}")));
        }
        let read = |field: &'static str, text: &str| {
            mailbox(text.trim()).ok_or_else(|| Invalid::new(field, format!("{} is not {ADDRESS}", quoted(text))))
        };
        let from = from.map(|text| self.allowed(read("options.from", &text)?)).transpose()?;
        let reply_to = reply_to.map(|text| read("options.replyTo", &text)).transpose()?;
        Ok(Options {
            from: from.unwrap_or_else(|| self.from.clone()),
            reply_to: reply_to.or_else(|| self.reply_to.clone()),
            cc: cc.iter().map(|text| read("options.cc", text)).collect::<Result<_, _>>()?,
            bcc: bcc.iter().map(|text| read("options.bcc", text)).collect::<Result<_, _>>()?,
            headers: extra_headers(headers)?,
            invitation: calendar.map(|option| Invitation::read(option, message.event)).transpose()?.flatten(),
        })
    }

    fn allowed(&self, from: Mailbox) -> Result<Mailbox, Invalid> {
        let is_listed = self.domains.iter().any(|domain| domain.eq_ignore_ascii_case(from.email.domain()));
        if is_listed || from.email == self.from.email {
            return Ok(from);
        }
        let others = match self.domains.is_empty() {
            true => "since the channel has no `from_domains`".into(),
            false => format!("or one at {}", self.domains.join(" or ")),
        };
        Err(Invalid::new("options.from", format!("must have the address {}, {others}", self.from.email)))
    }
}
