//! Firebase Cloud Messaging, by its HTTP v1 API.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use punctual_shared::domain::{DestinationId, Invalid, Moment, NotificationId, Outcome};
use serde_json::{Map, Value, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    config::Config,
    credential::{Credential, jwt, token_in},
    error::{BAD_TOKEN, DEAD_TOKEN, LOGIN_REFUSED},
    net::{self, Client, Network, Reply},
    push::{PushOptions, message_as_data},
};

pub(super) const KIND: Kind = Kind::new("fcm", &["credentials", "project", "endpoint"], build)
    .public(&["project", "endpoint"])
    .options(&["sound", "badge", "image", "link", "subtitle", "channelId", "dataOnly"])
    .rate(600_000, Duration::from_mins(1));

const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";
const ADDRESS: &str = "a device's registration token, \"/installations/ID\", or a topic like \"/topics/news\"";
const LARGEST_FOR_DEVICE: usize = 4096;
const LARGEST_FOR_TOPIC: usize = 2048;
/// What the id, as a tag, and FCM's own key names take of those limits.
const OVERHEAD: usize = 128;
/// FCM's quotas are counted by the minute.
const QUOTA_PAUSE: Duration = Duration::from_mins(1);
/// An access token that was turned down may only have been revoked, so another is tried soon.
const LOGIN_PAUSE: Duration = Duration::from_secs(5);

struct Fcm {
    url: Url,
    token_url: Url,
    account: String,
    jwt_header: Header,
    key: EncodingKey,
    access_token: Credential,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let text = config.required(Config::text, "credentials", "{ file = \"service-account.json\" }")?;
    let account: Value = serde_json::from_str(&text)
        .context("`credentials` is not a service account's JSON; to name its file, write { file = \"path\" }")?;
    let field = |name| account[name].as_str().with_context(|| format!("`credentials` has no \"{name}\""));
    let project = config.text("project")?.map_or_else(|| field("project_id").map(str::to_owned), Ok)?;
    let jwt_header = Header { kid: field("private_key_id").ok().map(str::to_owned), ..Header::new(Algorithm::RS256) };
    let key = EncodingKey::from_rsa_pem(field("private_key")?.as_bytes()).ok();
    let key = key.filter(|key| jwt(&jwt_header, &json!({}), key).is_ok());
    let token_url = net::http_url(field("token_uri").unwrap_or("https://oauth2.googleapis.com/token"));
    Ok(Box::new(Fcm {
        url: config.endpoint("https://fcm.googleapis.com", &format!("v1/projects/{project}/messages:send"))?,
        token_url: token_url.map_err(|reason| anyhow!("`credentials`: \"token_uri\" {reason}"))?,
        account: field("client_email")?.to_owned(),
        jwt_header,
        key: key.context("`credentials`: \"private_key\" is not an RSA key in PEM form")?,
        access_token: Credential::default(),
        client: network.trusted(),
    }))
}

/// The field of FCM's message that names the recipient, and its value.
fn target<'a>(message: &Message<'a>) -> Result<(&'static str, &'a str), Invalid> {
    let to = message.required_to(ADDRESS)?;
    let (field, name, marks) = match (to.strip_prefix("/topics/"), to.strip_prefix("/installations/")) {
        (Some(topic), _) => ("topic", topic, "-_.~%"),
        (_, Some(installation)) => ("fid", installation, "-_"),
        _ => ("token", to, "-_:."),
    };
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)) {
        return Err(Invalid::new("to", format!("must be {ADDRESS}")));
    }
    Ok((field, name))
}

/// FCM takes only text in `data`, so any other value goes as its JSON.
fn data(message: &Message<'_>) -> Result<BTreeMap<String, String>, Invalid> {
    let mut data = BTreeMap::new();
    for (key, value) in message.data_members()? {
        if ["from", "message_type"].contains(&key.as_str()) || key.starts_with("google") || key.starts_with("gcm") {
            let reason = "FCM reserves the keys from and message_type, and those that start with google or gcm";
            return Err(Invalid::new("data", reason));
        }
        data.insert(key, serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned()));
    }
    Ok(data)
}

