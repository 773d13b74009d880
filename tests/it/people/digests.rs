//! Many requests become one notification.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Reply, Stack};

use super::*;

testbed::on_both_databases!(items_join_the_waiting_digest_once_and_start_a_new_one_after_its_claim);

fn comment(number: usize) -> Value {
    for_ann(json!({"template": "comments", "digest": "task-7", "delay": "1h", "data": {"n": number}}))
}

async fn add(api: &Api, number: usize) -> Reply {
    api.post(NOTIFICATIONS, comment(number)).header("Idempotency-Key", &format!("comment-{number}")).await
}

async fn items_join_the_waiting_digest_once_and_start_a_new_one_after_its_claim(stack: Stack) {
    let (api, gate) = (launch(&stack).start().await, Gate::default());
    let held = gate.clone();
    let phone = Receiver::answering(move |_| Answer::ok().behind(&held)).await;
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}})).await.expect(201);
    api.put("/api/templates/comments", json!({"content": "{{ items | map(attribute='n') | join(',') }}"}))
        .await
        .expect(201);

    let first = add(&api, 1).await.expect(201);
    for number in [2, 1, 3, 2] {
        assert_eq!(
            pick(&add(&api, number).await.expect(200), &["id", "triggerTime"]),
            pick(&first, &["id", "triggerTime"])
        );
    }
    problem(api.post(NOTIFICATIONS, comment(9)).header("Idempotency-Key", "comment-2").await, 409, "key_in_use");
    for (field, other) in [("digest", "task-8"), ("contact", "bob"), ("channel", "inbox"), ("category", "news")] {
        let mut request = comment(9);
        request[field] = json!(other);
        let apart = api.post(NOTIFICATIONS, request).await.expect(201);
        assert_eq!(add(&api, 4).await.expect(200)["id"], first["id"]);
        api.delete(&path(&text(&apart["id"]))).await.expect(200);
    }
    api.patch(&path(&text(&first["id"])), json!({"triggerTime": "now"})).await.expect(200);
    assert_eq!(phone.wait_for(1).await[0].json()["content"], "1,2,3,4");

    assert_eq!(add(&api, 5).await.expect(201)["items"], json!([{"n": 5}]));
    assert_eq!(add(&api, 3).await.expect(200)["id"], first["id"]);
    gate.open();
}

#[tokio::test]
async fn a_full_digest_is_followed_by_another_and_one_that_would_hide_items_is_refused() {
    let api = launch(&Stack::sqlite().await).start().await;
    let item = for_ann(json!({"digest": "log", "delay": "1h", "data": {"text": "x".repeat(60_000)}}));
    for status in [201, 200, 200, 200, 201] {
        api.post(NOTIFICATIONS, item.clone()).await.expect(status);
    }
    for (fields, field, cause) in [
        (json!({"digest": "log", "channel": "inbox"}), "template", "required with digest"),
        (json!({"digest": "log", "contact": null, "channel": "log"}), "contact", "required with digest"),
        (json!({"digest": "log", "key": "one"}), "key", "Idempotency-Key"),
    ] {
        refused(api.post(NOTIFICATIONS, for_ann(fields)).await, field, cause);
    }
    refused(api.put("/api/notifications/by-key/one", item).await, "digest", "only for POST");
}
