//! The built-in channels.

use std::time::Duration;

use punctual_channels::Advice::{Permanent, Retry, Throttled, Unreachable};
use punctual_shared::domain::{Outcome, SigningSecret};
use serde_json::json;
use standardwebhooks::Webhook;
use testbed::{Answer, Mailpit, Port, Receiver};

use super::{direct::Direct, ends_as, failed, launch, openssl, refused, sent};

const WEBHOOK: &str = "kind = 'webhook'";

#[tokio::test]
async fn a_webhook_has_the_documented_fields_and_the_published_library_verifies_it() {
    let (receiver, secret) = (Receiver::start().await, SigningSecret::generate());
    let punctual = launch("").await.set("webhook_secret", secret.expose()).start().await;
    let to = format!("http://ann:p%40ss@{}/hook?n=1#part", receiver.address());
    let request =
        json!({"to": to, "content": "站\n\"up\"", "title": "T", "data": {"n": [1]}, "key": "k", "group": "g"});
    let row = sent(&punctual, request).await;

    let arrival = &receiver.arrivals()[0];
    let expected = json!({
        "id": row["id"], "app": "default", "content": "站\n\"up\"", "title": "T", "data": {"n": [1]}, "key": "k",
        "group": "g", "triggerTime": row["triggerTime"], "attempt": 1, "owner": null,
        "contact": null, "scheduleId": null, "eventId": null,
    });
    assert_eq!(arrival.json(), expected);
    assert_eq!((arrival.path.as_str(), arrival.query.as_str()), ("/hook", "n=1"));
    assert_eq!(arrival.header("webhook-id"), row["id"].as_str());
    assert_eq!(arrival.header("authorization").unwrap(), format!("Basic {}", openssl::base64(b"ann:p@ss")));
    let verifier = Webhook::new(secret.expose()).unwrap();
    verifier.verify(&arrival.body, &arrival.headers).unwrap();
    verifier.verify(b"{}", &arrival.headers).unwrap_err();
}

#[tokio::test]
async fn during_a_rotation_either_secret_verifies_and_the_trace_is_passed_on() {
    let receiver = Receiver::start().await;
    let mut direct = Direct::new(WEBHOOK, Some(&receiver.url("/")));
    let trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    direct.notification.traceparent = Some(trace.into());
    direct.secrets.push(SigningSecret::generate());
    direct.send().await.unwrap();

    let arrival = &receiver.arrivals()[0];
    for secret in &direct.secrets {
        Webhook::new(secret.expose()).unwrap().verify(&arrival.body, &arrival.headers).unwrap();
    }
    assert_eq!(arrival.header("traceparent"), Some(trace));
}

#[tokio::test]
async fn each_answer_has_its_advice_and_is_refused_only_if_the_receiver_surely_lacks_it() {
    let receiver = Receiver::start().await;
    let direct = Direct::new(WEBHOOK, Some(&receiver.url("/")));
    let answers = [
        (Answer::status(307).header("location", &receiver.url("/other")), "http_307", Permanent, Outcome::Refused),
        (Answer::status(404), "http_404", Retry, Outcome::Refused),
        (Answer::status(408), "http_408", Retry, Outcome::Refused),
        (Answer::status(425), "http_425", Retry, Outcome::Refused),
        (Answer::status(429), "http_429", Throttled, Outcome::Refused),
        (Answer::status(500).endless(), "http_500", Retry, Outcome::Unknown),
        (Answer::status(503), "http_503", Unreachable, Outcome::Refused),
        (Answer::status(504), "http_504", Unreachable, Outcome::Unknown),
        (Answer::reset(), "connection_lost", Unreachable, Outcome::Unknown),
    ];
    for (index, (answer, code, advice, outcome)) in answers.into_iter().enumerate() {
        assert_eq!(direct.reads(&receiver, answer, code, advice).await.failure.outcome, outcome, "{code}");
        assert_eq!(receiver.count(), index + 1);
    }
    let pause = Answer::status(429).header("retry-after", "3");
    assert_eq!(direct.reads(&receiver, pause, "http_429", Throttled).await.retry_after, Some(Duration::from_secs(3)));

    let closed = Port::reserve().unwrap();
    let direct = Direct::new(WEBHOOK, Some(&format!("http://{}/", closed.address())));
    assert_eq!(direct.fails("connect_failed", Unreachable).await.failure.outcome, Outcome::Refused);
}

