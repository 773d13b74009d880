//! Any HTTP API, by a request written in the settings with the notification's fields filled in.

mod body;
mod condition;

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, anyhow, bail, ensure};
use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderName, HeaderValue, Method, StatusCode, header::AUTHORIZATION};
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use url::Url;

use self::{body::Body, condition::Condition};
use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::Channel,
    config::Config,
    error::LOGIN_REFUSED,
    net::{self, Client, Network},
    phone, redact,
    template::{Escape, Fields, Template, url_encoded},
};

const KEYS: &[&str] = &[
    "url",
    "method",
    "headers",
    "username",
    "password",
    "secrets",
    "json",
    "form",
    "text",
    "content_type",
    "to_format",
    "max_chars",
    "max_bytes",
    "success",
    "sender_refused",
];
/// The body is not among them, since some providers take their token in it.
const PUBLIC_KEYS: &[&str] =
    &["url", "method", "username", "content_type", "to_format", "max_chars", "max_bytes", "success", "sender_refused"];
pub(super) const KIND: Kind = Kind::new("http", KEYS, build).public(PUBLIC_KEYS);

const FRAMING: [&str; 3] = ["content-length", "transfer-encoding", "expect"];
/// A header's value from this length on may be a key.
const MIN_KEY: usize = 8;

struct Http {
    method: Method,
    /// The URL up to its first placeholder.
    base: Url,
    url: Template,
    headers: Vec<(HeaderName, Template)>,
    login: Option<HeaderValue>,
    body: Body,
    secrets: BTreeMap<String, String>,
    /// `None` if no template uses `to`.
    address: Option<Address>,
    success: Option<Condition>,
    sender_refused: Option<Condition>,
    client: Client,
}

struct Address {
    example: &'static str,
    is_valid: fn(&str) -> bool,
}

const ANY: Address = Address { example: "the recipient's address", is_valid: |to| !to.is_empty() };
const PHONE: Address = Address { example: phone::E164, is_valid: phone::is_e164 };
const NAME: Address = Address {
    example: "a name of up to 64 letters, digits, - and _",
    is_valid: |to| (1..=64).contains(&to.len()) && to.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)),
};

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let source = config.required(Config::text, "url", "\"https://example.com/send\"")?;
    let base = fixed_start(&source)?;
    config.hide(redact::secrets_in(&base));
    config.hide(Url::parse(&source).iter().flat_map(redact::secrets_in));
    let url = config.template("url", &source, Escape::Url)?;

    let mut headers = Vec::new();
    for (name, source) in config.texts("headers")? {
        let key = format!("headers.{name}");
        config.hide(source.split(' ').filter(|word| word.len() >= MIN_KEY).map(str::to_owned));
        let name: HeaderName = name.parse().with_context(|| format!("`{key}`"))?;
        ensure!(name != "content-type", "`{key}`: set `content_type` instead, which also decides the escaping");
        ensure!(!FRAMING.contains(&name.as_str()), "`{key}`: punctual decides how a body is sent; leave it out");
        headers.push((name, config.template(&key, &source, Escape::None)?));
    }
    let secrets: BTreeMap<_, _> = config.texts("secrets")?.into_iter().collect();
    let form_encoded = |secret: &str| url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    config.hide(secrets.values().flat_map(|secret| [secret.clone(), url_encoded(secret), form_encoded(secret)]));

    let body = Body::new(config)?;
    let templates = || [&url].into_iter().chain(body.templates()).chain(headers.iter().map(|(_, template)| template));
    templates().try_for_each(|template| template.check_secrets(&secrets))?;
    let reads_to = templates().any(Template::reads_to);
    let address = match config.text("to_format")?.as_deref() {
        None => reads_to.then_some(ANY),
        Some("phone") => Some(PHONE),
        Some("name") => Some(NAME),
        Some(_) => bail!("`to_format` must be \"phone\" or \"name\""),
    };
    let method = match config.text("method")?.unwrap_or("POST".into()).to_uppercase().as_str() {
        method @ ("POST" | "PUT" | "PATCH" | "GET" | "DELETE") => method.parse()?,
        _ => bail!("`method` must be POST, PUT, PATCH, GET or DELETE"),
    };
    let login = login(config)?;
    let (success, sender_refused) = (Condition::read(config, "success")?, Condition::read(config, "sender_refused")?);
    Ok(Box::new(Http {
        method,
        base,
        url,
        headers,
        login,
        body,
        secrets,
        address,
        success,
        sender_refused,
        client: network.trusted(),
    }))
}

