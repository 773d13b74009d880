use serde_json::{Value, json};
use testbed::{Receiver, Stack, eventually};
use tokio::task::JoinSet;

use super::{HOUR, count, launch, millis, now};

testbed::on_both_databases!(
    one_put_books_rewords_or_moves_all_reminders,
    the_highest_version_stands_even_after_a_cancel,
    concurrent_writes_leave_the_highest_version_and_no_other_reminder,
    a_sent_reminder_is_not_sent_again_and_a_cancel_says_so,
);

const VISIT: &str = "/api/events/visit-42";

fn visit(version: i64, time: &str, content: &str) -> Value {
    json!({"time": time, "timeZone": "Europe/Berlin", "version": version, "defaults": {"content": content},
           "reminders": [{"before": "7d"}, {"before": "1d", "at": "18:00"}, {"before": "2h"}]})
}

fn each(event: &Value, field: &str) -> Vec<Value> {
    event["notifications"].as_array().unwrap().iter().map(|notification| notification[field].clone()).collect()
}

async fn one_put_books_rewords_or_moves_all_reminders(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let booked = punctual.put(VISIT, visit(1, "2037-06-01T10:30", "Soon")).await.expect(201);
    let times = ["2037-05-25T08:30:00.000Z", "2037-05-31T16:00:00.000Z", "2037-06-01T06:30:00.000Z"];
    assert_eq!(each(&booked, "triggerTime"), times);
    assert_eq!(each(&booked, "eventId"), vec![booked["id"].clone(); 3]);
    assert_eq!(punctual.get(VISIT).await.expect(200), booked);
    assert_eq!(punctual.put(VISIT, booked.clone()).await.expect(200), booked);
    punctual.get(VISIT).query("app", "other").await.expect(404);

    let mut rewording = visit(2, "2037-06-01T10:30", "Bring your card");
    rewording["defaults"]["window"] = json!({"from": "09:00", "to": "21:00"});
    let reworded = punctual.put(VISIT, rewording).await.expect(200);
    assert_eq!(each(&reworded, "id"), each(&booked, "id"));
    assert_eq!(each(&reworded, "content"), ["Bring your card"; 3]);
    assert_eq!(each(&reworded, "nextAttemptTime"), [times[0], times[1], "2037-06-01T07:00:00.000Z"]);

    // The evening before is still the evening before, but now expires later.
    let moved = punctual.put(VISIT, visit(3, "2037-06-01T15:00", "Moved")).await.expect(200);
    let kept: Vec<bool> = each(&moved, "id").iter().zip(each(&booked, "id")).map(|(new, old)| *new == old).collect();
    assert_eq!(kept, [false, true, false]);
    let live = format!("status = 'PENDING' AND content = 'Moved' AND expire_time = {}", millis(&moved["time"]));
    assert_eq!((count(&stack, &live).await, count(&stack, "status = 'CANCELLED'").await), (3, 2));

    // At 18:00, "1d" and "1d at 18:00" are one reminder, and 19:00 is too late for any.
    let mut evening = visit(4, "2037-06-01T18:00", "Evening");
    evening["reminders"] = json!([{"before": "1d"}, {"before": "1d", "at": "18:00"}, {"before": "0d", "at": "19:00"}]);
    assert_eq!(each(&punctual.put(VISIT, evening).await.expect(200), "id"), [each(&booked, "id")[1].clone()]);

    for (reminder, field) in [
        (json!({"before": "0s"}), "reminders[0].before"),
        (json!({"before": "1h", "delay": "5s"}), "reminders[0].delay"),
        (json!({"before": "1h", "key": "k"}), "reminders[0].key"),
        (json!({"before": "1h", "at": "6pm"}), "reminders[0].at"),
    ] {
        let mut request = visit(5, "2037-06-01T18:00", "Bad");
        request["reminders"] = json!([reminder]);
        assert_eq!(punctual.put(VISIT, request).await.expect(400)["field"], field);
    }
}

async fn the_highest_version_stands_even_after_a_cancel(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = |version| visit(version, "2037-06-01T10:30", "Soon");
    let refusal = async |request: Value| punctual.put(VISIT, request).await.expect(409)["code"].clone();
    punctual.delete(VISIT).await.expect(404);
    // A cancel that overtook its booking.
    punctual.delete(VISIT).query("version", "2").await.expect(200);
    assert_eq!(refusal(request(1)).await, "stale_version");

    punctual.put(VISIT, request(3)).await.expect(201);
    assert_eq!(punctual.delete(VISIT).query("version", "2").await.expect(409)["code"], "stale_version");
    let cancelled = punctual.delete(VISIT).await.expect(200);
    assert_eq!((&cancelled["status"], each(&cancelled, "stopped")), (&json!("CANCELLED"), vec![json!(true); 3]));
    assert_eq!(punctual.delete(VISIT).await.expect(200), cancelled);
    assert_eq!(punctual.put(VISIT, request(3)).await.expect(200), cancelled);
    assert_eq!(refusal(request(2)).await, "stale_version");
    assert_eq!(refusal(visit(3, "2037-06-01T10:30", "Other words")).await, "version_in_use");
    assert_eq!(refusal(json!({"time": "2037-06-01T10:30", "reminders": []})).await, "version_required");
    assert_eq!(count(&stack, "status = 'PENDING'").await, 0);

    assert_eq!(each(&punctual.put(VISIT, request(4)).await.expect(200), "status"), ["PENDING"; 3]);
}