/// The part of FCM's message that does not depend on the attempt.
fn addressed(message: &Message<'_>, id: NotificationId) -> Result<Value, Invalid> {
    let ((field, name), options, mut data) = (target(message)?, PushOptions::of(message)?, data(message)?);
    let mut addressed = json!({ field: name, "apns": { "payload": { "aps": options.aps(message, Map::new())? } } });
    let mut size = OVERHEAD + options.size();
    if options.data_only {
        data = message_as_data(message, id).chain(data).collect();
        addressed["apns"]["headers"] = json!({ "apns-push-type": "background", "apns-priority": "5" });
    } else {
        size += message.title.map_or(0, str::len) + message.content.len();
        add_notification(&mut addressed, message, &options, id);
    }
    size += data.iter().map(|(key, text)| key.len() + text.len()).sum::<usize>();
    within(size, if field == "topic" { LARGEST_FOR_TOPIC } else { LARGEST_FOR_DEVICE }, "bytes")?;
    addressed["data"] = json!(data);
    Ok(addressed)
}

/// Adds what each platform shows. By the id, a second copy replaces the first.
///
/// Android gets no collapse key. FCM ignores it for a notification, and would keep only four `dataOnly` messages that
/// had one for a phone that is offline.
fn add_notification(addressed: &mut Value, message: &Message<'_>, options: &PushOptions, id: NotificationId) {
    addressed["notification"] =
        without_nulls(json!({ "title": message.title, "body": message.content, "image": options.image }));
    addressed["android"]["notification"] = without_nulls(json!({
        "tag": id, "sound": options.sound(), "channel_id": options.channel_id, "notification_count": options.badge,
    }));
    addressed["apns"]["headers"] = json!({ "apns-collapse-id": id });
    addressed["webpush"]["notification"] = json!({ "tag": id });
    if options.image.is_some() {
        // This lets the app's extension fetch the image.
        addressed["apns"]["payload"]["aps"]["mutable-content"] = 1.into();
    }
    if let Some(link) = &options.link {
        addressed["webpush"]["fcm_options"] = json!({ "link": link });
    }
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, member| !member.is_null()));
    object
}

fn payload(outgoing: &Outgoing<'_>) -> Result<Value, Invalid> {
    let ttl = outgoing.seconds_to_live();
    let mut message = addressed(&outgoing.message(), outgoing.notification.id)?;
    message["android"]["priority"] = "HIGH".into();
    message["android"]["ttl"] = format!("{ttl}s").into();
    message["apns"]["headers"]["apns-expiration"] =
        outgoing.epoch_seconds().saturating_add_unsigned(ttl).to_string().into();
    message["webpush"]["headers"] = json!({ "TTL": ttl.max(1).to_string() });
    Ok(json!({ "message": message }))
}

impl Fcm {
    async fn authorization(&self, now: Moment) -> Result<HeaderValue, SendError> {
        self.access_token.get(now, self.log_in(now)).await.map_err(|mut error| {
            // Whatever became of the login, the notification has not left.
            error.failure.outcome = Outcome::Refused;
            error
        })
    }

    async fn log_in(&self, now: Moment) -> Result<(HeaderValue, Duration), SendError> {
        let issued = now.0 / 1000;
        let audience = self.token_url.as_str();
        let claims =
            json!({ "iss": self.account, "scope": SCOPE, "aud": audience, "iat": issued, "exp": issued + 3600 });
        let assertion = jwt(&self.jwt_header, &claims, &self.key)?;
        let form = format!("grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion={assertion}");
        let reply = self.client.ask(net::post(&self.token_url, net::FORM, form)?).await?;
        let body = reply.json();
        match body["access_token"].as_str() {
            Some(token) => {
                let life = Duration::from_secs(body["expires_in"].as_u64().unwrap_or(3600));
                Ok((net::header(&format!("Bearer {token}"))?, life.mul_f32(0.9)))
            }
            // The body is not quoted: it may be most of a token.
            None if reply.status.is_success() => {
                Err(SendError::refused(Advice::Unreachable, "bad_answer", "the login gave no access token"))
            }
            None => Err(match reply.error().hiding(&[assertion]) {
                error if error.advice == Advice::Permanent => {
                    error.named(LOGIN_REFUSED).advising(Advice::SenderRefused)
                }
                error if error.advice == Advice::Retry => error.advising(Advice::Unreachable),
                error => error,
            }),
        }
    }

