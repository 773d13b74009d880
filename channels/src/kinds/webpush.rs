//! Web Push to a browser's subscription: RFC 8030, encrypted by RFC 8291 and signed by RFC 8292 (VAPID).

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use anyhow::{Context, ensure};
use async_trait::async_trait;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use http::{
    HeaderValue,
    header::{AUTHORIZATION, CONTENT_ENCODING},
};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use parking_lot::Mutex;
use punctual_shared::domain::{DestinationId, Invalid, Moment, NotificationId};
use serde_json::{Value, json};
use url::Url;
use web_push_native::{
    Auth,
    p256::{
        PublicKey, SecretKey,
        elliptic_curve::{rand_core::OsRng, sec1::ToEncodedPoint},
    },
};

use super::Kind;
use crate::{
    Advice, Message, Outgoing, Receipt, SendError,
    channel::{Channel, within},
    config::Config,
    credential::jwt,
    error::{BAD_TOKEN, DEAD_TOKEN},
    net::{self, Client, Network, Reply},
    numbers::raw_json,
    push::PushOptions,
    redact,
};

pub(super) const KIND: Kind =
    Kind::new("webpush", &["private_key", "subject"], build).public(&["subject"]).options(&["badge", "image", "link"]);

/// A push service must take a body this large. Encryption leaves `LARGEST_TEXT` of it.
const RECORD_SIZE: u32 = 4096;
const LARGEST_TEXT: usize = 3993;
/// What is left of the 2,744 bytes that Mozilla can pass on to Android. No subscription shows that it is a phone's.
const LARGEST_FOR_FIREFOX_ON_ANDROID: usize = 2641;
/// How long to leave one browser alone that has had too many pushes, if its service does not say.
const BROWSER_PAUSE: Duration = Duration::from_mins(1);
/// A token may last a day at most, and Apple asks that it be renewed at most hourly.
const TOKEN_LIFE: Duration = Duration::from_hours(12);
/// There are only a few push services, but callers name them.
const MAX_TOKENS: usize = 64;
const ADDRESS: &str = r#"a browser's subscription, {"endpoint": "https://…", "keys": {"p256dh": "…", "auth": "…"}}"#;

/// A key pair in base64url, as browsers and other Web Push libraries write them.
pub struct VapidKeys {
    /// For the page: `applicationServerKey` when it subscribes.
    pub public_key: String,
    /// For the channel's `private_key`.
    pub private_key: String,
}

pub fn generate_vapid_keys() -> VapidKeys {
    let secret = SecretKey::random(&mut OsRng);
    VapidKeys {
        public_key: URL_SAFE_NO_PAD.encode(secret.public_key().to_encoded_point(false)),
        private_key: URL_SAFE_NO_PAD.encode(secret.to_bytes()),
    }
}

struct WebPush {
    key: EncodingKey,
    public_key: String,
    subject: String,
    /// By push service, with the time at which to renew each.
    tokens: Mutex<HashMap<String, (HeaderValue, Moment)>>,
    client: Client,
}

fn build(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Box<dyn Channel>> {
    let private_key = config.required(Config::secret, "private_key", "{ env = \"VAPID_PRIVATE_KEY\" }")?;
    let secret = decode(&private_key).filter(|key| key.len() == 32).and_then(|key| SecretKey::from_slice(&key).ok());
    let secret = secret.context("`private_key` is not a VAPID private key, which is 43 characters of base64url")?;
    let public = secret.public_key().to_encoded_point(false);
    let algorithm = &ECDSA_P256_SHA256_FIXED_SIGNING;
    let pair = EcdsaKeyPair::from_private_key_and_public_key(algorithm, &secret.to_bytes(), public.as_bytes())?;
    let subject = config.required(Config::text, "subject", "\"mailto:ops@example.com\"")?;
    ensure!(
        is_contact(&subject),
        "`subject` tells push services whom to contact, and cannot be at localhost; write one like \"mailto:ops@example.com\""
    );
    Ok(Box::new(WebPush {
        key: EncodingKey::from_ec_der(pair.to_pkcs8v1()?.as_ref()),
        public_key: URL_SAFE_NO_PAD.encode(public),
        subject,
        tokens: Mutex::default(),
        client: network.guarded(),
    }))
}

/// Apple refuses every push whose subject is not a proper address, or is one at localhost.
fn is_contact(subject: &str) -> bool {
    let url = Url::parse(subject).ok().filter(|_| !subject.contains([' ', '<']));
    let host = url.as_ref().and_then(|url| match url.scheme() {
        "mailto" => url.path().rsplit_once('@').map(|(_, host)| host),
        "https" => url.host_str(),
        _ => None,
    });
    let last_label = host.and_then(|host| host.rsplit('.').next());
    last_label.is_some_and(|label| !label.is_empty() && !label.eq_ignore_ascii_case("localhost"))
}

/// Pages that encode the keys themselves often use the standard alphabet and padding.
fn decode(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches('=').replace('+', "-").replace('/', "_")).ok()
}

