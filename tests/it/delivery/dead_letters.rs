//! Each failure leaves one letter, which an operator can read and replay.

use serde_json::json;
use testbed::{Answer, Message, Receiver, Stack, eventually};

use super::steps::*;

testbed::on_broker_timers!(a_failure_leaves_one_readable_letter_and_moving_it_replays);

/// Waits until `count` letters are confirmed and no more are to come, and takes a look at the queue.
pub async fn letters(stack: &Stack, count: usize) -> Vec<Message> {
    until_count(stack, "FAILED", count).await;
    let unposted = async || stack.database().number("SELECT count(*) FROM unposted_letter").await;
    eventually("every letter is posted", async || unposted().await == 0).await;
    look(stack, count).await
}

/// A letter that was just looked at takes a moment to be back in its queue.
async fn look(stack: &Stack, count: usize) -> Vec<Message> {
    eventually("the letters are in the queue", async || stack.broker().depth(DEAD).await as usize >= count).await;
    stack.broker().peek(DEAD, count + 10).await
}

async fn a_failure_leaves_one_readable_letter_and_moving_it_replays(stack: Stack) {
    let receiver =
        Receiver::answering(|arrival| Answer::status(500).body(format!("no {}?{}", arrival.path, arrival.query))).await;
    let pool = Pool::start(&stack, launch(&stack).set("retry_delays", "50ms,50ms"), 2).await;
    let to = format!("http://ann:pa55word@{}/hook/T0kenInPath9?key=k3yInQuery", receiver.address());
    let request = json!({"to": to, "content": "é".repeat(300), "data": {"pin": "pinInData"}});
    let id = create(pool.producer(), request).await;

    let [letter] = &letters(&stack, 1).await[..] else { panic!("there is more than one letter") };
    let row = read(pool.producer(), &id).await;
    let expected = json!({
        "id": id, "app": "default", "channel": "webhook", "host": receiver.address(), "attempts": 3,
        "lastError": {"code": "http_500", "outcome": "unknown"},
        "createTime": row["createTime"], "triggerTime": row["triggerTime"], "failTime": row["finishTime"],
    });
    assert_eq!(letter.json(), expected);
    assert_eq!(["cause", "app", "channel"].map(|name| &letter.headers[name]), ["http_500", "default", "webhook"]);
    assert_eq!(row["lastError"]["message"], "500 Internal Server Error: no /hook/…?key=…");
    let logs: String = pool.consumers().iter().map(|consumer| consumer.log()).collect();
    for secret in ["pa55word", "T0kenInPath9", "k3yInQuery", "pinInData", "éé", "/hook"] {
        assert!(!format!("{letter:?}{logs}").contains(secret), "{secret} is shown");
    }

    receiver.answer_with(|_| Answer::ok());
    stack.broker().publish(DUE, &letter.body).await;
    assert_eq!(pool.producer().wait_for_status(&id, "SENT").await["attempts"], 4);
    assert_eq!(receiver.count(), 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_letter_survives_twenty_five_looks() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::answering(|_| Answer::status(403)).await);
    let punctual = launch(&stack).start().await;
    until_consuming(&punctual).await;
    let id = create(&punctual, json!({"to": receiver.url("/hook")})).await;
    letters(&stack, 1).await;

    for _ in 0..25 {
        let ids: Vec<String> = look(&stack, 1).await.iter().map(|letter| text(&letter.json()["id"])).collect();
        assert_eq!(ids, [id.as_str()]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_letter_replays_only_the_failure_that_it_tells_of() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::answering(|_| Answer::status(403)).await);
    let punctual = launch(&stack).start().await;
    until_consuming(&punctual).await;
    let id = create(&punctual, json!({"to": receiver.url("/hook")})).await;
    let first = letters(&stack, 1).await.remove(0);
    let move_back = async |letter: &Message| {
        let handled = || punctual.log().matches("dead letters came back").count();
        let before = handled();
        stack.broker().publish(DUE, &letter.body).await;
        eventually("the letter is dealt with", async || handled() > before).await;
    };

    move_back(&first).await;
    let second = look(&stack, 2).await.into_iter().find(|letter| letter.json()["attempts"] == 2).unwrap();
    move_back(&first).await;
    let row = read(&punctual, &id).await;
    assert_eq!((&row["status"], &row["attempts"]), (&json!("FAILED"), &json!(2)), "the first letter is stale");

    punctual.delete(&path(&id)).await.expect(200);
    move_back(&second).await;
    assert_eq!(read(&punctual, &id).await["status"], "CANCELLED");
    assert_eq!(receiver.count(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_row_whose_channel_is_gone_fails_by_that_cause_and_can_be_replayed() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::start().await);
    let with_shop = launch(&stack).config(format!("[channels.shop]\nkind = 'webhook'\nurl = '{}'", receiver.url("/")));
    let producer = with_shop.clone().role("producer").start().await;
    let mut consumer = launch(&stack).role("consumer").start().await;
    until_consuming(&consumer).await;
    let id = create(&producer, json!({"channel": "shop"})).await;

    let letter = letters(&stack, 1).await.remove(0);
    assert_eq!(letter.headers["cause"], "channel_not_configured");
    assert!(text(&read(&producer, &id).await["lastError"]["message"]).contains("\"shop\""));

    consumer.stop().await;
    let _consumer = with_shop.role("consumer").start().await;
    producer.post(&format!("{}/retry", path(&id)), json!({})).await.expect(200);
    expect_delivered(&stack, &receiver, &[id]).await;
}
