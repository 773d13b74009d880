//! A change of a schedule or an event reaches everything of it that has not been sent, and nothing that has.

use serde_json::{Value, json};
use testbed::{Answer, Gate, Receiver, Stack, eventually};

use super::{HOUR, count, launch, now, path};
use crate::api::{self, id, list};

testbed::on_both_databases!(
    a_firing_that_waits_for_a_retry_goes_to_the_new_address,
    a_firing_that_is_being_tried_is_retried_at_the_new_address,
    deleting_a_schedule_cancels_more_than_ten_thousand_firings,
    a_reminder_that_waits_or_has_failed_goes_to_the_new_address,
    a_reminder_that_was_sent_early_or_moved_by_hand_stays_so,
    an_events_answer_lists_the_reminders_that_it_left_out,
    a_new_address_does_not_bring_back_a_cancelled_reminder,
);

async fn a_firing_that_waits_for_a_retry_goes_to_the_new_address(stack: Stack) {
    let (old, new) = (Receiver::answering(|_| Answer::status(503)).await, Receiver::start().await);
    let punctual = launch(&stack).set("retry_delays", "1h").start().await;
    let fields = json!({"content": "Digest", "title": "Old", "every": "1d", "to": old.url("/")});
    let schedule = punctual.post("/api/schedules", fields).await.expect(201);
    let firing = api::path(id(&punctual.post(&format!("{}/run", path(&schedule)), json!({})).await.expect(201)));
    eventually("it waits for a retry", async || punctual.get(&firing).await.json["lastError"] != Value::Null).await;
    let waiting = punctual.patch(&firing, json!({"content": "Edited by hand"})).await.expect(200);

    punctual.patch(&path(&schedule), json!({"to": new.url("/"), "title": "New"})).await.expect(200);
    assert_eq!(punctual.get(&firing).await.json["nextAttemptTime"], waiting["nextAttemptTime"]);
    punctual.patch(&firing, json!({"triggerTime": "now"})).await.expect(200);
    let arrived = new.wait_for(1).await[0].json();
    assert_eq!((&arrived["title"], &arrived["content"], old.count()), (&json!("New"), &json!("Edited by hand"), 1));
}

async fn a_firing_that_is_being_tried_is_retried_at_the_new_address(stack: Stack) {
    let (gate, new) = (Gate::default(), Receiver::start().await);
    let held = gate.clone();
    let old = Receiver::answering(move |_| Answer::status(503).behind(&held)).await;
    // With no reconciler to speak of, only the retry's own alarm can find it in its new lane.
    let launch = launch(&stack).set("retry_delays", "10ms").set("reconcile_every", "1d").set("send_timeout", "5m");
    let punctual = launch.start().await;
    let fields = json!({"content": "Digest", "every": "1d", "to": old.url("/")});
    let schedule = punctual.post("/api/schedules", fields).await.expect(201);
    let firing = punctual.post(&format!("{}/run", path(&schedule)), json!({})).await.expect(201);
    old.wait_for(1).await;
    punctual.patch(&path(&schedule), json!({"to": new.url("/")})).await.expect(200);
    gate.open();
    assert_eq!(punctual.wait_for_status(id(&firing), "SENT").await["attempts"], 2);
    assert_eq!((old.count(), new.count()), (1, 1));
}

async fn deleting_a_schedule_cancels_more_than_ten_thousand_firings(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let schedule = punctual.post("/api/schedules", json!({"content": "Digest", "every": "1d"})).await.expect(201);
    let file = format!("content,delay\n{}", "Digest,1d\n".repeat(10_050));
    punctual.request("POST", "/api/notifications/import").body(file).await.expect(201);
    let as_old_firings = "UPDATE notification SET schedule_id = (SELECT id FROM schedule), firing_time = numbered.place
        FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM notification) numbered
        WHERE notification.id = numbered.id";
    stack.database().execute(as_old_firings).await;
    punctual.delete(&path(&schedule)).await.expect(200);
    assert_eq!(count(&stack, "d.status = 'CANCELLED'").await, 10_050);
}

