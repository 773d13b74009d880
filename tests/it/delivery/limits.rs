//! Rates and caps hold across the pool, and waiting behind one costs nothing.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack, eventually_some};

use super::steps::*;

testbed::on_every_timer!(a_single_reminder_passes_a_campaign_on_a_limited_channel);
testbed::on_both_databases!(
    a_destinations_rate_and_a_channels_hold_across_the_pool,
    a_concurrency_cap_holds_across_the_pool,
    rows_behind_a_limit_are_not_written_to,
    a_raised_rate_applies_at_once,
    rows_that_cannot_be_sent_use_none_of_the_rate,
);

fn limited(url: &str, limit: &str) -> String {
    format!("[destinations.'{url}']\n{limit}\n")
}

fn limited_channel(url: &str, rate: &str) -> String {
    format!("[channels.shop]\nkind = 'webhook'\nurl = '{url}'\nrate = '{rate}'\n")
}

async fn a_destinations_rate_and_a_channels_hold_across_the_pool(stack: Stack) {
    let receiver = Receiver::start().await;
    let config = limited(&receiver.url("/hook"), "rate = '20/s'") + &limited_channel(&receiver.url("/shop"), "10/s");
    let pool = Pool::start(&stack, launch(&stack).config(config), 3).await;

    let mut ids = create_many(pool.producer(), 20, json!({"channel": "shop"})).await;
    for query in ["a", "b"] {
        ids.extend(create_many(pool.producer(), 20, json!({"to": receiver.url(&format!("/hook?{query}"))})).await);
    }

    expect_delivered(&stack, &receiver, &ids).await;
    assert_eq!(stack.database().number("SELECT count(*) FROM delivery WHERE attempts <> 1").await, 0);
    for (path, gap) in [("/hook", 50), ("/shop", 100)] {
        // A slow machine can bunch arrivals up, but cannot bring one forward.
        let arrivals: Vec<_> = receiver.arrivals().into_iter().filter(|arrival| arrival.path == path).collect();
        let start = arrivals.iter().map(|arrival| arrival.millis() - lateness(arrival)).min().unwrap();
        for (earlier, arrival) in (0..).zip(&arrivals) {
            assert!(arrival.millis() - start >= (earlier - 1) * gap, "{path}: send {earlier} came too soon");
        }
    }
}

async fn a_concurrency_cap_holds_across_the_pool(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| held.clone()).await;
    let to = receiver.url("/hook");
    let launch = launch(&stack).config(limited(&to, "concurrency = 4")).set("reconcile_every", "200ms");
    let pool = Pool::start(&stack, launch, 3).await;

    let mut ids = create_many(pool.producer(), 20, json!({"to": to})).await;
    receiver.wait_for(3).await;
    pool.look_again_at_the_backlog().await;
    assert_eq!(receiver.count(), 3, "a campaign leaves room");
    for _ in 0..5 {
        ids.push(create(pool.producer(), json!({"to": to})).await);
    }
    receiver.wait_for(4).await;
    pool.look_again_at_the_backlog().await;
    assert_eq!((receiver.count(), count(&stack, "SENDING").await), (4, 4));

    gate.open();
    expect_delivered(&stack, &receiver, &ids).await;
}

/// A number that changes whenever a delivery or a destination's pace is written, or on PostgreSQL even locked.
async fn trace_of_writes(stack: &Stack) -> i64 {
    let database = stack.database();
    if !database.is_sqlite() {
        let versions = "SELECT xmin, xmax FROM delivery UNION ALL SELECT xmin, xmax FROM destination_pace";
        let sum = format!("SELECT sum(xmin::text::bigint + xmax::text::bigint)::bigint FROM ({versions}) versions");
        return database.number(&sum).await;
    }
    database.execute("CREATE TABLE IF NOT EXISTS writes (one INTEGER)").await;
    for table in ["delivery", "destination_pace"] {
        let note = "BEGIN INSERT INTO writes VALUES (1); END";
        database.execute(&format!("CREATE TRIGGER IF NOT EXISTS on_{table} AFTER UPDATE ON {table} {note}")).await;
    }
    database.number("SELECT count(*) FROM writes").await
}

