use std::time::Duration;

use punctual_shared::domain::Moment;
use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack, eventually};

use super::{each_arrives_once, launch, schedule};

testbed::on_every_broker!(another_consumer_finishes_a_killed_ones_send_when_the_lease_ends);
async fn another_consumer_finishes_a_killed_ones_send_when_the_lease_ends(stack: Stack) {
    let receiver = Receiver::answering(|arrival| if arrival.index == 0 { Answer::hang() } else { Answer::ok() }).await;
    let launch = launch(&stack).set("lease", "10s");
    let mut doomed = launch.start().await;
    let id = schedule(&doomed, &receiver.url("/hook"), 1, "0s").await.remove(0);
    receiver.wait_for(1).await;
    doomed.kill();

    let sent = launch.start().await.wait_for_status(&id, "SENT").await;
    assert_eq!((&sent["attempts"], &sent["lastError"]["code"]), (&json!(2), &json!("lease_expired")));
    let second = &receiver.arrivals()[1];
    assert_eq!(second.header("webhook-id"), Some(id.as_str()));
    let due: Moment = serde_json::from_value(sent["triggerTime"].clone()).unwrap();
    assert!(second.millis() >= due.0 + 10_000, "it was sent again while the lease lasted");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_consumer_that_wakes_from_a_freeze_cannot_overwrite_a_newer_attempt() {
    let (stack, gates) = (Stack::table().await, [Gate::default(), Gate::default()]);
    let answers = [Answer::ok().behind(&gates[0]), Answer::status(400).behind(&gates[1])];
    let receiver = Receiver::answering(move |arrival| answers[arrival.index].clone()).await;
    let mut frozen = launch(&stack).set("lease", "10m").set("send_timeout", "5m").start().await;
    let id = schedule(&frozen, &receiver.url("/hook"), 1, "0s").await.remove(0);
    receiver.wait_for(1).await;
    frozen.freeze();
    gates[0].open();

    stack.database().execute("UPDATE delivery SET lease_until = 1").await;
    let other = launch(&stack).set("lease", "10m").set("send_timeout", "5m").start().await;
    receiver.wait_for(2).await;
    frozen.thaw();
    assert!(frozen.stop().await.success());

    let row = other.get(&format!("/api/notifications/{id}")).await.expect(200);
    assert_eq!((&row["status"], &row["attempts"]), (&json!("SENDING"), &json!(2)));
    gates[1].open();
    other.wait_for_status(&id, "FAILED").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_rolling_restart_repeats_no_send_and_no_dead_letter() {
    let stack = Stack::ttl().await;
    let receiver = Receiver::answering(|arrival| {
        Answer::status(if arrival.path == "/rejecting" { 400 } else { 200 }).after(Duration::from_millis(200))
    })
    .await;
    let producer = launch(&stack).role("producer").start().await;
    let consumer = launch(&stack).role("consumer");
    let mut consumers = [consumer.start().await, consumer.start().await, consumer.start().await];

    let (mut accepted, mut rejected) = (Vec::new(), Vec::new());
    for turn in 0..6 {
        for delay in ["0s", "100ms", "300ms", "1s"] {
            accepted.extend(schedule(&producer, &receiver.url("/hook"), 10, delay).await);
            rejected.extend(schedule(&producer, &receiver.url("/rejecting"), 5, delay).await);
        }
        assert!(consumers[turn % 3].stop().await.success());
        consumers[turn % 3].restart().await;
    }
    each_arrives_once(&producer, &receiver, &accepted).await;
    for id in &rejected {
        producer.wait_for_status(id, "FAILED").await;
    }
    let unposted = async || stack.database().number("SELECT count(*) FROM unposted_letter").await;
    eventually("every letter is posted", async || unposted().await == 0).await;
    assert_eq!(receiver.count(), accepted.len() + rejected.len());
    assert_eq!(stack.broker().depth("punctual.dead").await as usize, rejected.len());
}
