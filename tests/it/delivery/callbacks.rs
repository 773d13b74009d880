//! An app is told how each of its notifications ended.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use standardwebhooks::Webhook;
use testbed::{Answer, Receiver, Stack, eventually};

use super::steps::*;

testbed::on_both_databases!(
    each_ending_but_a_cancel_is_told_once_and_signed,
    a_callback_is_retried_across_a_kill_and_causes_no_callback,
);

async fn callbacks_made(stack: &Stack) -> i64 {
    stack.database().number("SELECT count(*) FROM delivery WHERE app = 'default/callbacks'").await
}

async fn each_ending_but_a_cancel_is_told_once_and_signed(stack: Stack) {
    let (refusing, app) = (Receiver::answering(|_| Answer::status(500)).await, Receiver::start().await);
    let pool = Pool::start(&stack, launch(&stack).set("retry_delays", "10ms"), 2).await;
    let api = pool.producer();
    api.wait_for_status(&create(api, json!({"key": "before"})).await, "SENT").await;
    let settings = api.patch("/api/app", json!({"callbackUrl": app.url("/outcomes")})).await.expect(200);

    api.delete(&path(&create(api, json!({"delay": "1h"})).await)).await.expect(200);
    let sent = create(api, json!({"key": "sent", "group": "visits"})).await;
    create(api, json!({"key": "failed", "to": refusing.url("/hook")})).await;
    create(api, json!({"key": "expired", "triggerTime": "2020-01-01T00:00Z", "expiresAfter": "1h"})).await;

    until_count(&stack, "SENT", 5).await;
    assert_eq!((callbacks_made(&stack).await, app.count()), (3, 3));
    let verifier = Webhook::new(&text(&settings["webhookSecret"])).unwrap();
    let mut told = BTreeMap::new();
    for arrival in app.arrivals() {
        verifier.verify(&arrival.body, &arrival.headers).unwrap();
        told.insert(text(&arrival.json()["content"]), arrival.json()["data"].take());
    }
    let row = read(api, &sent).await;
    let expected = json!({
        "id": sent, "status": "SENT", "key": "sent", "group": "visits", "channel": "log", "attempts": 1,
        "triggerTime": row["triggerTime"], "finishTime": row["finishTime"], "lastError": null, "owner": null,
        "contact": null, "reason": null,
    });
    assert_eq!(told["notification.sent"], expected);
    let gist = |data: &Value| json!([data["key"], data["status"], data["attempts"], data["lastError"]["code"]]);
    assert_eq!(gist(&told["notification.failed"]), json!(["failed", "FAILED", 2, "http_500"]));
    assert_eq!(gist(&told["notification.expired"]), json!(["expired", "EXPIRED", 0, null]));

    api.patch("/api/app", json!({"callbackUrl": null})).await.expect(200);
    api.wait_for_status(&create(api, json!({"key": "after"})).await, "SENT").await;
    assert_eq!(callbacks_made(&stack).await, 3);
}

async fn a_callback_is_retried_across_a_kill_and_causes_no_callback(stack: Stack) {
    let app = Receiver::answering(|arrival| Answer::status([503, 410][arrival.index])).await;
    let mut punctual = launch(&stack).set("retry_delays", "1h").start().await;
    punctual.patch("/api/app", json!({"callbackUrl": app.url("/outcomes")})).await.expect(200);
    create(&punctual, json!({})).await;
    let database = stack.database();
    eventually("it is refused", async || database.number("SELECT count(*) FROM attempt").await == 1).await;

    punctual.kill();
    database.execute("UPDATE delivery SET due = trigger_time WHERE status = 'PENDING'").await;
    punctual.restart().await;

    until_count(&stack, "FAILED", 1).await;
    let arrivals = app.arrivals();
    assert_eq!((id_of(&arrivals[0]), &arrivals[0].json()["data"]), (id_of(&arrivals[1]), &arrivals[1].json()["data"]));
    assert_eq!(callbacks_made(&stack).await, 1);
}