async fn concurrent_writes_leave_the_highest_version_and_no_other_reminder(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let mut writes = JoinSet::new();
    // Every version from 1 to 22, twice and out of order. Each fifth is a cancel.
    for version in (1..46).map(|n| n * 7 % 23).filter(|version| *version > 0) {
        let request = match version % 5 {
            0 => punctual.delete(VISIT).query("version", &version.to_string()),
            _ => {
                punctual.put(VISIT, visit(version, &format!("2037-06-01T1{}:00", version % 3), &format!("v{version}")))
            }
        };
        writes.spawn(async move { request.await.status });
    }
    let statuses = writes.join_all().await;
    assert!(statuses.iter().all(|status| [200, 201, 409].contains(status)), "{statuses:?}");
    assert_eq!(statuses.iter().filter(|status| **status == 201).count(), 1);

    let event = punctual.get(VISIT).await.expect(200);
    assert_eq!((&event["version"], each(&event, "content")), (&json!(22), vec![json!("v22"); 3]));
    assert_eq!(each(&event, "status"), ["PENDING"; 3]);
    assert_eq!(count(&stack, "status <> 'CANCELLED'").await, 3);
}

async fn a_sent_reminder_is_not_sent_again_and_a_cancel_says_so(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    let request = |time: i64, content: &str| {
        json!({"time": time, "defaults": {"content": content, "to": receiver.url("/hook")},
               "reminders": [{"before": "3h"}, {"before": "2h"}, {"before": "1h"}]})
    };
    // The first has passed, and the second is a moment away. A slow request misses that too, and is made again.
    let mut time = 0;
    eventually("the second is booked in time", async || {
        time = now() + 2 * HOUR + 1500;
        each(&punctual.put(VISIT, request(time, "Soon")).await.json, "id").len() == 2
    })
    .await;
    let sent = receiver.wait_for(1).await[0].json();
    punctual.wait_for_status(sent["id"].as_str().unwrap(), "SENT").await;

    let reworded = punctual.put(VISIT, request(time, "Very soon")).await.expect(200);
    assert_eq!(each(&reworded, "content"), ["Soon", "Very soon"]);
    assert_eq!(each(&punctual.delete(VISIT).await.expect(200), "stopped"), [false, true]);
    assert_eq!(each(&punctual.put(VISIT, request(time, "Back on")).await.expect(200), "status"), ["SENT", "PENDING"]);
    assert_eq!(receiver.count(), 1);
}

testbed::on_both_databases!(
    a_reminder_whose_window_opens_too_late_says_so,
    a_cancelled_reminder_stays_cancelled_past_the_retention
);

async fn a_reminder_whose_window_opens_too_late_says_so(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let reminder = json!({"before": "2h", "content": "Soon", "window": {"from": "08:00", "to": "21:00"}});
    let booked = punctual
        .put("/api/events/early", json!({"time": "2037-06-01T08:00", "reminders": [reminder]}))
        .await
        .expect(201);
    assert_eq!(each(&booked, "nextAttemptTime"), [Value::Null]);
    assert_eq!(
        booked["skipped"],
        json!([{"index": 0, "triggerTime": "2037-06-01T06:00:00.000Z", "cause": "outside_window"}])
    );
}

async fn a_cancelled_reminder_stays_cancelled_past_the_retention(stack: Stack) {
    let punctual = launch(&stack).set("retention", "1s").set("reconcile_every", "200ms").start().await;
    let event = |content| json!({"time": "2037-06-01T08:00", "reminders": [{"before": "1d", "content": content}]});
    let reminder = punctual.put("/api/events/kept", event("Visit")).await.expect(201)["notifications"][0].take();
    let plain = punctual.post("/api/notifications", json!({"content": "Plain", "delay": "1d"})).await.expect(201);
    for row in [&reminder, &plain] {
        punctual.delete(&format!("/api/notifications/{}", row["id"].as_str().unwrap())).await.expect(200);
    }
    testbed::eventually("what ended later is pruned", async || count(&stack, "n.content = 'Plain'").await == 0).await;
    assert_eq!(each(&punctual.put("/api/events/kept", event("Your visit")).await.expect(200), "status"), ["CANCELLED"]);
}