async fn rows_behind_a_limit_are_not_written_to(stack: Stack) {
    let receiver = Receiver::start().await;
    let launch = launch(&stack).config(limited_channel(&receiver.url("/"), "1/d")).set("reconcile_every", "300ms");
    let pool = Pool::start(&stack, launch, 2).await;
    let ids = create_many(pool.producer(), 3000, json!({"channel": "shop"})).await;
    until_count(&stack, "SENT", 1).await;

    let before = trace_of_writes(&stack).await;
    pool.look_again_at_the_backlog().await;

    assert_eq!(trace_of_writes(&stack).await, before);
    assert_eq!((receiver.count(), count(&stack, "PENDING").await), (1, 2999));
    pool.producer().delete(&path(&ids[2999])).await.expect(200);
    assert_ne!(trace_of_writes(&stack).await, before, "a write does leave a trace");
}

async fn a_raised_rate_applies_at_once(stack: Stack) {
    let receiver = Receiver::start().await;
    let mut punctual = launch(&stack).config(limited_channel(&receiver.url("/"), "1/d")).start().await;
    let ids = create_many(&punctual, 20, json!({"channel": "shop"})).await;
    until_count(&stack, "SENT", 1).await;

    punctual.stop().await;
    std::fs::write(punctual.folder().join("punctual.toml"), limited_channel(&receiver.url("/"), "100/s")).unwrap();
    punctual.restart().await;

    expect_delivered(&stack, &receiver, &ids).await;
}

async fn rows_that_cannot_be_sent_use_none_of_the_rate(stack: Stack) {
    let receiver = Receiver::start().await;
    let launch = launch(&stack).config(limited_channel(&receiver.url("/"), "1/d")).set("reconcile_every", "200ms");
    let punctual = launch.set("time_zone", "UTC").start().await;
    let hour = |ahead: i8| format!("{:02}:00", (jiff::Timestamp::now().in_tz("UTC").unwrap().hour() + ahead) % 24);
    create_many(&punctual, 3, json!({"channel": "shop", "window": {"from": hour(5), "to": hour(6)}})).await;
    // As if their window had closed while they waited behind the limit.
    stack.database().execute("UPDATE delivery SET due = trigger_time - 60000").await;
    let put_off = async || stack.database().number("SELECT count(*) FROM delivery WHERE due > trigger_time").await;
    testbed::eventually("they wait for their window", async || put_off().await == 3).await;
    create(&punctual, json!({"channel": "shop", "triggerTime": "2020-01-01T00:00Z", "expiresAfter": "1s"})).await;

    let id = create(&punctual, json!({"channel": "shop"})).await;
    expect_delivered(&stack, &receiver, &[id]).await;

    let behind = create(&punctual, json!({"channel": "shop", "expiresAfter": "500ms"})).await;
    assert_eq!(punctual.wait_for_status(&behind, "EXPIRED").await["attempts"], 0, "expiry does not wait for a turn");
}

async fn a_single_reminder_passes_a_campaign_on_a_limited_channel(stack: Stack) {
    let receiver = Receiver::start().await;
    let pool = Pool::start(&stack, launch(&stack).config(limited_channel(&receiver.url("/"), "5/s")), 2).await;
    create_many(pool.producer(), 1000, json!({"channel": "shop"})).await;
    receiver.wait_for(2).await;

    let id = create(pool.producer(), json!({"channel": "shop"})).await;
    let ahead = 1000 - count(&stack, "PENDING").await + 1;

    let arrival =
        eventually_some("it arrives", async || receiver.arrivals().into_iter().find(|one| id_of(one) == id)).await;
    assert!(arrival.index <= ahead + 5, "{} went before it, of which {ahead} had been claimed", arrival.index);
}
