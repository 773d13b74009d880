//! What each route does to a schedule and to its prepared firings.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack, eventually};

use super::{HOUR, count, launch, millis, now, path};

testbed::on_both_databases!(
    a_schedule_is_shown_listed_and_made_once_per_key,
    an_edit_takes_back_prepared_firings_but_not_a_cancel,
    an_edit_does_not_double_a_firing_that_is_being_sent,
    a_pause_takes_back_firings_and_a_resume_makes_them_again,
    what_is_over_is_pruned,
);

/// Prepared firings are kept waiting by their window, however slow the machine is.
pub(super) fn shut_window() -> serde_json::Value {
    let hour = now() / HOUR % 24;
    json!({"from": format!("{:02}:00", (hour + 3) % 24), "to": format!("{:02}:00", (hour + 4) % 24)})
}

async fn a_schedule_is_shown_listed_and_made_once_per_key(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = json!({"content": "Stand up", "cron": "30 9 * * *", "timeZone": "asia/tokyo", "key": "daily",
                         "startTime": "2037-01-01T00:00", "skipDates": ["2037-01-02"], "data": {"room": 4}});
    let created = punctual.post("/api/schedules", request.clone()).await.expect(201);
    assert_eq!((&created["status"], &created["description"]), (&json!("ACTIVE"), &json!("At 09:30.")));
    assert_eq!(created["nextTimes"].as_array().unwrap()[..2], ["2037-01-01T00:30:00.000Z", "2037-01-03T00:30:00.000Z"]);
    assert_eq!(punctual.get(&path(&created)).await.expect(200), created);
    assert_eq!(punctual.patch(&path(&created), created.clone()).await.expect(200), created);
    assert_eq!(punctual.post("/api/schedules", request).await.expect(200), created);
    let other = json!({"content": "Sit down", "every": "1d", "key": "daily"});
    assert_eq!(punctual.post("/api/schedules", other.clone()).await.expect(409)["code"], "key_in_use");

    let owned = punctual.post("/api/schedules?owner=u1", other.clone()).await.expect(201);
    assert_eq!(punctual.post("/api/schedules?owner=u1", other).await.expect(200), owned);
    let first = punctual.get("/api/schedules?limit=1").await.expect(200);
    assert_eq!(first["items"], json!([created]));
    let second = punctual.get("/api/schedules?limit=1").query("cursor", first["next"].as_str().unwrap()).await;
    assert_eq!(second.expect(200), json!({"items": [owned], "next": null}));
    assert_eq!(punctual.get("/api/schedules?key=daily").await.expect(200)["items"], json!([created]));
    assert_eq!(punctual.get("/api/schedules?owner=u1").await.expect(200)["items"], json!([owned]));
    assert_eq!(punctual.get("/api/schedules?app=other").await.expect(200)["items"], json!([]));
    punctual.get(&path(&created)).query("app", "other").await.expect(404);

    let reworded = punctual.patch(&path(&owned), json!({"content": "Rest"})).await.expect(200);
    assert_eq!(reworded["nextTimes"], owned["nextTimes"]);
    let edited = punctual.patch(&path(&created), json!({"every": "2d", "skipDates": null})).await.expect(200);
    assert_eq!((&edited["cron"], &edited["nextTimes"][1]), (&json!(null), &json!("2037-01-02T15:00:00.000Z")));
    assert_eq!(punctual.delete(&path(&created)).await.expect(200)["status"], "DELETED");
    punctual.get(&path(&created)).await.expect(404);
}

async fn an_edit_takes_back_prepared_firings_but_not_a_cancel(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let start = now() + 55_000;
    let request = json!({"content": "old", "every": "1s", "startTime": start, "endTime": start + 2000});
    let schedule = punctual.post("/api/schedules", request).await.expect(201);
    assert_eq!(count(&stack, "status = 'PENDING'").await, 3);
    let id = if stack.database().is_sqlite() { "hex(id)" } else { "id::text" };
    let first = stack.database().texts(&format!("SELECT {id} FROM notification WHERE firing_time = {start}")).await;
    let cancelled = punctual.delete(&format!("/api/notifications/{}", first[0])).await.expect(200);
    assert_eq!(cancelled["scheduleId"], schedule["id"]);

    punctual.patch(&path(&schedule), json!({"content": "new"})).await.expect(200);
    assert_eq!(count(&stack, "status = 'CANCELLED' AND content = 'old'").await, 3);
    assert_eq!(count(&stack, &format!("status = 'PENDING' AND content = 'new' AND firing_time > {start}")).await, 2);
    assert_eq!(count(&stack, "TRUE").await, 5);

    punctual.delete(&path(&schedule)).await.expect(200);
    assert_eq!(count(&stack, "status = 'CANCELLED'").await, 5);
}

