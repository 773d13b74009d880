use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::{ADMIN_KEY, BINARY, assert_has, json_of, say};

#[tokio::test]
async fn a_key_works_until_it_is_revoked() {
    let punctual = Stack::sqlite().await.punctual(BINARY).set("admin_key", ADMIN_KEY).start().await;
    assert_has(&say(&punctual, &["keys", "list"]).await, &["There are no keys"]);
    assert_has(&punctual.run(&["keys", "revoke", "zz"]).await.expect_failure(), &["`punctual keys list` lists them"]);
    let key = json_of(&punctual, &["keys", "create", "shop"]).await;
    let (id, secret) = (key["id"].as_str().unwrap(), key["secret"].as_str().unwrap());
    let send = ["send", "a", "--in", "1h", "--api-key", secret];
    assert_eq!(json_of(&punctual, &send).await["app"], "shop");

    assert_has(&punctual.run(&["show", "--key", "k"]).await.expect_failure(), &["in the default app", "--app NAME"]);
    assert_has(&punctual.run(&["status", "--api-key", secret]).await.expect_failure(), &["this command needs"]);

    let listed = say(&punctual, &["keys", "list"]).await;
    assert!(listed.contains(id) && !listed.contains(secret), "{listed}");
    say(&punctual, &["keys", "revoke", id]).await;
    let error = punctual.run(&send).await.expect_failure();
    assert!(error.contains("PUNCTUAL_API_KEY") && !error.contains(secret), "{error}");
}

#[tokio::test]
async fn failures_are_listed_purged_from_the_broker_and_still_replayed() {
    let receiver = Receiver::answering(|arrival| Answer::status(if arrival.path == "/gone" { 410 } else { 403 })).await;
    let stack = Stack::ttl().await;
    let punctual = stack.punctual(BINARY).start().await;
    let gone = json_of(&punctual, &["send", "a", "--to", &receiver.url("/gone")]).await;
    say(&punctual, &["send", "b", "--to", &receiver.url("/missing")]).await;
    eventually("both letters are posted", async || stack.broker().depth("punctual.dead").await == 2).await;
    assert_has(&say(&punctual, &["dead", "list"]).await, &["http_403", "http_410", "webhook"]);

    assert_has(&punctual.run(&["dead", "purge"]).await.expect_failure(), &["holds 2 letters", "--yes"]);
    assert_eq!(json_of(&punctual, &["dead", "purge", "--yes"]).await, json!({"purged": 2}));
    eventually("the queue is empty", async || stack.broker().depth("punctual.dead").await == 0).await;

    receiver.answer_with(|_| Answer::ok());
    assert_has(&punctual.run(&["dead", "replay"]).await.expect_failure(), &["--all"]);
    assert_eq!(say(&punctual, &["dead", "replay", "--cause", "http_410"]).await, "Retrying 1 notification.\n");
    punctual.wait_for_status(gone["id"].as_str().unwrap(), "SENT").await;
    assert_eq!(json_of(&punctual, &["dead", "replay", "--all"]).await["affected"], 1);
}

#[tokio::test]
async fn status_shows_the_timer_the_lateness_and_the_consumers() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    let made = json_of(&punctual, &["send", "a"]).await;
    punctual.wait_for_status(made["id"].as_str().unwrap(), "SENT").await;
    eventually("the send and the consumer show", async || {
        let status = punctual.run(&["status"]).await.stdout;
        ["timer         table", "over 1 send", " alive "].iter().all(|part| status.contains(part))
    })
    .await;
    assert_eq!(json_of(&punctual, &["status"]).await["database"]["ok"], true);
}