    async fn post(&self, payload: &Value, now: Moment) -> Result<Receipt, SendError> {
        let authorization = self.authorization(now).await?;
        let mut request = net::post(&self.url, net::JSON, payload.to_string())?;
        request.headers_mut().insert(AUTHORIZATION, authorization.clone());
        let reply = self.client.tell(request).await?;
        if reply.status.is_success() {
            return Ok(Receipt::with_id(reply.json()["name"].as_str()));
        }
        let error = refusal(&reply).hiding(&[token_in(&authorization)]);
        if reply.status == StatusCode::UNAUTHORIZED && error.failure.code == LOGIN_REFUSED {
            self.access_token.forget(&authorization).await;
        }
        Err(error)
    }
}

fn refusal(reply: &Reply) -> SendError {
    let body = reply.json();
    let words = body["error"]["message"].as_str();
    let error = reply.error_saying(words);
    let words = words.unwrap_or_default().to_lowercase();
    let details = body["error"]["details"].as_array().map_or(&[][..], Vec::as_slice);
    let is_address = |field: &Value| field == "message.token" || field == "message.fid";
    let blames_token = words.contains("registration token")
        || details.iter().any(|detail| is_address(&detail["fieldViolations"][0]["field"]));
    // Google gives a `reason` when the API is off or the account lacks a role.
    let blames_account = words.contains("cloudmessaging") || details.iter().any(|detail| detail["reason"].is_string());
    // The status alone does not tell: a 404 may be a wrong project, and a 400 a wrong payload.
    match (details.iter().find_map(|detail| detail["errorCode"].as_str()), reply.status) {
        (Some("UNREGISTERED"), _) => error.named(DEAD_TOKEN),
        (Some("SENDER_ID_MISMATCH"), _) => error.named(BAD_TOKEN),
        (Some("INVALID_ARGUMENT"), _) if blames_token => error.named(BAD_TOKEN),
        // The project's key for Apple or for browsers is wrong. It can be mended, and other platforms work meanwhile.
        (Some("THIRD_PARTY_AUTH_ERROR"), _) => error.advising(Advice::Retry),
        (None, StatusCode::UNAUTHORIZED) => {
            error.named(LOGIN_REFUSED).advising(Advice::SenderRefused).after(Some(LOGIN_PAUSE))
        }
        (None, StatusCode::FORBIDDEN) if blames_account => error.named(LOGIN_REFUSED).advising(Advice::SenderRefused),
        (code, StatusCode::TOO_MANY_REQUESTS) => {
            // The quotas of a device, a topic and the project have one code. Only the last is a metric that is named.
            let advice = match code {
                _ if words.contains("quota metric") => Advice::SenderRefused,
                Some(_) => Advice::Retry,
                None => Advice::Throttled,
            };
            error.advising(advice).after(reply.retry_after.or(Some(QUOTA_PAUSE)))
        }
        _ => error,
    }
}

#[async_trait]
impl Channel for Fcm {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        addressed(message, NotificationId::default()).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        self.accept(&Message { to: Some("token"), ..*message }).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        self.post(&payload(outgoing)?, outgoing.now).await
    }

    async fn check(&self) -> Result<(), SendError> {
        self.authorization(Moment::system_now()).await?;
        self.client.reach(&self.url).await
    }
}