async fn an_edit_does_not_double_a_firing_that_is_being_sent(stack: Stack) {
    let gate = Gate::default();
    let held = gate.clone();
    let receiver = Receiver::answering(move |_| Answer::ok().behind(&held)).await;
    let mut punctual = launch(&stack).set("lease", "10m").set("send_timeout", "4m").start().await;
    let start = now() + 55_000;
    let request = json!({"content": "old", "every": "1d", "startTime": start, "to": receiver.url("/hook")});
    let schedule = punctual.post("/api/schedules", request).await.expect(201);
    // As when a consumer claims it between an edit's look at the clock and its look at the row.
    punctual.stop().await;
    stack.database().execute("UPDATE delivery SET due = due - 60000").await;
    punctual.restart().await;
    receiver.wait_for(1).await;

    punctual.patch(&path(&schedule), json!({"content": "new"})).await.expect(200);
    assert_eq!((count(&stack, "TRUE").await, count(&stack, "cancel_requested").await), (1, 0));
    gate.open();
    eventually("it is recorded", async || count(&stack, "status = 'SENT'").await == 1).await;
}

async fn a_pause_takes_back_firings_and_a_resume_makes_them_again(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let request = json!({"content": "Tick", "every": "1d", "startTime": now() + 55_000, "window": shut_window()});
    let schedule = punctual.post("/api/schedules", request).await.expect(201);
    let act = async |action: &str| punctual.post(&format!("{}/{action}", path(&schedule)), json!({})).await;

    for round in 1..=2 {
        for _ in 0..2 {
            let paused = act("pause").await.expect(200);
            assert_eq!((&paused["status"], &paused["nextTimes"]), (&json!("PAUSED"), &json!([])));
        }
        assert_eq!((count(&stack, "status = 'CANCELLED'").await, count(&stack, "TRUE").await), (round, round));
        for _ in 0..2 {
            assert_eq!(act("resume").await.expect(200), schedule);
        }
        let first = format!("status = 'PENDING' AND firing_time = {}", millis(&schedule["nextTimes"][0]));
        assert_eq!((count(&stack, &first).await, count(&stack, "TRUE").await), (1, round + 1));
    }

    // One whose time has come, and that is waiting, is stopped too.
    let waiting = act("run").await.expect(201);
    act("pause").await.expect(200);
    punctual.wait_for_status(waiting["id"].as_str().unwrap(), "CANCELLED").await;

    punctual.patch(&path(&schedule), json!({"window": null})).await.expect(200);
    let run = act("run").await.expect(201);
    assert_eq!(punctual.wait_for_status(run["id"].as_str().unwrap(), "SENT").await["scheduleId"], schedule["id"]);
    assert_eq!(count(&stack, "status = 'PENDING'").await, 0);

    let ended = punctual.patch(&path(&schedule), json!({"startTime": null, "endTime": "now"})).await.expect(200);
    assert_eq!(ended["status"], "ENDED");
    assert_eq!(act("resume").await.expect(409)["code"], "ended");
}

async fn what_is_over_is_pruned(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let schedule = async |request| punctual.post("/api/schedules", request).await.expect(201);
    let over = schedule(json!({"content": "a", "every": "1d", "startTime": "now", "endTime": now() + HOUR})).await;
    let endless = schedule(json!({"content": "b", "every": "1d"})).await;
    let paused = schedule(json!({"content": "c", "every": "1d"})).await;
    punctual.post(&format!("{}/pause", path(&paused)), json!({})).await.expect(200);
    punctual.put("/api/events/past", json!({"time": "now", "reminders": []})).await.expect(201);
    punctual.put("/api/events/coming", json!({"time": now() + 2400 * HOUR, "reminders": []})).await.expect(201);
    assert_eq!(punctual.get(&path(&over)).await.expect(200)["status"], "ENDED");

    for table in ["schedule", "event"] {
        stack.database().execute(&format!("UPDATE {table} SET finish_time = finish_time - {}", 31 * 24 * HOUR)).await;
    }
    eventually("the schedule is pruned", async || punctual.get(&path(&over)).await.status == 404).await;
    eventually("the event is pruned", async || punctual.get("/api/events/past").await.status == 404).await;
    for kept in [path(&endless), path(&paused), "/api/events/coming".into()] {
        punctual.get(&kept).await.expect(200);
    }
}

#[tokio::test]
async fn a_request_that_is_repeated_after_the_end_gives_the_schedule_that_it_made() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let request = |start: &str, year: u32| json!({"content": "Tick", "every": "1d", "startTime": start, "endTime": format!("{year}-02-01T00:00")});
    let post = |body| punctual.post("/api/schedules", body).header("idempotency-key", "january");
    let made = post(request("2077-01-01T00:00", 2077)).await.expect(201);
    // As if it had been made at its start, in a year that is over.
    let backdate =
        "UPDATE schedule SET definition = replace(definition, '2077-', '2021-'), create_time = 1609459200000";
    stack.database().execute(backdate).await;

    for start in ["2021-01-01T00:00", "now"] {
        assert_eq!(post(request(start, 2021)).await.expect(200)["id"], made["id"]);
    }
    let mut keyed = request("now", 2021);
    keyed["key"] = "january".into();
    assert_eq!(punctual.post("/api/schedules", keyed.clone()).await.expect(200)["id"], made["id"]);
    assert_eq!(punctual.post("/api/schedules?owner=u1", keyed).await.expect(400)["field"], "endTime");
    assert_eq!(post(request("2021-01-02T00:00", 2021)).await.expect(400)["field"], "endTime");
}
