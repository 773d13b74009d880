//! The next firing is a fixed time after the last one has ended.

use serde_json::json;
use testbed::Stack;

use super::*;

testbed::on_both_databases!(
    the_next_firing_counts_from_any_ending,
    edits_and_pauses_neither_double_nor_drop_the_series,
    it_goes_on_by_itself_until_its_end_time,
    new_rules_heed_the_run_under_way,
    it_goes_on_after_its_firing_is_erased,
);

/// Waits for the one firing that is PENDING.
async fn coming(api: &Api) -> Value {
    let mut pending = testbed::eventually_some("one waits", async || {
        Some(list(api, "status=PENDING").await).filter(|rows| !rows.is_empty())
    })
    .await;
    assert_eq!(pending.len(), 1, "{pending:?}");
    pending.remove(0)
}

async fn start_now(api: &Api, firing: &Value) {
    api.patch(&path(&text(&firing["id"])), json!({"triggerTime": "now"})).await.expect(200);
}

async fn the_next_firing_counts_from_any_ending(stack: Stack) {
    let (api, app) = (launch(&stack).set("retry_delays", "none").start().await, accepting().await);
    declare(&api, &app, json!({"fixedDelay": "1m"})).await.expect(201);
    for (index, error) in [None, Some("disk full")].into_iter().enumerate() {
        let run = &app.wait_for(index + 1).await[index];
        assert_eq!(list(&api, "status=PENDING").await.len(), 0);
        let ended = complete(&api, run, error).await.expect(200);
        let next = coming(&api).await;
        assert_eq!(millis(&next["triggerTime"]), millis(&ended["finishTime"]) + 60_000);
        assert_eq!(api.get(JOB).await.json["nextTimes"], json!([next["triggerTime"]]));
        if error.is_none() {
            start_now(&api, &next).await;
        }
    }
    let skipped = api.delete(&path(&text(&coming(&api).await["id"]))).await.expect(200);
    assert_eq!(millis(&api.get(JOB).await.json["nextTimes"][0]), millis(&skipped["triggerTime"]) + 60_000);
}

async fn edits_and_pauses_neither_double_nor_drop_the_series(stack: Stack) {
    let (api, app) = (launch(&stack).start().await, accepting().await);
    let schedule = declare(&api, &app, json!({"fixedDelay": "1m"})).await.expect(201);
    let pause_and_resume = async || {
        for action in ["pause", "resume"] {
            api.post(&format!("/api/schedules/{}/{action}", text(&schedule["id"])), json!({})).await.expect(200);
        }
    };
    let run = &app.wait_for(1).await[0];
    api.patch(JOB, json!({"fixedDelay": "50s"})).await.expect(200);
    pause_and_resume().await;
    assert_eq!(list(&api, "").await.len(), 1);

    let end = millis(&complete(&api, run, None).await.expect(200)["finishTime"]);
    assert_eq!(millis(&coming(&api).await["triggerTime"]), end + 50_000);
    api.patch(JOB, json!({"fixedDelay": "1m"})).await.expect(200);
    pause_and_resume().await;
    assert_eq!(millis(&coming(&api).await["triggerTime"]), end + 60_000);
    api.delete(JOB).await.expect(200);
    assert_eq!((list(&api, "status=PENDING").await.len(), app.count()), (0, 1));
}

async fn it_goes_on_by_itself_until_its_end_time(stack: Stack) {
    let (pool, app) = (Pool::start(&stack, launch(&stack), 2).await, Receiver::start().await);
    let api = pool.producer();
    declare(api, &app, json!({"fixedDelay": "1s"})).await.expect(201);
    let runs = app.wait_for(3).await;
    assert!(runs.windows(2).all(|pair| pair[1].millis() >= pair[0].millis() + 1000));
    api.patch(JOB, json!({"endTime": "now"})).await.expect(200);
    eventually("it has ended", async || api.get(JOB).await.json["status"] == "ENDED").await;
    assert_eq!(list(api, "status=PENDING").await.len(), 0);
}

async fn new_rules_heed_the_run_under_way(stack: Stack) {
    let (api, app) = (launch(&stack).start().await, accepting().await);
    let run =
        format!("/api/schedules/{}/run", text(&declare(&api, &app, json!({"every": "1d"})).await.expect(201)["id"]));
    until_open(&api, &text(&api.post(&run, json!({})).await.expect(201)["id"])).await;
    declare(&api, &app, json!({"fixedDelay": "1m", "overlap": "skip"})).await.expect(200);
    api.wait_for_status(&text(&api.post(&run, json!({})).await.expect(201)["id"]), "CANCELLED").await;
    let end = millis(&complete(&api, &app.arrivals()[0], None).await.expect(200)["finishTime"]);
    assert_eq!((millis(&coming(&api).await["triggerTime"]), app.count()), (end + 60_000, 1));
}

async fn it_goes_on_after_its_firing_is_erased(stack: Stack) {
    let (api, app) = (launch(&stack).set("reconcile_every", "1s").start().await, Receiver::start().await);
    declare(&api, &app, json!({"fixedDelay": "1m"})).await.expect(201);
    eventually("the first has run", async || list(&api, "status=SENT").await.len() == 1).await;
    let second = coming(&api).await;
    api.patch(&path(&text(&second["id"])), json!({"contact": "ann"})).await.expect(200);
    api.delete("/api/contacts/ann").await.expect(200);
    let next = async || api.get(JOB).await.json["nextTimes"][0].take();
    eventually("it plans the third", async || ![&Value::Null, &second["triggerTime"]].contains(&&next().await)).await;
}
