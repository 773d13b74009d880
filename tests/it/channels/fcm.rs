//! Firebase Cloud Messaging, against a stand-in for it and for Google's token service.

use std::time::Duration;

use punctual_channels::Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable};
use punctual_shared::domain::Outcome;
use serde_json::{Value, json};
use testbed::{Answer, Arrival, Receiver};

use super::{
    chat::{bad_options, provider_id, set_options},
    direct::Direct,
    documented, epoch_seconds, failed, form_field, launch, openssl, refused, sent, submit,
};

const ACCOUNT: &str = "sender@news.iam.gserviceaccount.com";

struct Google {
    login: Receiver,
    fcm: Receiver,
    service_account: Value,
}

impl Google {
    async fn start() -> Self {
        let key = openssl::rsa_key();
        let public_key = openssl::public_key(&key);
        let login = Receiver::answering(move |request| grant(request, &public_key)).await;
        let service_account = json!({
            "type": "service_account", "project_id": "news", "private_key_id": "key-1", "private_key": key,
            "client_email": ACCOUNT, "token_uri": login.url("/token"),
        });
        Self { login, fcm: Receiver::answering(send).await, service_account }
    }

    fn direct(&self) -> Direct {
        let keys = format!("kind = 'fcm'\ncredentials = '{}'\nendpoint = '{}'", self.service_account, self.fcm.url(""));
        Direct::new(&keys, Some("device:1"))
    }
}

fn grant(request: &Arrival, public_key: &str) -> Answer {
    let field = |name| form_field(&request.text(), name).unwrap_or_default();
    let is_valid = openssl::verify_jwt(&field("assertion"), public_key).is_some_and(|(header, claims)| {
        let [issued, ends] = ["iat", "exp"].map(|name| claims[name].as_i64().unwrap());
        header["kid"] == "key-1"
            && claims["iss"] == ACCOUNT
            && claims["scope"] == "https://www.googleapis.com/auth/firebase.messaging"
            && claims["aud"] == format!("http://{}/token", request.header("host").unwrap())
            && (issued..=ends).contains(&epoch_seconds())
            && ends - issued <= 3600
    });
    if is_valid && field("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer" {
        return Answer::ok().json(json!({"access_token": format!("ya29.{}", request.index), "expires_in": 3599}));
    }
    Answer::status(400).json(json!({"error": "invalid_grant", "error_description": "Invalid JWT Signature."}))
}

fn error(status: u16, message: &str, code: Option<&str>) -> Answer {
    let detail =
        code.map(|code| json!({"@type": "type.googleapis.com/google.firebase.fcm.v1.FcmError", "errorCode": code}));
    Answer::status(status)
        .json(json!({"error": {"code": status, "message": message, "details": Vec::from_iter(detail)}}))
}

fn send(request: &Arrival) -> Answer {
    let message = &request.json()["message"];
    let fields = || ["notification", "data"].into_iter().flat_map(|part| message[part].as_object()).flatten();
    let size: usize = fields().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len)).sum();
    match () {
        _ if !request.header("authorization").unwrap_or_default().starts_with("Bearer ya29.") => error(401, "", None),
        _ if request.path != "/v1/projects/news/messages:send" => error(404, "", None),
        _ if fields().any(|(_, value)| !value.is_string()) => error(400, "Invalid value (TYPE_STRING)", None),
        _ if size > if message["topic"].is_string() { 2048 } else { 4096 } => error(400, "Message is too big", None),
        _ if ["token", "fid", "topic"].iter().filter(|target| message[target].is_string()).count() != 1 => {
            error(400, "Recipient of the message is not set.", Some("INVALID_ARGUMENT"))
        }
        _ if message["token"] == "gone" => error(404, "Requested entity was not found.", Some("UNREGISTERED")),
        _ => Answer::ok().json(json!({"name": "projects/news/messages/1"})),
    }
}

#[tokio::test]
async fn pushes_share_one_login_and_a_dead_token_has_its_own_cause() {
    let google = Google::start().await;
    let config = documented("android") + &format!("endpoint = '{}'", google.fcm.url(""));
    let punctual =
        launch(&config).await.file("service-account.json", format!("{:#}", google.service_account)).start().await;
    let push = |to, content: &str| json!({"channel": "android", "to": to, "content": content});
    let batch = json!({"defaults": {"triggerTime": "now"}, "notifications": vec![push("device:1", "x"); 30]});
    punctual.post("/api/notifications/batch", batch).await.expect(201);
    google.fcm.wait_for(30).await;

    let request = json!({
        "channel": "android", "to": "device:2", "title": "News", "content": "站起来", "expiresAfter": "10m",
        "data": {"story": 7, "tags": ["a"], "url": "/7"},
    });
    let id = submit(&punctual, request).await;
    let message = google.fcm.wait_for(31).await[30].json()["message"].take();
    assert_eq!(message["token"], "device:2");
    assert_eq!(message["notification"], json!({"title": "News", "body": "站起来"}));
    assert_eq!(message["data"], json!({"story": "7", "tags": "[\"a\"]", "url": "/7"}));
    for key in ["/android/notification/tag", "/apns/headers/apns-collapse-id"] {
        assert_eq!(message.pointer(key).unwrap(), &id);
    }
    let ttl: u32 = message["android"]["ttl"].as_str().unwrap().strip_suffix('s').unwrap().parse().unwrap();
    assert!((400..=600).contains(&ttl), "{ttl}");
    assert_eq!(message["apns"]["payload"]["aps"]["sound"], "default");
    assert_eq!(punctual.wait_for_status(&id, "SENT").await["providerId"], "projects/news/messages/1");

    failed(&punctual, push("gone", "x"), "dead_token").await;
    sent(&punctual, push("/topics/sport", &"x".repeat(1920))).await;
    assert_eq!(google.fcm.arrivals().last().unwrap().json()["message"]["topic"], "sport");
    assert_eq!(google.login.count(), 1);

    refused(&punctual, push("/topics/sport", &"x".repeat(1921)), "2048").await;
    refused(&punctual, push("device:1", &"x".repeat(4000)), "4096").await;
    refused(&punctual, push("ann@example.com", "x"), "registration token").await;
    refused(&punctual, json!({"channel": "android", "to": "a", "content": "x", "data": {"from": 1}}), "reserves").await;
}