#[tokio::test]
async fn a_2xx_is_sent_even_if_its_body_never_ends() {
    let receiver = Receiver::answering(|_| Answer::status(202).endless()).await;
    Direct::new(WEBHOOK, Some(&receiver.url("/"))).send().await.unwrap();
}

#[tokio::test]
async fn the_guard_stops_a_connection_whatever_was_accepted_earlier() {
    let receiver = Receiver::start().await;
    let url = |host| format!("http://{host}:{}/", receiver.address().port());
    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"] {
        Direct::allowing(&[], WEBHOOK, Some(&url(host))).fails("address_forbidden", Permanent).await;
    }
    assert_eq!(receiver.count(), 0);
    for allowed in ["localhost", "127.0.0.0/8"] {
        Direct::allowing(&[allowed], WEBHOOK, Some(&url("localhost"))).send().await.unwrap();
    }
}

#[tokio::test]
async fn a_private_address_is_a_400_unless_it_is_the_channels_own_url() {
    let receiver = Receiver::start().await;
    let config = format!("[channels.own]\nkind = 'webhook'\nurl = '{}'", receiver.url("/own"));
    let punctual = launch(&config).await.unset("webhook_allow").start().await;
    refused(&punctual, json!({"to": receiver.url("/own"), "content": "x"}), "PUNCTUAL_WEBHOOK_ALLOW").await;
    sent(&punctual, json!({"channel": "own", "content": "x"})).await;
    assert_eq!(receiver.count(), 1);
}

#[tokio::test]
async fn a_receiver_that_echoes_its_url_puts_no_secret_in_the_error_or_the_log() {
    let receiver =
        Receiver::answering(|it| Answer::status(403).body(format!("Cannot POST {}?{}\0", it.path, it.query))).await;
    let punctual = launch("").await.start().await;
    let request = json!({"to": receiver.url("/hook/S3CRETpath?key=S3CRETquery"), "content": "x"});
    assert_eq!(failed(&punctual, request, "http_403").await.trim(), "403 Forbidden: Cannot POST /hook/…?key=…");
    assert!(!punctual.log().contains("S3CRET"));
}

#[tokio::test]
async fn https_reaches_only_a_server_whose_certificate_is_trusted() {
    let certificate = openssl::Certificate::new();
    let flags = ["--ui-tls-cert", &certificate.file, "--ui-tls-key", &certificate.key_file];
    let server = Mailpit::start_with(&flags).await.unwrap();
    let origin = server.api().url("").replace("http:", "https:");
    let config = format!(
        "[channels.get]\nkind = 'http'\nmethod = 'get'\nurl = '{origin}/livez'\n\
         [channels.http2]\nkind = 'apns'\nkey = '''{}'''\nkey_id = 'A'\nteam_id = 'B'\ntopic = 'c'\n\
         endpoint = '{origin}'",
        openssl::p256_key()
    );
    let trusting = launch(&config).await.env("SSL_CERT_FILE", &certificate.file).start().await;
    sent(&trusting, json!({"channel": "get", "content": "x"})).await;
    // Any status shows that HTTP/2 was agreed.
    let row = ends_as("FAILED", &trusting, json!({"channel": "http2", "to": "ab".repeat(32), "content": "x"})).await;
    assert!(row["lastError"]["code"].as_str().unwrap().starts_with("http_4"), "{row}");

    let error = Direct::new(WEBHOOK, Some(&origin)).fails("connect_failed", Unreachable).await;
    assert!(error.failure.message.contains("certificate"), "{error}");
}

#[tokio::test]
async fn the_log_channel_writes_one_line_whatever_the_content() {
    let punctual = launch("").await.start().await;
    let row = sent(&punctual, json!({"content": "first\nsecond \u{1b}[2J"})).await;
    punctual.wait_for_log("second").await;
    let log = punctual.log();
    let line = log.lines().find(|line| line.contains("second")).unwrap();
    assert!(line.contains(row["id"].as_str().unwrap()) && line.contains(r"first\nsecond"), "{line}");
    assert!(!line.contains("\u{1b}[2J"), "{line}");
}
