//! Edits that meet a single firing or reminder.

use serde_json::{Value, json};
use testbed::{Punctual, Stack};

use super::{HOUR, count, launch, millis, now, path, schedules::shut_window};

testbed::on_both_databases!(
    a_moved_firing_loses_its_deadline_and_outlasts_an_edit_of_its_schedule,
    a_firing_that_waits_for_its_window_takes_an_edit_and_is_not_doubled,
    a_moved_reminder_never_outlasts_its_event,
);

async fn first_firing(punctual: &Punctual, schedule: &Value) -> String {
    let list = punctual.get("/api/notifications").query("scheduleId", schedule["id"].as_str().unwrap()).await;
    format!("/api/notifications/{}", list.expect(200)["items"][0]["id"].as_str().unwrap())
}

async fn a_moved_firing_loses_its_deadline_and_outlasts_an_edit_of_its_schedule(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = json!({"content": "Hello", "every": "1h", "startTime": now() + 55_000, "misfire": "skip"});
    let schedule = punctual.post("/api/schedules", request).await.expect(201);
    let firing = first_firing(&punctual, &schedule).await;

    let mut moved = punctual.patch(&firing, json!({"delay": "3h"})).await.expect(200);
    assert_eq!(moved["nextAttemptTime"], moved["triggerTime"]);
    punctual.patch(&path(&schedule), json!({"title": "New"})).await.expect(200);
    moved["title"] = json!("New");
    assert_eq!(punctual.get(&firing).await.expect(200), moved);
    assert_eq!([count(&stack, "TRUE").await, count(&stack, "expire_time IS NULL").await], [1, 1]);

    let never = json!({"cron": "0 0 1 1 1 ? 2020"});
    assert_eq!(punctual.patch(&path(&schedule), never).await.expect(400)["code"], "invalid_field");
}

async fn a_firing_that_waits_for_its_window_takes_an_edit_and_is_not_doubled(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = json!({"content": "old", "every": "1d", "startTime": "now", "window": shut_window()});
    let schedule = punctual.post("/api/schedules", request).await.expect(201);
    let firing = first_firing(&punctual, &schedule).await;

    punctual.patch(&path(&schedule), json!({"content": "new"})).await.expect(200);
    let waiting = punctual.get(&firing).await.expect(200);
    assert_eq!((&waiting["status"], &waiting["content"]), (&json!("PENDING"), &json!("new")));

    punctual.patch(&path(&schedule), json!({"startTime": now() + 55_000})).await.expect(200);
    assert_eq!(punctual.get(&firing).await.expect(200)["status"], "CANCELLED");
    assert_eq!(count(&stack, "status = 'PENDING'").await, 1);
}

async fn a_moved_reminder_never_outlasts_its_event(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let defaults = json!({"content": "Soon", "expiresAfter": "10m"});
    let request = json!({"time": now() + 2 * HOUR, "defaults": defaults, "reminders": [{"before": "1h"}]});
    let event = punctual.put("/api/events/visit", request).await.expect(201);
    let reminder = format!("/api/notifications/{}", event["notifications"][0]["id"].as_str().unwrap());

    assert_eq!(punctual.patch(&reminder, json!({"delay": "5h"})).await.expect(200)["nextAttemptTime"], Value::Null);
    assert_eq!(count(&stack, &format!("expire_time <= {}", millis(&event["time"]))).await, 1);
}

#[tokio::test]
async fn no_firing_waits_into_a_skipped_date() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let request = json!({"cron": "0 22 * * *", "after": "2037-12-24T00:00", "count": 2, "skipDates": ["2037-12-25"],
                         "window": {"from": "08:00", "to": "12:00"}});
    let preview = punctual.post("/api/schedules/preview", request).await.expect(200);
    assert_eq!(preview["times"], json!(["2037-12-26T22:00:00.000Z", "2037-12-27T22:00:00.000Z"]));
}
