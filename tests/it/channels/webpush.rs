//! Web Push, against a stand-in for a push service. `channels/tests/webpush` decrypts what is sent.

use std::time::Duration;

use punctual_channels::{
    Advice::{Permanent, Retry, Throttled},
    Channels, Settings, generate_vapid_keys,
};
use punctual_shared::domain::Moment;
use serde_json::{Value, json};
use testbed::{Answer, Arrival, Receiver};

use super::{
    chat::{bad_options, provider_id},
    direct::Direct,
    documented, epoch_seconds, failed, launch, openssl, refused, sent,
};

/// A service on which every browser subscribed with `server_key`.
fn push_service(request: &Arrival, server_key: &str) -> Answer {
    let header = |name| request.header(name).unwrap_or_default();
    let vapid = header("authorization").strip_prefix("vapid t=").and_then(|rest| rest.split_once(", k="));
    let Some((token, _)) = vapid.filter(|(_, key)| *key == server_key) else { return Answer::status(403) };
    let is_signed = openssl::verify_jwt(token, &openssl::public_key_of_point(server_key)).is_some_and(|(_, claims)| {
        claims["aud"] == format!("http://{}", header("host"))
            && claims["sub"] == "mailto:ops@example.com"
            && (1..=24 * 3600).contains(&(claims["exp"].as_i64().unwrap() - epoch_seconds()))
    });
    Answer::status(match () {
        _ if !is_signed => 401,
        _ if header("ttl").parse::<u32>().is_err() || header("topic").len() > 32 => 400,
        _ if header("content-encoding") != "aes128gcm" => 415,
        _ if request.body.len() > 4096 => 413,
        _ if request.path.ends_with("gone") => 410,
        _ => 201,
    })
}

fn subscription(endpoint: &str) -> Value {
    let keys = json!({"p256dh": generate_vapid_keys().public_key, "auth": "S3CRETS3CRETS3CRETS3Cw"});
    json!({"endpoint": endpoint, "expirationTime": null, "keys": keys})
}

fn keys(subject: &str) -> String {
    format!("kind = 'webpush'\nprivate_key = '{}'\nsubject = '{subject}'", generate_vapid_keys().private_key)
}

pub fn direct(endpoint: &str) -> Direct {
    Direct::new(&keys("mailto:ops@example.com"), Some(&subscription(endpoint).to_string()))
}

fn push(to: Value, content: &str) -> Value {
    json!({"channel": "browser", "to": to, "content": content})
}

#[tokio::test]
async fn a_push_is_signed_and_encrypted_and_an_ended_subscription_is_a_dead_token() {
    let keys = generate_vapid_keys();
    let service = Receiver::answering(move |request| push_service(request, &keys.public_key)).await;
    let punctual = launch(&documented("browser")).await.env("VAPID_PRIVATE_KEY", keys.private_key).start().await;
    let browser = subscription(&service.url("/push/1"));
    sent(&punctual, push(browser.clone(), "Stand up")).await;
    sent(&punctual, push(browser.to_string().into(), &"x".repeat(3900))).await;
    assert!(!service.arrivals()[0].text().contains("Stand up"));

    failed(&punctual, push(subscription(&service.url("/push/gone")), "x"), "dead_token").await;
    let other_key = generate_vapid_keys().public_key;
    service.answer_with(move |request| push_service(request, &other_key));
    failed(&punctual, push(browser.clone(), "x"), "bad_token").await;
    assert!(!punctual.log().contains("S3CRET"));

    refused(&punctual, push(browser, &"x".repeat(3993)), "3993").await;
    refused(&punctual, push(json!({"endpoint": service.url("/push/1")}), "x"), "keys.p256dh").await;
}

#[tokio::test]
async fn a_subscriptions_endpoint_is_guarded_like_a_webhook() {
    let service = Receiver::start().await;
    let launch = launch(&documented("browser")).await.env("VAPID_PRIVATE_KEY", generate_vapid_keys().private_key);
    let punctual = launch.unset("webhook_allow").start().await;
    refused(&punctual, push(subscription(&service.url("/push/1")), "x"), "PUNCTUAL_WEBHOOK_ALLOW").await;
}

#[tokio::test]
async fn each_services_refusal_has_its_advice_and_none_refuses_the_sender() {
    let service = Receiver::start().await;
    let direct = direct(&service.url("/push/1"));
    let edge = |status, header: &str, words| Answer::status(status).header(&format!("x-wns-{header}"), words);
    let apple = |status, reason: &str| Answer::status(status).json(json!({"reason": reason}));
    for (answer, code, advice, pause, words) in [
        (Answer::status(406).header("retry-after", "9"), "http_406", Throttled, Some(9), "406"),
        (edge(200, "status", "channelthrottled"), "http_200", Retry, Some(60), "channelthrottled"),
        (edge(201, "status", "dropped"), "http_201", Retry, None, "dropped"),
        (edge(400, "error-description", "Bad topic"), "http_400", Permanent, None, "Bad topic"),
        (edge(410, "status", "dropped"), "dead_token", Permanent, None, "410"),
        (apple(403, "BadJwtToken"), "http_403", Retry, None, "BadJwtToken"),
        (apple(400, "VapidPkHashMismatch"), "bad_token", Permanent, None, "VapidPkHashMismatch"),
        (Answer::status(401).json(json!({"errno": 109})), "bad_token", Permanent, None, "109"),
        (Answer::status(413).json(json!({"errno": 104})), "http_413", Permanent, None, "Android takes only 2641 bytes"),
    ] {
        let error = direct.reads(&service, answer, code, advice).await;
        assert!(
            error.retry_after == pause.map(Duration::from_secs) && error.failure.message.contains(words),
            "{error:?}"
        );
    }
    bad_options(&direct, json!({"dataOnly": true}), "not an option of the kind webpush");
    bad_options(&direct, json!({"link": "javascript:alert(1)"}), "options.link");
}

#[tokio::test]
async fn edge_takes_a_push_in_its_last_second_and_each_service_names_the_message() {
    let service = Receiver::answering(|request| match request.header("ttl") {
        Some("0") => Answer::status(400),
        _ => Answer::status(201).header("x-wns-status", "received").header("x-wns-msg-id", "1F2E"),
    })
    .await;
    let mut direct = direct(&service.url("/push/1"));
    direct.notification.expire_time = Some(Moment::system_now());
    assert_eq!(provider_id(&direct).await.unwrap(), "1F2E");
    service.answer_with(|_| Answer::status(201).header("location", "https://push.example/m/abc"));
    assert_eq!(provider_id(&direct).await.unwrap(), "abc");
}

#[test]
fn a_subject_that_apple_would_refuse_stops_the_start() {
    let start = |subject| {
        let channels = format!("[browser]\n{}", keys(subject)).parse().unwrap();
        Channels::new(Settings { channels, ..Settings::default() }).map(drop).map_err(|error| format!("{error:#}"))
    };
    assert_eq!(start("https://example.com/contact"), Ok(()));
    for subject in ["mailto:ops@localhost", "https://localhost:8080", "mailto: <ops@example.com>", "mailto:ops"] {
        assert!(start(subject).unwrap_err().contains("`subject`"), "{subject}");
    }
}
