//! What is sent after downtime.

use punctual_shared::domain::Moment;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::{HOUR, count, launch, millis, now};

testbed::on_both_databases!(
    misfire_governs_firings_whether_or_not_they_were_prepared,
    a_firing_that_was_on_time_loses_its_deadline,
    a_firing_that_is_moved_past_its_deadline_waits_for_its_new_time,
);

async fn misfire_governs_firings_whether_or_not_they_were_prepared(stack: Stack) {
    let receiver = Receiver::start().await;
    let mut punctual = launch(&stack).start().await;
    // Each of the first three has all its 10 firings prepared, and each of the others has 300, most of them not.
    let start = (now() / 1000 + 50) * 1000;
    for (size, seconds) in [("short", 9), ("long", 299)] {
        for misfire in ["once", "skip", "all"] {
            let request = json!({"content": format!("{size} {misfire}"), "misfire": misfire, "cron": "* * * * * *",
                                 "startTime": start, "endTime": start + seconds * 1000, "to": receiver.url("/hook")});
            punctual.post("/api/schedules", request).await.expect(201);
        }
    }
    punctual.stop().await;
    let prepared = count(&stack, "content = 'long all'").await as usize;

    // Two hours pass.
    let back = |columns: &[&str]| {
        columns.iter().map(|column| format!("{column} = {column} - {}", 2 * HOUR)).collect::<Vec<_>>().join(", ")
    };
    for (table, columns) in [
        ("notification", &["trigger_time", "firing_time"][..]),
        ("delivery", &["trigger_time", "due", "misfire_time"]),
        ("schedule", &["next_time", "finish_time"]),
    ] {
        stack.database().execute(&format!("UPDATE {table} SET {}", back(columns))).await;
    }
    for time in [start, start + 9000, start + 299_000].map(Moment) {
        let earlier = Moment(time.0 - 2 * HOUR);
        stack
            .database()
            .execute(&format!("UPDATE schedule SET definition = replace(definition, '{time}', '{earlier}')"))
            .await;
    }

    punctual.restart().await;
    let unprepared = "SELECT count(*) FROM schedule WHERE next_time IS NOT NULL";
    eventually("all are advanced", async || stack.database().number(unprepared).await == 0).await;
    eventually("all are finished", async || count(&stack, "stage = 'OPEN'").await == 0).await;
    let sent = |content: &str| {
        let bodies =
            receiver.arrivals().into_iter().map(|arrival| arrival.json()).filter(|body| body["content"] == content);
        let mut seconds: Vec<i64> =
            bodies.map(|body| (millis(&body["triggerTime"]) + 2 * HOUR - start) / 1000).collect();
        seconds.sort();
        seconds
    };
    assert_eq!((sent("short once"), sent("long once")), (vec![9], vec![299]));
    assert_eq!((sent("short skip").len(), sent("long skip").len()), (0, 0));
    assert_eq!(sent("short all"), Vec::from_iter(0..10));
    assert_eq!(sent("long all"), Vec::from_iter((0..300).take(prepared).chain(200..300)));
}

async fn a_firing_that_was_on_time_loses_its_deadline(stack: Stack) {
    let receiver = Receiver::answering(|arrival| Answer::status(if arrival.path == "/busy" { 503 } else { 200 })).await;
    let limit = format!("[destinations.'{}']\nrate = '1/d'\n", receiver.url("/slow"));
    let punctual = launch(&stack).config(limit).set("retry_delays", "30m").start().await;
    for path in ["/busy", "/slow", "/slow"] {
        let request = json!({"content": path, "every": "1d", "startTime": "now", "misfire": "skip",
                             "expiresAfter": "2h", "to": receiver.url(path)});
        punctual.post("/api/schedules", request).await.expect(201);
    }
    // One waits for its second attempt, and one behind the limit.
    let lifted = format!("status = 'PENDING' AND misfire_time IS NULL AND expire_time = d.trigger_time + {}", 2 * HOUR);
    eventually("only their own expiry holds", async || count(&stack, &lifted).await == 2).await;
}

async fn a_firing_that_is_moved_past_its_deadline_waits_for_its_new_time(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = json!({"content": "Tick", "every": "1d", "startTime": now() + 55_000, "misfire": "skip"});
    punctual.post("/api/schedules", request).await.expect(201);
    assert_eq!(count(&stack, "misfire_time = d.trigger_time + 60000").await, 1);
    let firings = punctual.get("/api/notifications").await.expect(200);
    let firing = format!("/api/notifications/{}", firings["items"][0]["id"].as_str().unwrap());

    let moved = punctual.patch(&firing, json!({"delay": "3h"})).await.expect(200);
    assert_eq!(moved["nextAttemptTime"], moved["triggerTime"]);
    assert_eq!(count(&stack, "misfire_time IS NULL AND expire_time IS NULL").await, 1);
}
