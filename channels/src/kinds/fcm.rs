//! Firebase Cloud Messaging, by its HTTP v1 API.

use std::time::Duration;

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use http::{HeaderValue, StatusCode, header::AUTHORIZATION};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use punctual_shared::domain::{DestinationId, Invalid, Moment, Outcome};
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
};

pub(super) const KIND: Kind = Kind::new("fcm", &["credentials", "project", "endpoint"], build)
    .public(&["project", "endpoint"])
    .rate(600_000, Duration::from_mins(1));

const SCOPE: &str = "https://www.googleapis.com/auth/firebase.messaging";
const ADDRESS: &str = "a device's registration token, or a topic like \"/topics/news\"";
const LARGEST_FOR_DEVICE: usize = 4096;
const LARGEST_FOR_TOPIC: usize = 2048;
/// What the id, as tag and collapse key, and FCM's own key names take of those limits.
const OVERHEAD: usize = 128;
/// The quota is counted by the minute.
const QUOTA_PAUSE: Duration = Duration::from_mins(1);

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

/// The part of FCM's message that does not depend on the attempt.
fn addressed(message: &Message<'_>) -> Result<Value, Invalid> {
    let to = message.required_to(ADDRESS)?;
    let (target, name, marks, limit) = match to.strip_prefix("/topics/") {
        Some(topic) => ("topic", topic, "-_.~%", LARGEST_FOR_TOPIC),
        None => ("token", to, "-_:.", LARGEST_FOR_DEVICE),
    };
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c)) {
        return Err(Invalid::new("to", format!("must be {ADDRESS}")));
    }
    let mut size = OVERHEAD + message.title.map_or(0, str::len) + message.content.len();
    let mut data = Map::new();
    for (key, value) in message.data_members()? {
        if ["from", "message_type"].contains(&key.as_str()) || key.starts_with("google") || key.starts_with("gcm") {
            let reason = "FCM reserves the keys from and message_type, and those that start with google or gcm";
            return Err(Invalid::new("data", reason));
        }
        // FCM takes only text here.
        let text = serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
        size += key.len() + text.len();
        data.insert(key, text.into());
    }
    within(size, limit, "bytes")?;
    let mut addressed = json!({ target: name, "notification": { "body": message.content }, "data": data });
    if let Some(title) = message.title {
        addressed["notification"]["title"] = title.into();
    }
    Ok(addressed)
}

fn payload(outgoing: &Outgoing<'_>) -> Result<Value, Invalid> {
    let (id, ttl) = (outgoing.notification.id, outgoing.seconds_to_live());
    let mut message = addressed(&outgoing.message())?;
    // On each platform a second copy replaces the first.
    message["android"] =
        json!({ "collapse_key": id, "priority": "HIGH", "ttl": format!("{ttl}s"), "notification": { "tag": id } });
    let expiration = outgoing.epoch_seconds().saturating_add_unsigned(ttl).to_string();
    message["apns"] = json!({ "headers": { "apns-collapse-id": id, "apns-expiration": expiration } });
    message["webpush"] = json!({ "headers": { "TTL": ttl.to_string() }, "notification": { "tag": id } });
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
                error if error.advice == Advice::Permanent => error.named(LOGIN_REFUSED),
                error if error.advice == Advice::Retry => error.advising(Advice::Unreachable),
                error => error,
            }),
        }
    }

    async fn post(&self, payload: &Value, now: Moment) -> Result<(), SendError> {
        let authorization = self.authorization(now).await?;
        let mut request = net::post(&self.url, net::JSON, payload.to_string())?;
        request.headers_mut().insert(AUTHORIZATION, authorization.clone());
        let Some(reply) = self.client.deliver(request).await? else { return Ok(()) };
        let error = refusal(&reply).hiding(&[token_in(&authorization)]);
        if error.failure.code != LOGIN_REFUSED {
            return Err(error);
        }
        // The token was revoked before its time, and the next attempt will fetch another.
        self.access_token.forget(&authorization).await;
        Err(error.advising(Advice::Retry))
    }
}

fn refusal(reply: &Reply) -> SendError {
    let body = reply.json();
    let words = body["error"]["message"].as_str();
    let error = reply.error_saying(words);
    let details = body["error"]["details"].as_array().map_or(&[][..], Vec::as_slice);
    let blames_token = details.iter().any(|detail| detail["fieldViolations"][0]["field"] == "message.token")
        || words.is_some_and(|words| words.contains("registration token"));
    // The status alone does not tell: a 404 may be a wrong project, and a 400 a wrong payload.
    match details.iter().find_map(|detail| detail["errorCode"].as_str()) {
        Some("UNREGISTERED") => error.named(DEAD_TOKEN),
        Some("SENDER_ID_MISMATCH") => error.named(BAD_TOKEN),
        Some("INVALID_ARGUMENT") if blames_token => error.named(BAD_TOKEN),
        None if reply.status == StatusCode::UNAUTHORIZED => error.named(LOGIN_REFUSED),
        _ if error.advice == Advice::Throttled => error.after(reply.retry_after.or(Some(QUOTA_PAUSE))),
        _ => error,
    }
}

#[async_trait]
impl Channel for Fcm {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        addressed(message).map(|_| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        addressed(&Message { to: Some("token"), ..*message }).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        self.post(&payload(outgoing)?, outgoing.now).await.map(|()| Receipt::default())
    }

    async fn check(&self) -> Result<(), SendError> {
        self.authorization(Moment::system_now()).await?;
        self.client.reach(&self.url).await
    }
}
