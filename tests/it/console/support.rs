//! The parts of the API with which a person checks a change first, or mends a failure.

use serde_json::json;
use testbed::{Answer, Receiver, Stack};

use super::{launch, schedule};

testbed::on_both_databases!(a_retry_with_a_body_changes_and_retries_or_does_neither);
async fn a_retry_with_a_body_changes_and_retries_or_does_neither(stack: Stack) {
    let (gone, right) = (Receiver::answering(|_| Answer::status(410)).await, Receiver::start().await);
    let punctual = launch(&stack).start().await;
    let ids = schedule(&punctual, "", 2, json!({"content": "Old", "delay": "0s", "to": gone.url("/a")})).await;
    let retry = async |index: usize, body| {
        punctual.wait_for_status(&ids[index], "FAILED").await;
        punctual.post(&format!("/api/notifications/{}/retry", ids[index]), body).await
    };
    assert_eq!(retry(0, json!({"to": "nowhere", "channel": "webhook"})).await.expect(400)["field"], "to");
    retry(0, json!({"to": right.url("/b"), "content": "New"})).await.expect(200);
    assert_eq!(right.wait_for(1).await[0].json()["content"], "New");

    let later = retry(1, json!({"triggerTime": "2037-03-01T09:00Z"})).await.expect(200);
    assert_eq!([&later["status"], &later["nextAttemptTime"]], ["PENDING", "2037-03-01T09:00:00.000Z"]);
    assert_eq!(gone.count(), 2);
}

testbed::on_both_databases!(dismissing_failures_takes_only_those_that_match_and_leaves_their_fallbacks);
async fn dismissing_failures_takes_only_those_that_match_and_leaves_their_fallbacks(stack: Stack) {
    let gone = Receiver::answering(|_| Answer::status(410)).await;
    let punctual = launch(&stack).start().await;
    let then = json!([{"channel": "log"}, {"channel": "log", "after": "1h"}]);
    let failing = json!({"content": "a", "delay": "0s", "to": gone.url("/a"), "then": then});
    let (id, other) = (
        schedule(&punctual, "", 1, failing.clone()).await.remove(0),
        schedule(&punctual, "?app=shop", 1, failing).await.remove(0),
    );
    let statuses = async |id: &str| {
        let chain = punctual.get(&format!("/api/notifications/{id}/chain")).await.expect(200);
        chain["items"].as_array().unwrap().iter().map(|step| step["status"].clone()).collect::<Vec<_>>()
    };
    for id in [&id, &other] {
        testbed::eventually("the chain waits", async || statuses(id).await == ["FAILED", "SENT", "PENDING"]).await;
    }
    let too_early = json!({"until": "2020-01-01T00:00Z"});
    assert_eq!(punctual.post("/api/failures/cancel", too_early).await.expect(200)["affected"], 0);
    assert_eq!(punctual.post("/api/failures/cancel", json!({"app": "default"})).await.expect(200)["affected"], 1);
    assert_eq!(statuses(&id).await, ["CANCELLED", "SENT", "PENDING"]);
    assert_eq!(statuses(&other).await, ["FAILED", "SENT", "PENDING"]);
}

#[tokio::test]
async fn a_dry_run_resolves_the_time_in_the_contacts_zone_and_saves_nothing() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let contact = json!({"timeZone": "Asia/Tokyo", "window": {"from": "10:00", "to": "18:00"}});
    punctual.put("/api/contacts/ann", contact).await.expect(201);
    let request = json!({"content": "a", "contact": "ann", "channel": "log", "triggerTime": "2037-03-01T09:00", "expiresAfter": "2h"});
    let foreseen = punctual.post("/api/notifications?dryRun=true", request).await.expect(200);
    let times = ["triggerTime", "nextAttemptTime", "expireTime"].map(|name| foreseen[name].clone());
    assert_eq!(times, [0, 1, 2].map(|hour| format!("2037-03-01T0{hour}:00:00.000Z")));
    assert_eq!(stack.database().number("SELECT count(*) FROM notification").await, 0);
}

testbed::on_both_databases!(a_dry_run_of_a_patch_answers_as_the_patch_would_and_changes_nothing);
async fn a_dry_run_of_a_patch_answers_as_the_patch_would_and_changes_nothing(stack: Stack) {
    let punctual = launch(&stack).start().await;
    for (route, timing) in [("notifications", "delay"), ("schedules", "every")] {
        let made = punctual
            .post(&format!("/api/{route}"), json!({"content": "Old", "key": "k", timing: "9h"}))
            .await
            .expect(201);
        for name in [made["id"].as_str().unwrap(), "by-key/k"] {
            let path = format!("/api/{route}/{name}");
            let foreseen =
                punctual.patch(&format!("{path}?dryRun=true"), json!({"content": "New", timing: "1s"})).await;
            assert_eq!(foreseen.expect(200)["content"], "New");
            assert_eq!(punctual.get(&path).await.expect(200), made);
        }
    }
    assert_eq!(stack.database().number("SELECT count(*) FROM notification").await, 1);
}