struct Subscription {
    endpoint: Url,
    p256dh: PublicKey,
    auth: Auth,
}

impl Subscription {
    fn of(message: &Message<'_>) -> Result<Self, Invalid> {
        let lacks = |what: &str| Invalid::new("to", format!("has no valid {what}; it must be {ADDRESS}"));
        let json: Value = serde_json::from_str(message.required_to(ADDRESS)?).map_err(|_| lacks("JSON"))?;
        let key = |name: &str| json["keys"][name].as_str().and_then(decode);
        let endpoint = json["endpoint"].as_str().and_then(|url| net::http_url(url).ok());
        let p256dh = key("p256dh").and_then(|key| PublicKey::from_sec1_bytes(&key).ok());
        let auth = key("auth").and_then(|key| <[u8; 16]>::try_from(key).ok());
        Ok(Self {
            endpoint: endpoint.ok_or_else(|| lacks("endpoint"))?,
            p256dh: p256dh.ok_or_else(|| lacks("keys.p256dh"))?,
            auth: auth.ok_or_else(|| lacks("keys.auth"))?.into(),
        })
    }

    fn encrypt(&self, text: String) -> Result<Vec<u8>, SendError> {
        let mut body = web_push_native::encrypt(text.into_bytes(), &self.p256dh, &self.auth)
            .map_err(|error| SendError::refused(Advice::Permanent, "invalid_message", error.to_string()))?;
        // The library declares the record's exact size, after the salt; RFC 8291 wants a greater one.
        body[16..20].copy_from_slice(&RECORD_SIZE.to_be_bytes());
        Ok(body)
    }
}

fn payload(message: &Message<'_>, id: NotificationId) -> Result<String, Invalid> {
    let data = message.data.map(|_| message.data_members()).transpose()?;
    let members = [
        ("id", raw_json(&id)),
        ("title", raw_json(&message.title)),
        ("content", raw_json(&message.content)),
        ("data", raw_json(&data)),
    ];
    let PushOptions { badge, image, link, .. } = PushOptions::of(message)?;
    let options = [("badge", json!(badge)), ("image", json!(image)), ("link", json!(link))];
    let given = options.iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (*name, raw_json(value)));
    let payload = raw_json(&BTreeMap::from_iter(members.into_iter().chain(given))).to_string();
    within(payload.len(), LARGEST_TEXT, "bytes")?;
    Ok(payload)
}

impl WebPush {
    fn authorization(&self, endpoint: &Url, now: Moment) -> Result<HeaderValue, SendError> {
        let service = endpoint.origin().ascii_serialization();
        let mut tokens = self.tokens.lock();
        if let Some((header, _)) = tokens.get(&service).filter(|(_, renew)| now < *renew) {
            return Ok(header.clone());
        }
        let claims = json!({ "aud": service, "exp": (now + TOKEN_LIFE).0 / 1000, "sub": self.subject });
        let token = jwt(&Header::new(Algorithm::ES256), &claims, &self.key)?;
        let header = net::header(&format!("vapid t={token}, k={}", self.public_key))?;
        if tokens.len() >= MAX_TOKENS {
            tokens.clear();
        }
        tokens.insert(service, (header.clone(), now + TOKEN_LIFE / 2));
        Ok(header)
    }
}

