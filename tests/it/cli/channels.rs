use serde_json::json;
use testbed::{Answer, Launch, Receiver, Stack};

use super::{BINARY, assert_has};

#[tokio::test]
async fn a_test_is_sent_with_no_service_running_and_signed_as_the_service_would() {
    let (receiver, stack) = (Receiver::start().await, Stack::sqlite().await);
    let launch = stack.punctual(BINARY);
    launch.start().await.stop().await;
    let said = launch.run(&["channels", "test", "webhook", "--to", &receiver.url("/hook")]).await.expect_success();
    assert_has(&said, &["Sent: webhook accepted"]);

    let secret = stack.database().texts("SELECT webhook_secret FROM app").await.remove(0);
    let arrival = &receiver.arrivals()[0];
    standardwebhooks::Webhook::new(&secret).unwrap().verify(&arrival.body, &arrival.headers).unwrap();
}

#[tokio::test]
async fn a_test_that_fails_says_why_and_what_would_follow() {
    let receiver = Receiver::answering(|_| Answer::status(404).body("no_service")).await;
    let config = format!("[channels.ops]\nkind = \"slack\"\nurl = \"{}\"", receiver.url("/services/a-secret-path"));
    let launch = Launch::new(BINARY).config(config).set("send_timeout", "30s");

    let error = launch.run(&["channels", "test", "ops"]).await.expect_failure();
    assert_has(&error, &["no_service", "It was not sent", "refuses this sender"]);
    assert!(!error.contains("a-secret-path"), "{error}");
    let failed = launch.run(&["channels", "test", "ops", "--json"]).await;
    assert_eq!((failed.status.code(), &failed.json()["sent"]), (Some(1), &json!(false)));
    assert_has(&launch.run(&["channels", "test", "opps"]).await.expect_failure(), &["did you mean `ops`"]);

    receiver.answer_with(|_| Answer::status(400).body("invalid_payload"));
    assert_has(&launch.run(&["channels", "test", "ops"]).await.expect_failure(), &["invalid_payload", "FAILED"]);

    receiver.answer_with(|_| Answer::hang());
    let error = launch.run(&["channels", "test", "ops", "--send-timeout", "200ms"]).await.expect_failure();
    assert_has(&error, &["timeout", "It may have arrived"]);
}

#[tokio::test]
async fn new_vapid_keys_set_up_a_channel() {
    let config = "[channels.push]\nkind = \"webpush\"\nsubject = \"mailto:ops@example.com\"\nrate = \"20/m\"\n\
                  private_key = { env = \"VAPID_PRIVATE_KEY\" }";
    let launch = Launch::new(BINARY).config(config);
    assert_has(&launch.run(&["channels", "list"]).await.expect_failure(), &["[channels.push]", "VAPID_PRIVATE_KEY"]);

    let keys = launch.run(&["channels", "vapid", "--json"]).await.json();
    let launch = launch.env("VAPID_PRIVATE_KEY", keys["privateKey"].as_str().unwrap());
    assert_has(&launch.run(&["channels", "list"]).await.expect_success(), &["push", "webpush", "20/m", "log"]);
}
