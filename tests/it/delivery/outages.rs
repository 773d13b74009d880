//! The whole pool goes easy on a destination that throttles or is down.

use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::steps::*;

testbed::on_every_timer!(a_429_pauses_the_whole_destination_and_no_other);
testbed::on_both_databases!(
    a_destination_that_is_down_is_probed_and_then_drained,
    an_outage_that_outlasts_the_patience_ends_its_rows,
);

async fn until_the_pool_knows(stack: &Stack, condition: &str) {
    let query = format!("SELECT count(*) FROM destination_state WHERE {condition}");
    eventually("the pool is told", async || stack.database().number(&query).await == 1).await;
}

async fn a_429_pauses_the_whole_destination_and_no_other(stack: Stack) {
    let receiver = Receiver::answering(|arrival| match (arrival.index, arrival.path.as_str()) {
        (0, _) => Answer::status(429).header("retry-after", "3"),
        (_, "/busy") => Answer::status(429).header("retry-after", "3600"),
        _ => Answer::ok(),
    })
    .await;
    let pool = Pool::start(&stack, launch(&stack).set("retry_delays", "10ms"), 2).await;
    create(pool.producer(), json!({"to": receiver.url("/hook")})).await;
    until_the_pool_knows(&stack, "paused_until > 0").await;
    create(pool.producer(), json!({"to": receiver.url("/busy")})).await;

    create_many(pool.producer(), 20, json!({"to": receiver.url("/hook?campaign")})).await;
    create(pool.producer(), json!({"to": receiver.url("/hook?reminder")})).await;

    until_count(&stack, "SENT", 22).await;
    let arrivals: Vec<_> = receiver.arrivals().into_iter().filter(|arrival| arrival.path == "/hook").collect();
    assert_eq!(arrivals.len(), 23);
    assert!(arrivals[1].millis() - arrivals[0].millis() >= 3000);
}

async fn a_destination_that_is_down_is_probed_and_then_drained(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    // Without the probing, these attempts would be used up within a moment.
    let launch = launch(&stack).set("retry_delays", "10ms,10ms").set("concurrency", 4);
    let pool = Pool::start(&stack, launch, 2).await;
    create_many(pool.producer(), 1000, json!({"to": receiver.url("/hook")})).await;
    until_the_pool_knows(&stack, "down_since IS NOT NULL").await;
    until_count(&stack, "SENDING", 0).await;

    let (before, since) = (receiver.count(), std::time::Instant::now());
    let probes = receiver.wait_for(before + 3).await.len() - before;
    assert!(probes as u64 <= since.elapsed().as_secs() + 2, "{probes} probes in {:?}", since.elapsed());
    assert_eq!(count(&stack, "FAILED").await, 0);

    receiver.answer_with(|_| Answer::ok());
    until_count(&stack, "SENT", 1000).await;
    assert!(stack.database().number("SELECT count(*) FROM attempt").await < 500, "most rows lost no attempt");
}

async fn an_outage_that_outlasts_the_patience_ends_its_rows(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let launch = launch(&stack).set("retry_delays", "10ms").set("concurrency", 4).set("outage_patience", "2s");
    let punctual = launch.start().await;

    create_many(&punctual, 200, json!({"to": receiver.url("/hook")})).await;

    until_count(&stack, "FAILED", 200).await;
    assert_eq!(receiver.count(), 400);
    assert!(punctual.log().contains("a destination is down"));
}

testbed::on_both_databases!(a_run_of_messages_that_the_receiver_chokes_on_does_not_hold_up_the_good_ones);
async fn a_run_of_messages_that_the_receiver_chokes_on_does_not_hold_up_the_good_ones(stack: Stack) {
    let receiver =
        Receiver::answering(|arrival| Answer::status(if arrival.json()["content"] == "bad" { 503 } else { 200 })).await;
    let config = format!("[destinations.'{}']\nrate = '50/s'", receiver.url("/hook"));
    let punctual = launch(&stack).config(config).set("retry_delays", "1h").start().await;
    let items: Vec<_> = (0..200).map(|index| json!({"content": if index < 100 { "bad" } else { "good" }})).collect();
    let batch = json!({"defaults": {"to": receiver.url("/hook"), "delay": "0s"}, "notifications": items});
    punctual.post("/api/notifications/batch", batch).await.expect(201);

    until_count(&stack, "SENT", 1).await;
    let first_good = receiver.arrivals().iter().position(|arrival| arrival.json()["content"] == "good").unwrap();
    assert!(first_good < 60, "{first_good} bad ones went first");
}
