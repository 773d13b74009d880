//! An attempt that is answered with 202 stays open until its app reports.

use serde_json::json;
use testbed::{Gate, Stack};

use super::*;

testbed::on_both_databases!(
    a_reported_failure_is_retried_and_only_the_latest_attempt_can_be_reported,
    a_report_may_overtake_the_202,
    a_run_whose_answer_is_lost_stays_open_and_keeps_its_words,
    silence_is_an_attempt_of_unknown_outcome,
    an_open_attempt_holds_no_slot_and_a_cancel_ends_it_with_its_report,
);

async fn a_reported_failure_is_retried_and_only_the_latest_attempt_can_be_reported(stack: Stack) {
    let (pool, app, told) = (
        Pool::start(&stack, launch(&stack).set("retry_delays", "1ms"), 1).await,
        accepting().await,
        Receiver::start().await,
    );
    let api = pool.producer();
    api.wait_for_status(&create(api, json!({"to": app.url("/")})).await, "SENT").await;
    problem(complete(api, &app.arrivals()[0], None).await, 409, "not_a_job");
    api.patch("/api/app", json!({"callbackUrl": told.url("/")})).await.expect(200);

    let id = create(api, json!({"to": app.url("/"), "completeWithin": "1h"})).await;
    until_open(api, &id).await;
    let error = complete(api, &app.arrivals()[1], Some("disk full")).await.expect(200)["lastError"].take();
    assert_eq!(error, json!({"code": "job_failed", "message": "disk full", "outcome": "refused"}));
    let runs = app.wait_for(3).await;
    problem(complete(api, &runs[1], None).await, 409, "stale_attempt");
    for _ in 0..2 {
        assert_eq!(complete(api, &runs[2], None).await.expect(200)["status"], "SENT");
    }
    problem(complete(api, &runs[2], Some("no")).await, 409, "attempt_ended");
    assert_eq!(told.wait_for(1).await[0].json()["data"]["attempts"], 2);
}

async fn a_report_may_overtake_the_202(stack: Stack) {
    let (mut api, gate) = (launch(&stack).set("retry_delays", "1h").start().await, Gate::default());
    let held = gate.clone();
    let app = Receiver::answering(move |_| Answer::status(202).behind(&held)).await;
    for (index, error) in [None, Some("disk full")].into_iter().enumerate() {
        create(&api, json!({"to": app.url("/"), "completeWithin": "1h"})).await;
        complete(&api, &app.wait_for(index + 1).await[index], error).await.expect(200);
    }
    gate.open();
    // A stop records every answer.
    assert!(api.stop().await.success());
    assert_eq!(stack.database().texts("SELECT status FROM delivery ORDER BY id").await, ["SENT", "PENDING"]);
}

async fn silence_is_an_attempt_of_unknown_outcome(stack: Stack) {
    let (api, app) = (launch(&stack).start().await, accepting().await);
    let id = create(&api, json!({"to": app.url("/"), "completeWithin": "300ms", "maxAttempts": 2})).await;
    let error = api.wait_for_status(&id, "FAILED").await["lastError"].take();
    assert_eq!((&error["code"], &error["outcome"]), (&json!("not_completed"), &json!("unknown")));
    let runs = app.arrivals();
    assert!(runs.len() == 2 && runs[1].millis() >= runs[0].millis() + 300);
}

async fn an_open_attempt_holds_no_slot_and_a_cancel_ends_it_with_its_report(stack: Stack) {
    let (api, app) = (launch(&stack).set("concurrency", 1).start().await, accepting().await);
    for _ in 0..3 {
        until_open(&api, &create(&api, json!({"to": app.url("/"), "completeWithin": "1h"})).await).await;
    }
    assert_eq!(api.get("/api/status").await.json["overdue"]["count"], 0);
    let run = &app.arrivals()[0];
    problem(api.delete(&path(&id_of(run))).await, 409, "being_sent");
    assert_eq!(complete(&api, run, Some("stopped")).await.expect(200)["status"], "CANCELLED");
}

async fn a_run_whose_answer_is_lost_stays_open_and_keeps_its_words(stack: Stack) {
    let (api, app) =
        (launch(&stack).set("retry_delays", "1ms").start().await, Receiver::answering(|_| Answer::reset()).await);
    until_open(&api, &create(&api, json!({"to": app.url("/"), "completeWithin": "1h", "group": "jobs"})).await).await;
    api.patch("/api/groups/jobs", json!({"content": "Corrected"})).await.expect(200);
    let done = complete(&api, &app.arrivals()[0], None).await.expect(200);
    assert_eq!((&done["status"], &done["content"], app.count()), (&json!("SENT"), &json!("Stand up"), 1));
}
