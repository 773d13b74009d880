//! Messages are acknowledged, handed back or delivered again.

use std::time::{Duration, Instant};

use testbed::{Database, Signal, Topics};

use super::*;

/// Well over the ten seconds for which RocketMQ hides a message.
const REDELIVERY_LIMIT: Duration = Duration::from_secs(30);

async fn copies(topics: &Topics, topic: &str, id: &str) -> usize {
    topics.read(topic).await.iter().filter(|message| message.body.contains(id)).count()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_message_comes_again_unless_its_row_was_recorded() {
    let (stack, receiver) = (Stack::rocketmq().await, Receiver::start().await);
    let (pool, topics, mut ids) = (Pool::start(&stack, launch(&stack), 1).await, stack.topics(), Vec::new());
    let retry_topic = format!("%RETRY%{}_{}", topics.prefix(), topics.name("due"));

    // The freeze may fall between two polls, or before an ack. Such a round proves nothing, and is repeated.
    eventually("only the message of a frozen consumer comes again", async || {
        let recorded = ids.len();
        for _ in 0..2 {
            sends_go_on(&stack, pool.producer(), &receiver, &mut ids).await;
        }
        pool.consumers()[0].freeze();
        let (frozen, since) = (create(pool.producer(), json!({"to": receiver.url("/hook")})).await, Instant::now());
        let is_over = async || copies(topics, &retry_topic, &frozen).await > 0 || since.elapsed() > REDELIVERY_LIMIT;
        eventually("the message is to be retried, or was never taken", is_over).await;
        pool.consumers()[0].thaw();
        ids.push(frozen.clone());
        expect_delivered(&stack, &receiver, &ids).await;
        copies(topics, &retry_topic, &frozen).await > 0 && copies(topics, &retry_topic, &ids[recorded]).await == 0
    })
    .await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_consumer_that_stops_hands_back_what_its_last_poll_brings() {
    let (stack, receiver, mut ids) = (Stack::rocketmq().await, Receiver::start().await, Vec::new());
    let (producer, topics) = (launch(&stack).role("producer").start().await, stack.topics());

    // On a slow machine the last poll may end before the message is there. Such a round is repeated.
    eventually("a message is published a second time", async || {
        let mut consumer = launch(&stack).role("consumer").start().await;
        until_consuming(&consumer).await;
        sends_go_on(&stack, &producer, &receiver, &mut ids).await;
        consumer.signal(Signal::SIGTERM);
        consumer.wait_for_log("stopping").await;
        ids.push(create(&producer, json!({"to": receiver.url("/hook")})).await);
        assert!(consumer.exited().await.success());
        copies(topics, &topics.name("due"), &ids[ids.len() - 1]).await > 1
    })
    .await;

    let _successor = launch(&stack).role("consumer").start().await;
    expect_delivered(&stack, &receiver, &ids).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_consumer_warns_of_another_installation_on_its_topics() {
    let stack = Stack::rocketmq().await;
    let consumer = launch(&stack).role("consumer").start().await;

    let other = Stack::on_rocketmq(Database::postgres().await, stack.topics().clone());
    let producer = launch(&other).role("producer").start().await;
    until_timer(&producer, "rocketmq").await;
    create(&producer, json!({"delay": "1s"})).await;

    consumer.wait_for_log("give each its own broker_prefix").await;
}