/// The request carries the operator's credentials and passes no guard, so a caller must have no say in its host.
fn fixed_start(url: &str) -> anyhow::Result<Url> {
    let (start, is_whole) = url.split_once('{').map_or((url, true), |(start, _)| (start, false));
    let after_scheme = start.split_once("://").map_or("", |(_, rest)| rest.trim_start_matches(['/', '\\']));
    ensure!(is_whole || after_scheme.contains(['/', '?']), "`url` may have placeholders only after its host and a /");
    net::http_url(start).map_err(|reason| anyhow!("`url` {reason}"))
}

fn login(config: &mut Config<'_>) -> anyhow::Result<Option<HeaderValue>> {
    let login = match (config.text("username")?, config.secret("password")?) {
        (None, None) => return Ok(None),
        (name, password) => STANDARD.encode(format!("{}:{}", name.unwrap_or_default(), password.unwrap_or_default())),
    };
    config.hide([login.clone()]);
    Ok(Some(format!("Basic {login}").parse()?))
}

impl Http {
    /// Whether the credentials may be the notification's, as with a token in `to`. A refusal of those concerns no other.
    fn may_use_callers_login(&self) -> bool {
        if let Some((_, authorization)) = self.headers.iter().find(|(name, _)| name == AUTHORIZATION) {
            return authorization.reads_to_or_data();
        }
        let mut templates = self.headers.iter().map(|(_, template)| template).chain([&self.url]);
        self.login.is_none() && self.secrets.is_empty() && templates.any(Template::reads_to_or_data)
    }

    fn request(&self, message: &Message<'_>, id: NotificationId) -> Result<net::Request, Invalid> {
        match &self.address {
            None => message.refuse_to()?,
            Some(Address { example, is_valid }) if !is_valid(message.required_to(example)?) => {
                return Err(Invalid::new("to", format!("must be {example}")));
            }
            Some(_) => {}
        }
        let fields = Fields::new(message, id, &self.secrets)?;
        let url = net::http_url(&self.url.render(&fields)?)
            .map_err(|reason| Invalid::new("content", format!("makes a URL that {reason}")))?;
        let unsendable = |error: SendError| Invalid::new("content", error.failure.message);
        let mut request =
            net::post(&url, self.body.content_type.clone(), self.body.render(&fields)?).map_err(unsendable)?;
        *request.method_mut() = self.method.clone();
        request.headers_mut().extend(self.login.clone().map(|login| (AUTHORIZATION, login)));
        for (name, template) in &self.headers {
            let line = template.render(&fields)?.replace(char::is_control, " ");
            request.headers_mut().insert(name, net::header(line.trim()).map_err(unsendable)?);
        }
        Ok(request)
    }
}

#[async_trait]
impl Channel for Http {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        self.request(message, NotificationId::default()).map(|_| None)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let request = self.request(&outgoing.message(), outgoing.notification.id)?;
        let reads_body = self.success.is_some() || self.sender_refused.is_some();
        let reply = if reads_body { self.client.ask(request).await? } else { self.client.tell(request).await? };
        if self.sender_refused.as_ref().is_some_and(|condition| condition.holds_for(&reply)) {
            return Err(reply.error().named("sender_refused").advising(Advice::SenderRefused));
        }
        if self.success.as_ref().map_or(Ok(reply.status.is_success()), |success| success.finds_success_in(&reply))? {
            return Ok(Receipt::default());
        }
        // Discord puts the exact pause in the body.
        let pause = reply.json()["retry_after"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let error = reply.error().after(reply.retry_after.max(pause));
        Err(match reply.status {
            StatusCode::UNAUTHORIZED | StatusCode::PAYMENT_REQUIRED if self.may_use_callers_login() => {
                error.advising(Advice::Retry)
            }
            StatusCode::UNAUTHORIZED => error.named(LOGIN_REFUSED).advising(Advice::SenderRefused),
            StatusCode::PAYMENT_REQUIRED => error.advising(Advice::SenderRefused),
            // The refusal may be for this message or for the moment, and nothing says which.
            status
                if status.is_success()
                    && let Some(success) = &self.success =>
            {
                let message = format!("`{}` is not true of {}", success.source, error.failure.message);
                SendError::refused(Advice::Retry, "not_success", message).after(error.retry_after)
            }
            _ => error,
        })
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.base).await
    }
}
