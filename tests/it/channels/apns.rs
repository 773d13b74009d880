//! Apple push, against a stand-in that takes only HTTP/2 and a well-signed token.

use punctual_channels::Advice::{Permanent, Retry, SenderRefused, Throttled, Unreachable};
use serde_json::json;
use testbed::{Answer, Arrival, Receiver};

use super::{
    chat::{bad_options, provider_id, set_options},
    direct::Direct,
    documented, epoch_seconds, failed, launch, openssl, refused, sent,
};

fn no(status: u16, reason: &str) -> Answer {
    Answer::status(status).json(json!({"reason": reason}))
}

pub fn direct(endpoint: &str) -> Direct {
    signing_with(&openssl::p256_key(), endpoint)
}

fn signing_with(key: &str, endpoint: &str) -> Direct {
    let names = "key_id = 'ABC123DEFG'\nteam_id = 'DEF123GHIJ'\ntopic = 'com.example.app'";
    Direct::new(&format!("kind = 'apns'\nkey = '''{key}'''\n{names}\nendpoint = '{endpoint}'"), Some(&"ab".repeat(32)))
}

fn apple(request: &Arrival, public_key: &str) -> Answer {
    let header = |name| request.header(name).unwrap_or_default();
    let token = header("authorization").strip_prefix("bearer ").and_then(|jwt| openssl::verify_jwt(jwt, public_key));
    let token = token.filter(|(header, claims)| header["kid"] == "ABC123DEFG" && claims["iss"] == "DEF123GHIJ");
    let Some((_, claims)) = token else { return no(403, "InvalidProviderToken") };
    let shows = request.json()["aps"]["alert"].is_object();
    match request.path.strip_prefix("/3/device/") {
        _ if request.version != reqwest::Version::HTTP_2 => Answer::reset(),
        _ if (epoch_seconds() - claims["iat"].as_i64().unwrap()).abs() > 3600 => no(403, "ExpiredProviderToken"),
        _ if header("apns-topic") != "com.example.app" => no(400, "BadTopic"),
        _ if header("apns-push-type") != if shows { "alert" } else { "background" } => no(400, "InvalidPushType"),
        _ if !shows && header("apns-priority") != "5" => no(400, "BadPriority"),
        _ if header("apns-collapse-id").len() > 64 => no(400, "BadCollapseId"),
        _ if !header("apns-expiration").parse().is_ok_and(|end: i64| end > epoch_seconds()) => {
            no(400, "BadExpirationDate")
        }
        _ if request.body.len() > 4096 => no(413, "PayloadTooLarge"),
        Some(device) if device.starts_with("dead") => no(410, "Unregistered"),
        Some(_) => Answer::ok().header("apns-id", header("apns-id")),
        None => no(404, "BadPath"),
    }
}

#[tokio::test]
async fn pushes_go_over_http2_with_one_token_and_a_dead_device_has_its_own_cause() {
    let key = openssl::p256_key();
    let public_key = openssl::public_key(&key);
    let provider = Receiver::answering(move |request| apple(request, &public_key)).await;
    let config = documented("ios") + &format!("endpoint = '{}'", provider.url(""));
    let punctual = launch(&config).await.file("AuthKey_ABC123DEFG.p8", key).start().await;
    let device = "ab".repeat(32);
    let push = |to: &str, content: &str| json!({"channel": "ios", "to": to, "content": content});

    let data = json!({"story": 7, "aps": {"badge": 1}});
    let row =
        sent(&punctual, json!({"channel": "ios", "to": device, "title": "News", "content": "站", "data": data})).await;
    let first = &provider.arrivals()[0];
    let aps = json!({"alert": {"title": "News", "body": "站"}, "badge": 1, "sound": "default"});
    assert_eq!((first.json(), &first.path), (json!({"aps": aps, "story": 7}), &format!("/3/device/{device}")));
    assert_eq!([first.header("apns-collapse-id"), first.header("apns-id")], [row["id"].as_str(); 2]);

    assert!(failed(&punctual, push(&"dead".repeat(16), "x"), "dead_token").await.contains("Unregistered"));
    sent(&punctual, push(&device, &"x".repeat(4049))).await;
    assert!(provider.arrivals().iter().all(|later| later.header("authorization") == first.header("authorization")));

    refused(&punctual, push(&device, &"x".repeat(4050)), "4097 bytes").await;
    refused(&punctual, push(&format!("../{device}a"), "x"), "hexadecimal").await;
}

