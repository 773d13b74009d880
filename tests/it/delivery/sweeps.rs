//! The dead-letter queue comes to hold one letter for each FAILED row, and leaves operators' work alone.

use lapin::options::BasicQosOptions;
use reqwest::Method;
use serde_json::json;
use testbed::{Answer, Punctual, Receiver, Stack, eventually};

use super::{dead_letters::letters, steps::*};

async fn start() -> (Stack, Receiver, Pool) {
    let (stack, receiver) = (Stack::ttl().await, Receiver::answering(|_| Answer::status(410)).await);
    let pool = Pool::start(&stack, launch(&stack).set("reconcile_every", "200ms"), 2).await;
    (stack, receiver, pool)
}

async fn retry(api: &Punctual, id: &str) {
    api.post(&format!("{}/retry", path(id)), json!({})).await.expect(200);
}

/// Waits until the pool has looked at the queue several more times.
async fn let_sweeps_pass(stack: &Stack) {
    let turn = async || stack.database().number("SELECT value FROM mark WHERE name = 'letters_swept'").await;
    for _ in 0..6 {
        let before = turn().await;
        eventually("a sweep has its turn", async || turn().await != before).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn stale_and_doubled_letters_go_and_the_others_stay_whole() {
    let (stack, receiver, pool) = start().await;
    let (api, broker) = (pool.producer(), stack.broker());
    let ids = create_many(api, 121, json!({"to": receiver.url("/hook")})).await;
    let first = letters(&stack, 121).await.into_iter().find(|letter| letter.json()["id"] == ids[120]).unwrap();
    let copy = json!({"routing_key": DEAD, "properties": first.properties, "payload": first.body, "payload_encoding": "string"});
    broker.try_manage(Method::POST, "exchanges/{vhost}/amq.default/publish", Some(copy)).await.unwrap();
    broker.publish(DEAD, "not a letter").await;

    for id in &ids[..20] {
        retry(api, id).await;
    }
    receiver.wait_for(141).await;
    receiver.answer_with(|_| Answer::ok());
    for id in &ids[20..50] {
        retry(api, id).await;
    }
    api.delete(&path(&ids[50])).await.expect(200);

    // Unlike a look at the letters, a count interrupts no sweep, after which the pool would rest.
    let count = async || api.get("/api/status").await.expect(200)["broker"]["deadLetters"].clone();
    eventually("the stale letters are gone", async || count().await == 91).await;
    let mut expected: Vec<_> = ids[..20].iter().map(|id| (id, 2)).chain(ids[51..].iter().map(|id| (id, 1))).collect();
    expected.sort();
    eventually("one letter is left for each FAILED row", async || {
        let mut left = broker.peek(DEAD, 200).await;
        let others = left.extract_if(.., |letter| letter.body == "not a letter").count();
        let mut told: Vec<_> =
            left.iter().map(|it| (text(&it.json()["id"]), it.json()["attempts"].as_i64().unwrap())).collect();
        told.sort();
        let are_whole = left.iter().all(|letter| letter.headers["host"] == receiver.address().to_string());
        let is_swept =
            others == 1 && are_whole && told.iter().map(|(id, attempts)| (id, *attempts)).eq(expected.iter().copied());
        if !is_swept {
            // A look counts as someone's use of the queue, so the next one leaves time for a sweep.
            let_sweeps_pass(&stack).await;
        }
        is_swept
    })
    .await;
    assert_eq!(api.get("/api/status").await.expect(200)["failed"], 90);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_queue_with_a_consumer_is_left_alone_and_purged_letters_stay_away() {
    let (stack, receiver, pool) = start().await;
    let (api, broker) = (pool.producer(), stack.broker());
    let ids = create_many(api, 5, json!({"to": receiver.url("/hook")})).await;
    letters(&stack, 5).await;
    let (connection, channel) = broker.connect().await;
    channel.basic_qos(1, BasicQosOptions::default()).await.unwrap();
    let _reader = channel.basic_consume(DEAD.into(), "".into(), Default::default(), Default::default()).await.unwrap();

    for id in &ids[..3] {
        api.delete(&path(id)).await.expect(200);
    }
    let_sweeps_pass(&stack).await;
    assert_eq!(broker.depth(DEAD).await, 4, "the reader holds the fifth");

    connection.close(200, "".into()).await.unwrap();
    let swept =
        async || futures_util::future::join_all(pool.consumers().iter().map(|it| reconciled(it, "sweep"))).await;
    eventually("the stale ones go", async || swept().await.iter().sum::<u64>() == 3).await;
    assert_eq!(broker.purge(DEAD).await, 2);
    let_sweeps_pass(&stack).await;
    assert_eq!(broker.depth(DEAD).await, 0);
}