#[async_trait]
impl Channel for WebPush {
    fn accept(&self, message: &Message<'_>) -> Result<Option<DestinationId>, Invalid> {
        let mut service = Subscription::of(message)?.endpoint;
        self.client.admit(&service).map_err(|forbidden| Invalid::new("to", forbidden.to_string()))?;
        payload(message, NotificationId::default())?;
        // One push service that is down must not hold up the others.
        service.set_path("/");
        Ok(Some(DestinationId::of_url(&service)))
    }

    fn accept_unaddressed(&self, message: &Message<'_>) -> Result<(), Invalid> {
        payload(message, NotificationId::default()).map(drop)
    }

    fn destination_of(&self, address: &str) -> Option<DestinationId> {
        self.accept(&Message { to: Some(address), ..Message::default() }).ok()?
    }

    async fn send(&self, outgoing: &Outgoing<'_>) -> Result<Receipt, SendError> {
        let (message, id) = (outgoing.message(), outgoing.notification.id);
        let subscription = Subscription::of(&message)?;
        let body = subscription.encrypt(payload(&message, id)?)?;
        let endpoint = &subscription.endpoint;
        let mut request = net::post(endpoint, HeaderValue::from_static("application/octet-stream"), body)?;
        let headers = request.headers_mut();
        headers.insert(AUTHORIZATION, self.authorization(endpoint, outgoing.now)?);
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("aes128gcm"));
        // Edge's service refuses a time to live of zero.
        headers.insert("ttl", outgoing.seconds_to_live().max(1).into());
        headers.insert("urgency", HeaderValue::from_static("high"));
        // A second copy replaces one that still waits. A topic has at most 32 characters.
        headers.insert("topic", net::header(&id.0.simple().to_string())?);

        verdict(&self.client.tell(request).await?).map_err(|error| error.hiding(&redact::secrets_in(endpoint)))
    }
}

/// No answer refuses the sender as a whole: a caller chooses the endpoint, and so could pause the channel for everyone.
fn verdict(reply: &Reply) -> Result<Receipt, SendError> {
    // Edge's service, WNS, leaves the body empty, and may drop a push with a 2xx.
    let wns_status = reply.header("x-wns-status").or(reply.header("x-wns-notificationstatus"));
    if reply.status.is_success() && !matches!(wns_status, Some("dropped" | "channelthrottled")) {
        let located = reply.header("location").and_then(|url| url.rsplit('/').next());
        return Ok(Receipt::with_id(reply.header("apns-id").or(reply.header("x-wns-msg-id")).or(located)));
    }
    let wns_words = reply.header("x-wns-error-description").or(wns_status);
    let mut error = reply.error_saying(wns_words);
    let is_sender_blocked =
        [wns_words, reply.phrase()].iter().flatten().any(|it| it.to_lowercase().contains("blocked"));
    let body = reply.json();
    Err(match (reply.status.as_u16(), body["reason"].as_str()) {
        _ if wns_status == Some("channelthrottled") => {
            error.advising(Advice::Retry).after(reply.retry_after.or(Some(BROWSER_PAUSE)))
        }
        (200..=299, _) => error.advising(Advice::Retry),
        (406, _) => error.advising(Advice::Throttled),
        // In these two, WNS and Apple find fault with the sender, so the subscription is not to blame.
        (410, _) if is_sender_blocked => error.advising(Advice::Retry),
        (403, Some("BadJwtToken")) => error.advising(Advice::Retry),
        (404 | 410, _) => error.named(DEAD_TOKEN),
        // The browser subscribed with another public key.
        (401 | 403, _) | (400, Some("VapidPkHashMismatch")) => error.named(BAD_TOKEN),
        (413, _) => {
            let hint = format!("Firefox on Android takes only {LARGEST_FOR_FIREFOX_ON_ANDROID} bytes");
            error.failure.message = format!("{hint}; {}", error.failure.message);
            error
        }
        _ => error,
    })
}
