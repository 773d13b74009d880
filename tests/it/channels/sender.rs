//! What is wrong with the sender fails nothing, and a refusal inside a 200 is no success.

use punctual_channels::Advice;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::direct::Direct;
use crate::{
    api::refused,
    delivery::steps::{Pool, count, create, create_many, launch, until_count},
};

testbed::on_both_databases!(a_refused_sender_pauses_its_channel_raises_an_alert_and_fails_nothing);

async fn a_refused_sender_pauses_its_channel_raises_an_alert_and_fails_nothing(stack: Stack) {
    let (provider, operator) =
        (Receiver::answering(|_| Answer::status(402).header("retry-after", "1")).await, Receiver::start().await);
    let config = format!("[channels.sms]\nkind = 'http'\nurl = '{}'", provider.url("/"));
    let launch = launch(&stack).config(config).set("concurrency", 4).set("alert_to", operator.url("/"));
    let pool = Pool::start(&stack, launch.set("alert_every", "1s").set("alert_late", "1s"), 2).await;
    create_many(pool.producer(), 200, json!({"channel": "sms", "maxAttempts": 1})).await;
    let names_cause = |alert: &testbed::Arrival| {
        alert.text().contains("wait on sms: outage") && alert.text().contains("after http_402")
    };
    eventually("the alert names the cause", async || operator.arrivals().iter().any(|alert| names_cause(alert))).await;
    let tried = provider.count();
    provider.wait_for(tried + 2).await;
    assert!(tried < 100 && count(&stack, "FAILED").await == 0, "{tried} were tried");

    provider.answer_with(|_| Answer::ok());
    eventually("all are sent", async || {
        stack.database().number("SELECT count(*) FROM delivery WHERE channel = 'sms' AND status = 'SENT'").await == 200
    })
    .await;
    until_count(&stack, "FAILED", 0).await;
}

#[tokio::test]
async fn success_tells_a_refusal_inside_a_200_from_a_send() {
    let provider = Receiver::answering(|_| Answer::ok().json(json!({"result": {"code": 0}}))).await;
    let keys =
        format!("kind = 'http'\nurl = '{}'\nsuccess = 'status == 409 or json.result.code == 0'", provider.url("/"));
    let direct = Direct::new(&keys, None);
    direct.send().await.unwrap();
    let error =
        direct.reads(&provider, Answer::ok().json(json!({"error": "no credit"})), "not_success", Advice::Retry).await;
    assert!(["no credit", "json.result.code == 0"].iter().all(|words| error.failure.message.contains(words)));
    direct.reads(&provider, Answer::ok().body("<html>"), "bad_answer", Advice::Retry).await;
    direct.reads(&provider, Answer::status(400), "http_400", Advice::Permanent).await;
    provider.answer_with(|_| Answer::status(409));
    direct.send().await.unwrap();
}

#[tokio::test]
async fn sender_refused_tells_a_wrong_password_from_a_bad_message() {
    let provider = Receiver::start().await;
    let conditions = "success = 'json.code == 0'\nsender_refused = 'status == 403 or json.code == 30'";
    let direct = Direct::new(&format!("kind = 'http'\nurl = '{}'\n{conditions}", provider.url("/")), None);
    for answer in [Answer::ok().json(json!({"code": 30})), Answer::status(403).body("<html>")] {
        direct.reads(&provider, answer, "sender_refused", Advice::SenderRefused).await;
    }
    direct.reads(&provider, Answer::ok().json(json!({"code": 51})), "not_success", Advice::Retry).await;
    direct.reads(&provider, Answer::status(400).body("<html>"), "http_400", Advice::Permanent).await;
}

#[tokio::test]
async fn the_absence_of_an_error_field_makes_no_success_of_a_failure_or_an_unreadable_answer() {
    let provider = Receiver::answering(|_| Answer::ok().json(json!({}))).await;
    for success in ["not json.error", "json.code != 1"] {
        provider.answer_with(|_| Answer::ok().json(json!({})));
        let direct = Direct::new(&format!("kind = 'http'\nurl = '{}'\nsuccess = '{success}'", provider.url("/")), None);
        direct.send().await.unwrap();
        direct.reads(&provider, Answer::status(400).json(json!({})), "http_400", Advice::Permanent).await;
        direct.reads(&provider, Answer::ok().body("{\"err"), "bad_answer", Advice::Retry).await;
    }
}

#[tokio::test]
async fn a_refused_token_that_a_caller_gave_stops_no_other_notification() {
    let provider = Receiver::start().await;
    let keys = format!("kind = 'http'\nurl = '{}?token={{{{ to }}}}'", provider.url("/"));
    Direct::new(&keys, Some("revoked")).reads(&provider, Answer::status(401), "http_401", Advice::Retry).await;
    let with_login = Direct::new(&format!("{keys}\npassword = 'wrong'"), Some("topic"));
    with_login.reads(&provider, Answer::status(401), "login_refused", Advice::SenderRefused).await;
}

#[tokio::test]
async fn a_webhook_takes_headers_and_is_retried_after_a_404_but_not_a_410() {
    let receiver = Receiver::answering(|it| Answer::status(if it.index == 0 { 404 } else { 410 })).await;
    let stack = Stack::sqlite().await;
    let api = launch(&stack).set("retry_delays", "1ms,1ms").start().await;
    let options = json!({"headers": {"X-Tenant": "Müller & Co"}});
    let id = create(&api, json!({"to": receiver.url("/"), "options": options, "then": [{"channel": "log"}]})).await;
    let row = api.wait_for_status(&id, "FAILED").await;
    assert_eq!((&row["attempts"], &row["options"]), (&json!(2), &options));
    until_count(&stack, "SENT", 1).await;

    create(&api, json!({"to": receiver.url("/"), "options": {"headers": {"X-Tenant": "shop"}}})).await;
    assert_eq!(receiver.wait_for(3).await[2].header("x-tenant"), Some("shop"));
    for (options, field, cause) in [
        (json!({"header": {}}), "options", "did you mean `headers`"),
        (json!({"headers": {"Webhook-Id": "1"}}), "options.headers", "punctual's to set"),
        (json!({"headers": {"A": "b\r\nHost: c"}}), "options.headers", "one line"),
        (json!({"headers": {"A": 1}}), "options.headers.A", "expected a string"),
    ] {
        let request = json!({"content": "Hi", "delay": "1d", "to": receiver.url("/"), "options": options});
        refused(api.post("/api/notifications", request).await, field, cause);
    }
}
