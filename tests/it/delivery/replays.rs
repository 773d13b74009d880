//! What was replaced or deleted, or may have arrived, is not sent by a replay.

use serde_json::{Value, json};
use testbed::{Answer, Receiver, Stack, eventually};

use crate::api::{create, id, launch, path, problem, request};

testbed::on_both_databases!(
    a_replay_of_all_sends_nothing_that_was_replaced_or_deleted_or_may_have_arrived,
    a_cancel_after_a_server_error_does_not_claim_that_nothing_arrived,
    a_shift_to_later_does_not_cut_short_the_wait_for_a_retry,
);

/// Answers with the status that the path names.
async fn refuser() -> Receiver {
    Receiver::answering(|arrival| Answer::status(arrival.path[1..].parse().unwrap())).await
}

async fn a_replay_of_all_sends_nothing_that_was_replaced_or_deleted_or_may_have_arrived(stack: Stack) {
    let (punctual, receiver) = (launch(&stack).start().await, refuser().await);
    let gone = json!({"to": receiver.url("/410"), "delay": "0s"});
    let plain = create(&punctual, gone.clone()).await;
    let replaced = punctual.put(&path("by-key/order"), request(gone)).await.expect(201);
    let once = json!({"to": receiver.url("/500"), "delay": "0s", "maxAttempts": 1, "group": "once"});
    let once = create(&punctual, once).await;
    let fields = json!({"content": "Digest", "every": "1d", "to": receiver.url("/410")});
    let schedule = format!("/api/schedules/{}", id(&punctual.post("/api/schedules", fields).await.expect(201)));
    let firing = punctual.post(&format!("{schedule}/run"), json!({})).await.expect(201);
    for row in [&plain, &replaced, &once, &firing] {
        punctual.wait_for_status(id(row), "FAILED").await;
    }
    punctual.put(&path("by-key/order"), request(json!({}))).await.expect(201);
    punctual.delete(&schedule).await.expect(200);
    receiver.answer_with(|_| Answer::ok());

    let replay = punctual.run(&["dead", "replay", "--all", "--json"]).await;
    assert_eq!(replay.json(), json!({"affected": 1, "uncertain": 1}));
    let retried = punctual.post("/api/groups/once/retry", json!({})).await.expect(200);
    assert_eq!(retried, json!({"affected": 0, "uncertain": 1}));
    for (row, status) in [(&plain, "SENT"), (&replaced, "CANCELLED"), (&firing, "CANCELLED"), (&once, "FAILED")] {
        punctual.wait_for_status(id(row), status).await;
    }
    assert_eq!(receiver.count(), 5);

    punctual.run(&["dead", "replay", "--all", "--uncertain"]).await.expect_success();
    punctual.wait_for_status(id(&once), "SENT").await;
}

async fn a_cancel_after_a_server_error_does_not_claim_that_nothing_arrived(stack: Stack) {
    let (punctual, receiver) = (launch(&stack).set("retry_delays", "1h").start().await, refuser().await);
    for (status, is_unknown) in [(500, true), (502, true), (504, true), (524, true), (503, false), (408, false)] {
        let row = path(id(&create(&punctual, json!({"to": receiver.url(&format!("/{status}")), "delay": "0s"})).await));
        eventually("it has failed once", async || punctual.get(&row).await.json["lastError"] != Value::Null).await;
        match is_unknown {
            true => drop(problem(punctual.delete(&row).await, 409, "may_have_been_sent")),
            false => drop(punctual.delete(&row).await.expect(200)),
        }
        assert_eq!(punctual.get(&row).await.json["status"], "CANCELLED");
    }
}

async fn a_shift_to_later_does_not_cut_short_the_wait_for_a_retry(stack: Stack) {
    let (punctual, receiver) = (launch(&stack).set("retry_delays", "6h").start().await, refuser().await);
    let row = path(id(&create(&punctual, json!({"to": receiver.url("/503"), "delay": "0s", "group": "sale"})).await));
    eventually("it has failed once", async || punctual.get(&row).await.json["lastError"] != Value::Null).await;
    let retry_time = punctual.get(&row).await.json["nextAttemptTime"].take();
    punctual.post("/api/groups/sale/shift", json!({"by": "1s"})).await.expect(200);
    assert_eq!(punctual.get(&row).await.json["nextAttemptTime"], retry_time);
}
