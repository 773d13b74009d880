//! After a pause answers, nothing more of the group is claimed.

use testbed::{Answer, Gate};

use super::*;

testbed::on_every_timer!(counts_are_exact_across_a_pause_a_kill_and_a_resume);
testbed::on_both_databases!(
    no_claim_slips_past_the_answer_to_a_pause,
    a_pause_holds_single_rows_retries_and_later_rows_but_no_neighbour,
    paused_rows_expire_and_are_not_overdue,
    each_owners_group_is_paused_by_itself_or_all_together,
);

fn begun(group: &Value) -> u64 {
    group["counts"]["SENT"].as_u64().unwrap() + group["counts"]["SENDING"].as_u64().unwrap()
}

async fn counts_are_exact_across_a_pause_a_kill_and_a_resume(stack: Stack) {
    let (gate, launch) = (Gate::default(), launch(&stack).set("concurrency", 8));
    let held = gate.clone();
    let receiver =
        Receiver::answering(move |it| if it.index < 50 { Answer::ok() } else { Answer::ok().behind(&held) }).await;
    let pool = Pool::start(&stack, launch.clone(), 3).await;
    let ids = create_many(pool.producer(), 600, json!({"group": "news", "to": receiver.url("/")})).await;
    receiver.wait_for(51).await;

    let at_pause = begun(&act(pool.producer(), "pause").await);
    gate.open();
    until_count(&stack, "SENDING", 0).await;
    let (paused, sent) = (group(pool.producer()).await, receiver.count());
    assert!(sent as u64 <= at_pause && sent < 600, "{sent} were sent, and {at_pause} had begun");
    assert_eq!((&paused["counts"]["SENT"], &paused["counts"]["PENDING"]), (&json!(sent), &json!(600 - sent)));

    drop(pool);
    let pool = Pool::start(&stack, launch.set("reconcile_every", "1s"), 3).await;
    pool.look_again_at_the_backlog().await;
    assert_eq!((group(pool.producer()).await, receiver.count()), (paused, sent));
    assert_eq!(act(pool.producer(), "resume").await["paused"], false);
    expect_delivered(&stack, &receiver, &ids).await;
    assert_eq!(group(pool.producer()).await["counts"]["SENT"], 600);
}

async fn no_claim_slips_past_the_answer_to_a_pause(stack: Stack) {
    let (pool, receiver) =
        (Pool::start(&stack, launch(&stack).set("concurrency", 2), 3).await, Receiver::start().await);
    let api = pool.producer();
    act(api, "pause").await;
    create_many(api, 10_000, json!({"group": "news", "to": receiver.url("/")})).await;
    for _ in 0..20 {
        let before = receiver.count();
        act(api, "resume").await;
        receiver.wait_for((before + 1).min(10_000)).await;
        let at_pause = begun(&act(api, "pause").await);
        until_count(&stack, "SENDING", 0).await;
        assert!(receiver.count() as u64 <= at_pause);
    }
}

async fn a_pause_holds_single_rows_retries_and_later_rows_but_no_neighbour(stack: Stack) {
    let receiver = Receiver::answering(|it| Answer::status(if it.index == 0 { 400 } else { 200 })).await;
    let (api, fields) = (launch(&stack).start().await, json!({"group": "news", "to": receiver.url("/")}));
    let failed = create(&api, fields.clone()).await;
    api.wait_for_status(&failed, "FAILED").await;
    act(&api, "pause").await;
    assert_eq!(act(&api, "pause").await["paused"], true);
    act(&api, "retry").await;
    let mut held = create_many(&api, 3, fields.clone()).await;
    held.extend([failed, create(&api, fields.clone()).await]);
    let leaver = create(&api, fields).await;

    api.wait_for_status(&create(&api, json!({"group": "other", "to": receiver.url("/")})).await, "SENT").await;
    until_count(&stack, "PENDING", 6).await;
    api.patch(&path(&held[4]), json!({"title": "Edited"})).await.expect(200);
    api.patch(&path(&leaver), json!({"group": null})).await.expect(200);
    assert_eq!(api.wait_for_status(&leaver, "SENT").await["attempts"], 1);
    for id in &held {
        eventually("it waits for the pause", async || read(&api, id).await["waitingFor"] == "paused").await;
    }
    assert_eq!(receiver.count(), 3);
    act(&api, "resume").await;
    until_count(&stack, "SENT", 7).await;
    assert_eq!(receiver.count(), 8);
}

async fn paused_rows_expire_and_are_not_overdue(stack: Stack) {
    let api =
        launch(&stack).set("reconcile_every", "1s").config("[channels.slow]\nkind = 'log'\nrate = '1/d'").start().await;
    act(&api, "pause").await;
    create_many(&api, 3000, json!({"group": "news"})).await;
    create(&api, json!({"group": "news"})).await;
    create_many(&api, 10, json!({"group": "news", "expiresAfter": "2s"})).await;
    until_count(&stack, "EXPIRED", 10).await;
    stack.database().execute("UPDATE delivery SET due = due - 600000, trigger_time = trigger_time - 600000").await;
    assert_eq!(api.get("/api/status").await.json["overdue"]["count"], 0);
    let paused = group(&api).await;
    assert_eq!((&paused["counts"]["PENDING"], &paused["expectedFinishTime"]), (&json!(3001), &Value::Null));

    // Nor do they hide those that are.
    create_many(&api, 5, json!({"channel": "slow"})).await;
    until_count(&stack, "SENT", 1).await;
    stack.database().execute("UPDATE delivery SET due = due - 300000 WHERE channel = 'slow'").await;
    assert_eq!(api.get("/api/status").await.json["overdue"]["count"], 4);
}

async fn each_owners_group_is_paused_by_itself_or_all_together(stack: Stack) {
    let api = launch(&stack).start().await;
    let make = async |owner: &str| {
        let batch = json!({"notifications": [{"content": "Hi", "triggerTime": "now", "group": "news"}]});
        let request = api.post("/api/notifications/batch", batch);
        text(&if owner.is_empty() { request } else { request.query("owner", owner) }.await.expect(201)["ids"][0])
    };
    act(&api, "pause?owner=ann").await;
    let anns = make("ann").await;
    for owner in ["", "bob"] {
        api.wait_for_status(&make(owner).await, "SENT").await;
    }
    problem(api.request("POST", &format!("{GROUP}/resume")).await, 409, "owner_required");

    act(&api, "pause?owner=*").await;
    let held = [anns, make("").await, make("newcomer").await];
    problem(api.request("POST", &format!("{GROUP}/resume?owner=ann")).await, 409, "owner_required");
    let_one_pass(&api).await;
    for id in &held {
        eventually("it waits for the pause", async || read(&api, id).await["waitingFor"] == "paused").await;
    }
    act(&api, "resume?owner=*").await;
    until_count(&stack, "SENT", 6).await;
}