#[tokio::test]
async fn only_unregistered_is_a_dead_token_and_a_revoked_login_is_renewed() {
    let google = Google::start().await;
    let direct = google.direct();
    direct.channels.of_operator().check("test").await.unwrap();
    assert_eq!(google.fcm.count(), 0);
    for (answer, code, advice) in [
        (error(404, "no such project", None), "http_404", Permanent),
        (error(400, "Request contains an invalid argument.", Some("INVALID_ARGUMENT")), "http_400", Permanent),
        (error(400, "not a valid FCM registration token", Some("INVALID_ARGUMENT")), "bad_token", Permanent),
        (error(403, "SenderId mismatch", Some("SENDER_ID_MISMATCH")), "bad_token", Permanent),
        (error(401, "Auth error from APNS", Some("THIRD_PARTY_AUTH_ERROR")), "http_401", Retry),
        (error(403, "Permission 'cloudmessaging.messages.create' denied", None), "login_refused", SenderRefused),
        (error(403, "The caller does not have permission", None), "http_403", Permanent),
        (error(500, "Internal error", Some("INTERNAL")), "http_500", Retry),
        (error(503, "Unavailable", Some("UNAVAILABLE")), "http_503", Unreachable),
    ] {
        direct.reads(&google.fcm, answer, code, advice).await;
    }
    for (words, code, advice) in [
        ("Topic quota exceeded.", Some("QUOTA_EXCEEDED"), Retry),
        ("Quota exceeded.", Some("QUOTA_EXCEEDED"), Retry),
        ("Quota exceeded for quota metric 'Send requests'", None, SenderRefused),
        ("Resource has been exhausted", None, Throttled),
    ] {
        let quota = direct.reads(&google.fcm, error(429, words, code), "http_429", advice).await;
        assert_eq!(quota.retry_after, Some(Duration::from_secs(60)));
    }

    let revoked = direct.reads(&google.fcm, error(401, "Invalid: ya29.0", None), "login_refused", SenderRefused).await;
    assert!(revoked.failure.message.ends_with("Invalid: …"), "{revoked}");
    google.fcm.answer_with(send);
    direct.send().await.unwrap();
    assert_eq!(google.fcm.arrivals().last().unwrap().header("authorization"), Some("Bearer ya29.1"));
}

#[tokio::test]
async fn a_failed_login_sends_nothing_and_says_so() {
    let mut google = Google::start().await;
    google.service_account["private_key"] = openssl::rsa_key().into();
    assert!(
        google.direct().fails("login_refused", SenderRefused).await.failure.message.contains("Invalid JWT Signature")
    );
    let lost = google.direct().reads(&google.login, Answer::reset(), "connection_lost", Unreachable).await;
    assert_eq!((lost.failure.outcome, google.fcm.count()), (Outcome::Refused, 0));
}

#[tokio::test]
async fn options_go_to_each_platform_and_a_data_only_push_does_not_collapse() {
    let google = Google::start().await;
    let mut direct = google.direct();
    let (id, image) = (direct.notification.id, "https://example.com/a.png");
    let last = || google.fcm.arrivals().last().unwrap().json()["message"].take();
    let options = json!({
        "sound": "bell", "badge": 3, "image": image, "link": "https://example.com/7",
        "subtitle": "Room 4", "channelId": "news",
    });
    set_options(&mut direct, options);
    assert_eq!(provider_id(&direct).await.unwrap(), "projects/news/messages/1");
    let message = last();
    assert_eq!(message["notification"], json!({"body": "Stand up", "image": image}));
    let android = json!({"tag": id, "sound": "bell", "channel_id": "news", "notification_count": 3});
    assert_eq!(message["android"]["notification"], android);
    let aps =
        json!({"alert": {"body": "Stand up", "subtitle": "Room 4"}, "badge": 3, "sound": "bell", "mutable-content": 1});
    assert_eq!(message["apns"]["payload"]["aps"], aps);
    assert_eq!(message["webpush"]["fcm_options"]["link"], "https://example.com/7");

    direct.notification.to = Some("/installations/cDy3-x_1".into());
    direct.notification.title = Some("News".into());
    direct.notification.data = Some(r#"{"title": "Mine"}"#.into());
    set_options(&mut direct, json!({"dataOnly": true}));
    direct.send().await.unwrap();
    let message = last();
    assert_eq!(message["fid"], "cDy3-x_1");
    assert_eq!(message["data"], json!({"id": id, "title": "Mine", "content": "Stand up"}));
    assert_eq!(message["apns"]["payload"], json!({"aps": {"content-available": 1}}));
    assert_eq!(message["apns"]["headers"]["apns-priority"], "5");
    for collapsing in ["/notification", "/android/notification", "/android/collapse_key", "/webpush/notification"] {
        assert_eq!(message.pointer(collapsing), None);
    }

    bad_options(&direct, json!({"link": "http://example.com"}), "options.link");
    bad_options(&direct, json!({"image": format!("{image}?{}", "x".repeat(4000))}), "4096");
}