async fn a_reminder_that_waits_or_has_failed_goes_to_the_new_address(stack: Stack) {
    let old = Receiver::answering(|arrival| Answer::status(arrival.path[1..].parse().unwrap())).await;
    let (new, punctual) = (Receiver::start().await, launch(&stack).set("retry_delays", "1h").start().await);
    let time = now() + HOUR + 3000;
    let book = |key: &str, to: String| {
        let event = json!({"time": time, "defaults": {"content": key, "to": to}, "reminders": [{"before": "1h"}]});
        punctual.put(&format!("/api/events/{key}"), event)
    };
    book("waits", old.url("/503")).await.expect(201);
    let failed = book("failed", old.url("/410")).await.expect(201)["notifications"][0].take();
    punctual.wait_for_status(id(&failed), "FAILED").await;
    eventually("one waits for a retry", async || list(&punctual, "status=PENDING&cause=http_503").await.len() == 1)
        .await;

    book("waits", new.url("/")).await.expect(200);
    assert_eq!(new.wait_for(1).await[0].json()["content"], "waits");
    assert_eq!(book("failed", new.url("/")).await.expect(200)["notifications"][0]["status"], "FAILED");
    punctual.post(&format!("{}/retry", api::path(id(&failed))), json!({})).await.expect(200);
    assert_eq!(new.wait_for(2).await[1].json()["content"], "failed");

    // What has arrived is not sent again to yet another address.
    punctual.wait_for_status(id(&failed), "SENT").await;
    assert_eq!(book("failed", new.url("/third")).await.expect(200)["skipped"][0]["cause"], "past");
    assert_eq!(old.count(), 2);
}

async fn a_reminder_that_was_sent_early_or_moved_by_hand_stays_so(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let reminders = json!([{"before": "2d"}, {"before": "1d"}]);
    let event = json!({"time": "2037-06-01T10:30", "defaults": {"content": "Visit"}, "reminders": reminders});
    let booked = punctual.put("/api/events/visit", event.clone()).await.expect(201);
    let [early, moved] = [0, 1].map(|index| id(&booked["notifications"][index]));
    punctual.patch(&api::path(early), json!({"triggerTime": "now"})).await.expect(200);
    punctual.patch(&api::path(moved), json!({"triggerTime": "2037-05-31T18:00"})).await.expect(200);
    punctual.wait_for_status(early, "SENT").await;

    let before = list(&punctual, "").await;
    assert_eq!(punctual.put("/api/events/visit", event).await.expect(200)["notifications"], json!(before));
    assert_eq!(list(&punctual, "").await, before);
}

async fn an_events_answer_lists_the_reminders_that_it_left_out(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let reminders = json!([{"before": "1d"}, {"before": "24h"}, {"before": "0d", "at": "18:00"}, {"before": "20y"}]);
    let event = json!({"time": "2037-06-01T10:30", "defaults": {"content": "Visit"}, "reminders": reminders});
    let skipped = json!([
        {"index": 1, "cause": "duplicate", "triggerTime": "2037-05-31T10:30:00.000Z"},
        {"index": 2, "cause": "after_event", "triggerTime": "2037-06-01T18:00:00.000Z"},
        {"index": 3, "cause": "past", "triggerTime": "2017-06-01T10:30:00.000Z"},
    ]);
    assert_eq!(punctual.put("/api/events/visit", event).await.expect(201)["skipped"], skipped);
}

async fn a_new_address_does_not_bring_back_a_cancelled_reminder(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let book = |to: &str| {
        let reminders = json!([{"before": "1d", "content": "Visit", "to": to}]);
        punctual.put("/api/events/visit", json!({"time": "2037-06-01T10:30", "reminders": reminders}))
    };
    let first = book("https://example.com/old").await.expect(201);
    punctual.delete(&api::path(id(&first["notifications"][0]))).await.expect(200);
    assert_eq!(book("https://example.com/new").await.expect(200)["skipped"][0]["cause"], "ended");
    assert!(list(&punctual, "status=PENDING").await.is_empty());
}