#[tokio::test]
async fn each_reason_has_its_advice_and_an_expired_token_is_renewed() {
    let provider = Receiver::start().await;
    let direct = direct(&provider.url(""));
    for (status, reason, code, advice) in [
        (410, "ExpiredToken", "dead_token", Permanent),
        (400, "BadDeviceToken", "bad_token", Permanent),
        (403, "InvalidProviderToken", "login_refused", SenderRefused),
        (403, "BadEnvironmentKeyIdInToken", "login_refused", SenderRefused),
        (400, "TopicDisallowed", "http_400", SenderRefused),
        (400, "DeviceTokenNotForTopic", "bad_token", Permanent),
        (413, "PayloadTooLarge", "http_413", Permanent),
        (429, "TooManyRequests", "http_429", Retry),
        (429, "TooManyProviderTokenUpdates", "http_429", Throttled),
        (503, "Shutdown", "http_503", Unreachable),
        (403, "ExpiredProviderToken", "login_refused", SenderRefused),
    ] {
        assert!(direct.reads(&provider, no(status, reason), code, advice).await.failure.message.ends_with(reason));
    }
    provider.answer_with(|request| no(400, request.header("authorization").unwrap()));
    assert_eq!(direct.fails("http_400", Permanent).await.failure.message, "400 Bad Request: bearer …");
    direct.reads(&provider, Answer::reset(), "connection_lost", Unreachable).await;
    provider.answer_with(|_| Answer::ok());
    direct.send().await.unwrap();
    let arrivals = provider.arrivals();
    assert_ne!(arrivals[0].header("authorization"), arrivals.last().unwrap().header("authorization"));
}

#[tokio::test]
async fn options_and_the_callers_own_alert_reach_the_device() {
    let key = openssl::p256_key();
    let public_key = openssl::public_key(&key);
    let provider = Receiver::answering(move |request| apple(request, &public_key)).await;
    let mut direct = signing_with(&key, &provider.url(""));
    let id = direct.notification.id.to_string();
    for (options, aps, expected) in [
        (
            json!({"sound": "bell.caf", "badge": 0, "subtitle": "Room 4"}),
            json!({"badge": 9, "sound": "other.caf", "alert": {"launch-image": "a.png"}}),
            json!({"aps": {
                "alert": {"body": "Stand up", "subtitle": "Room 4", "launch-image": "a.png"}, "badge": 0, "sound": "bell.caf",
            }}),
        ),
        (json!({"sound": "none"}), json!({"alert": {"loc-key": "UP"}}), json!({"aps": {"alert": {"loc-key": "UP"}}})),
        (json!({}), json!({"alert": "Sit"}), json!({"aps": {"alert": {"body": "Sit"}, "sound": "default"}})),
        (
            json!({"dataOnly": true}),
            json!({}),
            json!({"aps": {"content-available": 1}, "id": id, "content": "Stand up"}),
        ),
    ] {
        direct.notification.data = Some(json!({"aps": aps}).to_string());
        set_options(&mut direct, options);
        assert_eq!(provider_id(&direct).await.unwrap(), id);
        assert_eq!(provider.arrivals().last().unwrap().json(), expected);
    }
    for (options, cause) in [
        (json!({"channelId": "news"}), "not an option of the kind apns"),
        (json!({"badge": -1}), "options.badge"),
        (json!({"sound": ""}), "options.sound"),
        (json!({"dataOnly": true, "badge": 1}), "options.dataOnly"),
        (json!({"subtitle": "x".repeat(4096)}), "4096"),
    ] {
        bad_options(&direct, options, cause);
    }
}
