//! Snoozing moves what waits, and copies what has gone out.

use serde_json::json;
use testbed::{Receiver, Stack};

use super::*;

testbed::on_both_databases!(
    a_snooze_moves_a_waiting_one_and_makes_one_copy_of_a_sent_one,
    a_snoozed_reminder_neither_outlasts_its_event_nor_survives_its_cancel,
    a_cancel_and_an_erasure_reach_a_copy_and_an_ack_does_not,
);

async fn a_snooze_moves_a_waiting_one_and_makes_one_copy_of_a_sent_one(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    let id = notify(&api, json!({"to": phone.url("/"), "key": "pill", "delay": "1d", "then": [{"after": "1h"}]})).await;
    assert_eq!(act(&api, &id, "snooze", json!({"delay": "0s"})).await.expect(200)["id"], id);
    ended(&api, &id).await;

    let copy = act(&api, &id, "snooze", json!({"delay": "1h"})).await.expect(201);
    assert_eq!(
        pick(&copy, &["status", "key", "content", "then"]),
        json!(["PENDING", null, "Stand up", [{"after": "1h"}]])
    );
    assert_eq!(step_after(&api, &id).await.unwrap()["status"], "CANCELLED");
    assert_eq!(act(&api, &id, "snooze", json!({"delay": "0s"})).await.expect(200)["id"], copy["id"]);
    assert_eq!(ended(&api, &text(&copy["id"])).await["status"], "SENT");
    assert_ne!(act(&api, &id, "snooze", json!({"delay": "1h"})).await.expect(201)["id"], copy["id"]);
    refused(act(&api, &id, "snooze", json!({})).await, "delay", "required");
}

async fn a_snoozed_reminder_neither_outlasts_its_event_nor_survives_its_cancel(stack: Stack) {
    let api = launch(&stack).start().await;
    let event = json!({"time": crate::api::hours_ago(-2), "reminders": [{"before": "1d", "ifPast": "send", "content": "Soon"}]});
    let id = text(&api.put("/api/events/visit", event).await.expect(201)["notifications"][0]["id"]);
    ended(&api, &id).await;
    problem(act(&api, &id, "snooze", json!({"delay": "3h"})).await, 409, "expired");
    let copy = text(&act(&api, &id, "snooze", json!({"delay": "1h"})).await.expect(201)["id"]);
    api.delete("/api/events/visit").await.expect(200);
    assert_eq!(read(&api, &copy).await["status"], "CANCELLED");
    problem(act(&api, &id, "snooze", json!({"delay": "1h"})).await, 409, "event_cancelled");
}

async fn a_cancel_and_an_erasure_reach_a_copy_and_an_ack_does_not(stack: Stack) {
    let api = launch(&stack).start().await;
    let doctor = token(&api, json!({"owner": "doctor", "scope": "inbox"})).await;
    for (undo, reason) in [("/api/notifications/by-key/call", "cancelled"), (ANN, "erased")] {
        let steps = json!([{"after": "0s", "contact": "doctor"}]);
        let id = notify(&api, json!({"channel": "inbox", "key": (undo != ANN).then_some("call"), "then": steps})).await;
        ended(&api, &id).await;
        let step = text(&ended(&api, &text(&step_after(&api, &id).await.unwrap()["id"])).await["id"]);
        let copy = text(&act(&doctor, &step, "snooze", json!({"delay": "1h"})).await.expect(201)["id"]);
        act(&doctor, &step, "ack", json!({})).await.expect(200);
        assert_eq!(read(&api, &copy).await["status"], "PENDING");
        api.delete(undo).await;
        let row = read(&api, &copy).await;
        assert_eq!((text(&row["reason"]).as_str(), row["content"].is_null()), (reason, undo == ANN));
    }
}
