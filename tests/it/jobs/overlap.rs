//! A firing that meets one which has not ended.

use serde_json::json;
use testbed::Stack;

use super::*;

testbed::on_both_databases!(
    under_skip_no_firing_goes_while_one_runs_or_waits_for_its_retry,
    under_wait_the_latest_goes_when_the_run_ends_or_is_cancelled,
);

async fn fire(api: &Api, schedule: &Value) -> String {
    text(&api.post(&format!("/api/schedules/{}/run", text(&schedule["id"])), json!({})).await.expect(201)["id"])
}

async fn expect_overlap(api: &Api, id: &str) {
    assert_eq!(api.wait_for_status(id, "CANCELLED").await["reason"], "overlap");
}

async fn under_skip_no_firing_goes_while_one_runs_or_waits_for_its_retry(stack: Stack) {
    let (pool, app) = (Pool::start(&stack, launch(&stack).set("retry_delays", "1h"), 3).await, accepting().await);
    let api = pool.producer();
    let schedule = declare(api, &app, json!({"every": "1d", "overlap": "skip"})).await.expect(201);
    futures_util::future::join_all((0..20).map(|_| fire(api, &schedule))).await;
    eventually("all but one are skipped", async || list(api, "status=CANCELLED").await.len() == 19).await;
    let first = &app.wait_for(1).await[0];

    complete(api, first, Some("disk full")).await.expect(200);
    expect_overlap(api, &fire(api, &schedule).await).await;
    api.patch(&path(&id_of(first)), json!({"triggerTime": "now"})).await.expect(200);
    complete(api, &app.wait_for(2).await[1], None).await.expect(200);
    until_open(api, &fire(api, &schedule).await).await;
    assert_eq!(app.count(), 3);
}

async fn under_wait_the_latest_goes_when_the_run_ends_or_is_cancelled(stack: Stack) {
    let (pool, app) = (Pool::start(&stack, launch(&stack).set("retry_delays", "1h"), 3).await, accepting().await);
    let api = pool.producer();
    let schedule = declare(api, &app, json!({"every": "1d", "overlap": "wait"})).await.expect(201);
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(fire(api, &schedule).await);
        until_open(api, ids.last().unwrap()).await;
    }
    expect_overlap(api, &ids[1]).await;
    assert_eq!(app.count(), 1);

    let is_woken = async |id: &str, before: Value| read(api, id).await["nextAttemptTime"] != before;
    let asleep_until = read(api, &ids[2]).await["nextAttemptTime"].take();
    complete(api, &app.arrivals()[0], None).await.expect(200);
    assert!(is_woken(&ids[2], asleep_until).await);
    complete(api, &app.wait_for(2).await[1], Some("disk full")).await.expect(200);

    let last = fire(api, &schedule).await;
    until_open(api, &last).await;
    let asleep_until = read(api, &last).await["nextAttemptTime"].take();
    api.delete(&path(&ids[2])).await.expect(200);
    assert!(is_woken(&last, asleep_until).await);
    assert_eq!(app.wait_for(3).await.iter().map(|run| id_of(run)).collect::<Vec<_>>(), [&*ids[0], &ids[2], &last]);
}

/// The lease and the misfire deadlines are as they are by default, and the run outlasts them all.
#[tokio::test]
async fn a_two_minute_job_runs_once_across_a_kill_of_every_process() {
    let (stack, app) = (Stack::table().await, accepting().await);
    let launch = stack.punctual(env!("CARGO_BIN_EXE_punctual"));
    let mut processes = [launch.clone().role("producer").start().await, launch.role("consumer").start().await];
    declare(&processes[0], &app, json!({"every": "1s", "overlap": "skip"})).await.expect(201);
    let run = app.wait_for(1).await[0].clone();
    for process in &mut processes {
        process.restart().await;
    }
    let api = &processes[0];
    for seconds in [60, 120] {
        let has_skipped = |row: &Value| millis(&row["triggerTime"]) >= run.millis() + seconds * 1000;
        eventually("it has run that long", async || list(api, "status=CANCELLED").await.iter().any(has_skipped)).await;
    }
    assert_eq!(app.count(), 1);
    let row = complete(api, &run, None).await.expect(200);
    assert_eq!((&row["status"], &row["attempts"]), (&json!("SENT"), &json!(1)));
    assert_ne!(id_of(&app.wait_for(2).await[1]), id_of(&run));
}
