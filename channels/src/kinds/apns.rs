//! The Apple Push Notification service, over HTTP/2 with a signing key.

use std::time::Duration;

use anyhow::Context;
use async_trait::async_trait;
use http::{HeaderValue, header::AUTHORIZATION};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use punctual_shared::domain::{DestinationId, Invalid, NotificationId};
use serde_json::{Map, json};
use url::Url;

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    config::Config,
    credential::{Credential, jwt, token_in},
    error::{BAD_TOKEN, DEAD_TOKEN, LOGIN_REFUSED},
    net::{self, Client, Network},
    numbers::raw_json,
    push::{PushOptions, message_as_data},
};

pub(super) const KIND: Kind = Kind::new("apns", &["key", "key_id", "team_id", "topic", "sandbox", "endpoint"], build)
    .public(&["key_id", "team_id", "topic", "sandbox", "endpoint"])
    .options(&["sound", "badge", "subtitle", "dataOnly"]);

const LARGEST_BODY: usize = 4096;
/// Apple refuses a token that is renewed within 20 minutes, or used for over 60.
const TOKEN_LIFE: Duration = Duration::from_mins(40);
const ADDRESS: &str = "a device token in hexadecimal, usually 64 digits";

struct Apns {
    /// Ends in a slash, and the device token follows.
    devices: Url,
    topic: HeaderValue,
    team: String,
    jwt_header: Header,
    key: EncodingKey,
    token: Credential,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let pem = config.required(Config::text, "key", "{ file = \"AuthKey_ABC123DEFG.p8\" }")?;
    let kid = Some(config.required(Config::text, "key_id", "\"ABC123DEFG\"")?);
    let jwt_header = Header { kid, typ: None, ..Header::new(Algorithm::ES256) };
    let key = EncodingKey::from_ec_pem(pem.as_bytes()).ok().filter(|key| jwt(&jwt_header, &json!({}), key).is_ok());
    let topic = config.required(Config::text, "topic", "\"com.example.app\", the app's bundle id")?;
    let apple =
        if config.flag("sandbox")? { "https://api.sandbox.push.apple.com" } else { "https://api.push.apple.com" };
    Ok(Box::new(Apns {
        devices: config.endpoint(apple, "3/device/")?,
        topic: topic.parse().context("`topic` is not a bundle id")?,
        team: config.required(Config::text, "team_id", "\"DEF123GHIJ\"")?,
        jwt_header,
        key: key.context("`key` is not the text of a .p8 key; to name its file, write { file = \"path\" }")?,
        token: Credential::default(),
        client: network.trusted_http2(),
    }))
}

fn device<'a>(message: &Message<'a>) -> Result<&'a str, Invalid> {
    let to = message.required_to(ADDRESS)?;
    // Apple does not promise a length.
    let is_token = (32..=512).contains(&to.len()) && to.len() % 2 == 0 && to.bytes().all(|b| b.is_ascii_hexdigit());
    if is_token { Ok(to) } else { Err(Invalid::new("to", format!("must be {ADDRESS}"))) }
}

/// `data` becomes the app's own keys, and `data.aps` adds to Apple's.
fn payload(message: &Message<'_>, options: &PushOptions, id: NotificationId) -> Result<String, Invalid> {
    let mut payload = message.data_members()?;
    let aps = payload.get("aps").map_or(Ok(Map::new()), |aps| serde_json::from_str(aps.get()));
    let aps = aps.map_err(|_| Invalid::new("data", "aps must be an object, like {\"category\": \"INVITE\"}"))?;
    let aps = options.aps(message, aps)?;
    if options.data_only {
        for (key, text) in message_as_data(message, id) {
            payload.entry(key).or_insert_with(|| raw_json(&text));
        }
    }
    payload.insert("aps".into(), raw_json(&aps));
    let payload = raw_json(&payload).to_string();
    within(payload.len(), LARGEST_BODY, "bytes")?;
    Ok(payload)
}

#[async_trait]
impl Channel for Apns {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        device(message).and_then(|_| self.accept_unaddressed(message)).map(|()| None)
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        payload(message, &PushOptions::of(message)?, NotificationId::default()).map(drop)
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let (message, id) = (outgoing.message(), outgoing.notification.id);
        let options = PushOptions::of(&message)?;
        let sign = async {
            let claims = json!({ "iss": self.team, "iat": outgoing.epoch_seconds() });
            Ok((net::header(&format!("bearer {}", jwt(&self.jwt_header, &claims, &self.key)?))?, TOKEN_LIFE))
        };
        let authorization = self.token.get(outgoing.now, sign).await?;

        let mut url = self.devices.clone();
        url.set_path(&format!("{}{}", self.devices.path(), device(&message)?));
        let mut request = net::post(&url, net::JSON, payload(&message, &options, id)?)?;
        let id = net::header(&id.to_string())?;
        // Apple takes a push that shows nothing only at the lower priority.
        let (push_type, priority) = if options.data_only { ("background", 5) } else { ("alert", 10) };
        let expiration = outgoing.epoch_seconds().saturating_add_unsigned(outgoing.seconds_to_live());
        let headers = request.headers_mut();
        headers.insert(AUTHORIZATION, authorization.clone());
        headers.insert("apns-topic", self.topic.clone());
        headers.insert("apns-push-type", HeaderValue::from_static(push_type));
        headers.insert("apns-priority", priority.into());
        headers.insert("apns-expiration", expiration.into());
        headers.insert("apns-id", id.clone());
        headers.insert("apns-collapse-id", id);

        let reply = self.client.tell(request).await?;
        if reply.status.is_success() {
            return Ok(Receipt::with_id(reply.header("apns-id")));
        }
        let body = reply.json();
        let reason = body["reason"].as_str();
        let error = reply.error_saying(reason).hiding(&[token_in(&authorization)]);
        Err(match reason.unwrap_or_default() {
            "Unregistered" | "ExpiredToken" => error.named(DEAD_TOKEN),
            "BadDeviceToken" | "DeviceTokenNotForTopic" => error.named(BAD_TOKEN),
            "InvalidProviderToken"
            | "MissingProviderToken"
            | "UnrelatedKeyIdInToken"
            | "BadEnvironmentKeyIdInToken"
            | "BadEnvironmentKeyInToken" => error.named(LOGIN_REFUSED).advising(Advice::SenderRefused),
            "ExpiredProviderToken" => {
                self.token.forget(&authorization).await;
                error.named(LOGIN_REFUSED).advising(Advice::SenderRefused)
            }
            // The topic comes from the settings alone.
            "BadTopic" | "MissingTopic" | "TopicDisallowed" => error.advising(Advice::SenderRefused),
            // The first is a 429 about one device, which must not slow the others.
            "TooManyRequests" | "IdleTimeout" => error.advising(Advice::Retry),
            _ => error,
        })
    }

    async fn check(&self) -> Result<(), SendError> {
        self.client.reach(&self.devices).await
    }
}
