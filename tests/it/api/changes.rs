//! Editing, cancelling and retrying one notification.

use futures_util::future::join_all;
use serde_json::{Value, json};
use testbed::{Answer, Gate, Receiver, Stack, eventually_some};

use super::*;

testbed::on_both_databases!(
    a_patch_changes_the_given_fields_and_no_others,
    a_cancel_says_truly_whether_it_came_in_time,
    a_failed_one_shows_its_attempts_and_can_be_retried,
);

async fn a_patch_changes_the_given_fields_and_no_others(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    let fields = json!({
        "to": receiver.url("/old"), "title": "T", "key": "k", "data": {"n": 1}, "timeZone": "Europe/Berlin",
        "expiresAfter": "1h", "window": {"from": "00:00", "to": "24:00"},
    });
    let mut row = create(&punctual, fields).await;
    let url = path(id(&row));
    assert_eq!(punctual.patch(&url, row.clone()).await.expect(200), row, "an answer can be sent back");

    let moved = punctual.patch(&url, json!({"triggerTime": "2037-06-01T10:30", "title": null})).await.expect(200);
    let time = json!("2037-06-01T08:30:00.000Z");
    (row["triggerTime"], row["nextAttemptTime"], row["title"]) = (time.clone(), time, Value::Null);
    (row["changedBy"], row["expireTime"]) = ("admin".into(), "2037-06-01T09:30:00.000Z".into());
    assert_eq!(moved, row);
    for (patch, field, cause) in [
        (json!({"key": "other"}), "key", "cannot be changed"),
        (json!({"content": null, "data": null}), "content", "required"),
        (json!({"title": "New", "channel": "webhook", "to": "nowhere"}), "to", "URL"),
    ] {
        refused(punctual.patch(&url, patch).await, field, cause);
    }
    assert_eq!(punctual.get(&url).await.expect(200), row);

    let edits = [json!({"content": "C"}), json!({"title": "T"}), json!({"group": "G"}), json!({"data": {"n": 2}})];
    join_all(edits.map(async |edit| punctual.patch(&url, edit).await.expect(200))).await;
    punctual.patch(&url, json!({"delay": "0s", "to": receiver.url("/new")})).await.expect(200);
    let arrival = &receiver.wait_for(1).await[0];
    let body = arrival.json();
    assert_eq!(json!([body["content"], body["title"], body["group"], body["data"]["n"]]), json!(["C", "T", "G", 2]));
    assert_eq!(arrival.path, "/new");
    punctual.wait_for_status(id(&row), "SENT").await;
    assert!(problem(punctual.patch(&url, json!({"delay": "1h"})).await, 409, "not_pending").contains("SENT"));
}

async fn a_cancel_says_truly_whether_it_came_in_time(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::status(503).behind(&gate);
    let receiver = Receiver::answering(move |arrival| match arrival.path.as_str() {
        "/held" => held.clone(),
        "/reset" => Answer::reset(),
        _ => Answer::status(503),
    })
    .await;
    let punctual = launch(&stack).set("retry_delays", "1h").set("send_timeout", "2m").set("lease", "4m").start().await;
    let send_to = |path| create(&punctual, json!({"delay": "0s", "to": receiver.url(path)}));
    let failed_once = async |row: &Value| {
        let read = async || Some(punctual.get(&path(id(row))).await.json).filter(|row| row["lastError"].is_object());
        eventually_some("an attempt has failed", read).await
    };

    let sending = send_to("/held").await;
    receiver.wait_for(1).await;
    problem(punctual.delete(&path(id(&sending))).await, 409, "being_sent");
    gate.open();
    assert_eq!(punctual.wait_for_status(id(&sending), "CANCELLED").await["attempts"], 1);

    let backing_off = failed_once(&send_to("/busy").await).await;
    let reworded = punctual.patch(&path(id(&backing_off)), json!({"content": "New"})).await.expect(200);
    assert_eq!(reworded["nextAttemptTime"], backing_off["nextAttemptTime"]);
    for _ in 0..2 {
        let cancelled = punctual.delete(&path(id(&backing_off))).await.expect(200);
        assert_eq!((&cancelled["status"], &cancelled["nextAttemptTime"]), (&json!("CANCELLED"), &Value::Null));
    }

    let unanswered = failed_once(&send_to("/reset").await).await;
    problem(punctual.delete(&path(id(&unanswered))).await, 409, "may_have_been_sent");
    assert_eq!(punctual.get(&path(id(&unanswered))).await.expect(200)["status"], "CANCELLED");

    let sent = create(&punctual, json!({"delay": "0s"})).await;
    punctual.wait_for_status(id(&sent), "SENT").await;
    problem(punctual.delete(&path(id(&sent))).await, 409, "already_sent");
}

async fn a_failed_one_shows_its_attempts_and_can_be_retried(stack: Stack) {
    let receiver = Receiver::answering(|arrival| Answer::status([500, 410, 500, 200, 410][arrival.index])).await;
    let punctual = launch(&stack).set("retry_delays", "10ms").start().await;
    let row = create(&punctual, json!({"delay": "0s", "to": receiver.url("/")})).await;
    let retry = |row: &Value| punctual.request("POST", &format!("{}/retry", path(id(row))));
    assert_eq!(punctual.wait_for_status(id(&row), "FAILED").await["lastError"]["code"], "http_410");
    assert_eq!(list_ids(&punctual, "cause=http_410").await, [id(&row)]);
    assert!(list(&punctual, "cause=http_500").await.is_empty(), "only the last attempt is the cause");

    assert_eq!(retry(&row).await.expect(200)["status"], "PENDING");
    assert_eq!(punctual.wait_for_status(id(&row), "SENT").await["attempts"], 4);
    let attempts = punctual.get(&format!("{}/attempts", path(id(&row)))).await.expect(200);
    let attempts = attempts["items"].as_array().unwrap().iter().map(|it| json!([it["number"], it["code"]]));
    assert_eq!(json!(attempts.collect::<Vec<_>>()), json!([[1, "http_500"], [2, "http_410"], [3, "http_500"]]));
    problem(retry(&row).await, 409, "not_failed");

    let stale = create(&punctual, json!({"delay": "0s", "to": receiver.url("/"), "expiresAfter": "1h"})).await;
    punctual.wait_for_status(id(&stale), "FAILED").await;
    stack.database().execute("UPDATE delivery SET expire_time = trigger_time - 1").await;
    problem(retry(&stale).await, 409, "expired");
}
