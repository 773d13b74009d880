//! What is stored in a form that this version cannot read harms nothing else.

use serde_json::json;
use testbed::{Receiver, Stack, eventually};

use super::steps::*;
use crate::api;

testbed::on_both_databases!(
    a_row_with_an_unreadable_window_fails_alone_and_can_be_listed_and_cancelled,
    an_unreadable_schedule_is_listed_as_such_and_can_be_deleted,
    a_schedule_that_is_unreadable_for_a_while_fires_at_its_time_and_at_no_other,
);

async fn a_row_with_an_unreadable_window_fails_alone_and_can_be_listed_and_cancelled(stack: Stack) {
    let (receiver, punctual) = (Receiver::start().await, launch(&stack).set("reconcile_every", "200ms").start().await);
    let fields = json!({"to": receiver.url("/hook"), "delay": "1h"});
    let mut ids = create_many(&punctual, 21, fields.clone()).await;
    let (due_together, waiting) = (ids.remove(0), create(&punctual, fields).await);
    let window = r#"{"window": {"from": "00:00", "to": "23:59", "holidays": "DE"}, "zone": "UTC"}"#;
    let both = "id IN ((SELECT id FROM delivery ORDER BY id LIMIT 1), (SELECT id FROM delivery WHERE NOT bulk))";
    let database = stack.database();
    database.execute(&format!("UPDATE notification SET send_window = '{window}' WHERE {both}")).await;
    database.execute("UPDATE delivery SET due = due - 3700000 WHERE bulk").await;

    until_count(&stack, "SENT", 20).await;
    assert_eq!(punctual.wait_for_status(&due_together, "FAILED").await["lastError"]["code"], "unreadable_row");
    assert_eq!(receiver.arrivals().iter().filter(|arrival| ids.contains(&id_of(arrival))).count(), receiver.count());
    assert_eq!(api::list(&punctual, "").await.len(), 22);
    for id in [due_together, waiting] {
        assert_eq!(punctual.delete(&path(&id)).await.expect(200)["status"], "CANCELLED");
    }
}

async fn a_schedule_that_is_unreadable_for_a_while_fires_at_its_time_and_at_no_other(stack: Stack) {
    let (receiver, punctual) = (Receiver::start().await, launch(&stack).start().await);
    for key in ["broken", "sound"] {
        let fields = json!({"key": key, "content": key, "every": "1d", "startTime": "2099-01-01T00:00Z", "to": receiver.url("/")});
        punctual.post("/api/schedules", fields).await.expect(201);
    }
    let (database, time) = (stack.database(), jiff::Timestamp::now().as_millisecond());
    let garble = "UPDATE schedule SET definition = '?' || definition WHERE caller_key = 'broken'";
    database.execute(&format!("{garble}; UPDATE schedule SET next_time = {time}")).await;
    punctual.wait_for_log("1 schedules cannot be read").await;
    assert_eq!(receiver.wait_for(1).await[0].json()["content"], "sound");

    database.execute("UPDATE schedule SET definition = substr(definition, 2) WHERE caller_key = 'broken'").await;
    let late = receiver.wait_for(2).await[1].json();
    assert_eq!((&late["content"], millis(&late["triggerTime"])), (&json!("broken"), time));
    eventually("both wait for 2099", async || database.number("SELECT min(next_time) FROM schedule").await > time * 2)
        .await;
    assert_eq!(database.number("SELECT count(*) FROM notification").await, 2);
}

async fn an_unreadable_schedule_is_listed_as_such_and_can_be_deleted(stack: Stack) {
    let punctual = launch(&stack).start().await;
    for key in ["broken", "sound"] {
        punctual.post("/api/schedules", json!({"key": key, "content": key, "every": "50s"})).await.expect(201);
    }
    stack.database().execute("UPDATE schedule SET definition = '{}' WHERE caller_key = 'broken'").await;
    let items = punctual.get("/api/schedules").await.expect(200)["items"].take();
    assert_eq!([&items[0]["key"], &items[0]["status"], &items[1]["status"]], ["broken", "UNREADABLE", "ACTIVE"]);

    let broken = format!("/api/schedules/{}", text(&items[0]["id"]));
    api::problem(punctual.post(&format!("{broken}/pause"), json!({})).await, 409, "unreadable");
    assert_eq!(punctual.delete(&broken).await.expect(200)["status"], "DELETED");
    let firings = api::list(&punctual, &format!("scheduleId={}", text(&items[0]["id"]))).await;
    assert!(!firings.is_empty() && firings.iter().all(|firing| firing["status"] == "CANCELLED"), "{firings:?}");
}
