//! An SMS through Twilio's Messages resource.

use std::time::Duration;

use anyhow::{bail, ensure};
use async_trait::async_trait;
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use punctual_shared::domain::{DestinationId, Invalid};
use url::{Url, form_urlencoded};

use super::Kind;
use crate::{
    Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    chat,
    config::Config,
    net::{self, Client, Network, Reply},
    phone,
    sms::Fault,
};

const KEYS: &[&str] =
    &["account_sid", "auth_token", "api_key", "api_secret", "from", "messaging_service_sid", "endpoint"];
const PUBLIC_KEYS: &[&str] = &["account_sid", "api_key", "from", "messaging_service_sid", "endpoint"];
pub(super) const KIND: Kind = Kind::new("twilio", KEYS, build).public(PUBLIC_KEYS);

const MAX_BODY: usize = 1600;
/// In seconds. It is also how long Twilio queues a message that has no `ValidityPeriod`.
const MAX_VALIDITY: u64 = 36_000;

struct Twilio {
    url: Url,
    login: HeaderValue,
    from: Option<String>,
    messaging_service: Option<String>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let account = config.required(|config, key| sid(config, key, "AC"), "account_sid", "\"AC…\"")?;
    let login = match (config.secret("auth_token")?, sid(config, "api_key", "SK")?, config.secret("api_secret")?) {
        (Some(token), None, None) => STANDARD.encode(format!("{account}:{token}")),
        (None, Some(key), Some(secret)) => STANDARD.encode(format!("{key}:{secret}")),
        _ => bail!("write either `auth_token`, or `api_key` and `api_secret`"),
    };
    config.hide([login.clone()]);
    let (from, messaging_service) = (config.text("from")?, sid(config, "messaging_service_sid", "MG")?);
    ensure!(
        from.is_some() || messaging_service.is_some(),
        "`from` is missing; write from = \"+14155550100\", or give a `messaging_service_sid`"
    );
    // A short code has at most eight digits.
    let lacks_plus = |from: &String| from.len() > 8 && from.bytes().all(|byte| byte.is_ascii_digit());
    ensure!(!from.as_ref().is_some_and(lacks_plus), "`from` must be {}, a short code or a sender's name", phone::E164);
    let url = config.endpoint("https://api.twilio.com", &format!("2010-04-01/Accounts/{account}/Messages.json"))?;
    let login = format!("Basic {login}").parse()?;
    Ok(Box::new(Twilio { url, login, from, messaging_service, client: network.trusted() }))
}

/// Reads one of Twilio's ids, whose first two letters tell what it names.
fn sid(config: &mut Config<'_>, key: &str, prefix: &str) -> anyhow::Result<Option<String>> {
    let is_sid = |sid: &str| {
        sid.strip_prefix(prefix).is_some_and(|it| it.len() == 32 && it.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    let sid = config.text(key)?;
    ensure!(sid.as_deref().is_none_or(is_sid), "`{key}` must be {prefix} and 32 hexadecimal digits");
    Ok(sid)
}

fn recipient<'a>(message: &Message<'a>) -> Result<&'a str, Invalid> {
    let to = message.required_to(phone::E164)?;
    if phone::is_e164(to) { Ok(to) } else { Err(Invalid::new("to", format!("must be {}", phone::E164))) }
}

fn body(message: &Message<'_>) -> Result<String, Invalid> {
    let text = chat::text(message);
    within(text.chars().count(), MAX_BODY, "characters").map(|()| text)
}

impl Twilio {
    fn request(&self, message: &Message<'_>, validity: Option<u64>) -> Result<net::Request, SendError> {
        let fields = [
            ("To", Some(recipient(message)?.to_owned())),
            ("From", self.from.clone()),
            ("MessagingServiceSid", self.messaging_service.clone()),
            ("Body", Some(body(message)?)),
            ("ValidityPeriod", validity.map(|seconds| seconds.to_string())),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let mut request = net::post(&self.url, net::FORM, form)?;
        request.headers_mut().insert(AUTHORIZATION, self.login.clone());
        Ok(request)
    }
}

fn verdict(reply: &Reply, validity: Option<u64>) -> Result<Receipt, SendError> {
    let body = reply.json();
    let (code, words) = match (reply.status.is_success(), body["status"].as_str(), body["sid"].as_str()) {
        (true, Some("failed" | "undelivered" | "canceled"), _) => (&body["error_code"], &body["error_message"]),
        (true, _, Some(sid)) => return Ok(Receipt::with_id(Some(sid))),
        (true, ..) => return Err(reply.unreadable()),
        (false, ..) => (&body["code"], &body["message"]),
    };
    let code = match code.as_u64() {
        Some(code) => code,
        None if reply.status.is_success() => {
            return Err(Fault::Message.error(reply, "twilio", "failed", words.as_str()));
        }
        None if reply.status == StatusCode::UNAUTHORIZED => 20_003,
        None => return Err(reply.error()),
    };
    let fault = match code {
        20_003 => Fault::Login,
        // The account is missing, suspended or over its daily limit.
        10_001 | 20_005 | 20_404 | 30_002 | 63_038 => Fault::Account,
        // The sender's number or service cannot send to anyone.
        21_660 | 21_661 | 21_701 | 21_704 => Fault::Account,
        // These blame the sender too, but are also the answer for one country that it does not serve.
        21_212 | 21_606 | 21_659 | 21_703 => Fault::Passing,
        // The number is invalid, has opted out, or is no mobile.
        21_211 | 21_610 | 21_614 | 21_635 => Fault::DeadNumber,
        // The queue is longer than this message's validity, which says nothing of the messages that have more time.
        21_611 | 30_001 if validity.is_some_and(|it| it < MAX_VALIDITY) => Fault::Wait(Duration::from_secs(10)),
        20_429 | 21_611 | 30_001 => Fault::TooFast,
        _ if reply.status == StatusCode::UNAUTHORIZED => Fault::Login,
        _ => Fault::Unlisted,
    };
    Err(fault.error(reply, "twilio", &code.to_string(), words.as_str()))
}

#[async_trait]
impl Channel for Twilio {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        recipient(message)?;
        body(message).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        body(message).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let validity = outgoing.notification.expire_time.map(|_| outgoing.seconds_to_live().clamp(1, MAX_VALIDITY));
        verdict(&self.client.ask(self.request(&outgoing.message(), validity)?).await?, validity)
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.url).await
    }
}
