//! A message may come early, twice, for no row or as garbage, and the result is still right.

use reqwest::Method;
use serde_json::{Value, json};
use testbed::{Receiver, Stack, Timer, eventually, eventually_some};

use super::steps::*;

testbed::on_broker_timers!(
    early_repeated_and_unknown_messages_change_nothing,
    garbage_goes_to_the_dead_letter_queue_and_the_consumer_goes_on,
    the_broker_holds_the_documented_queues_and_exchanges,
);

/// A message like a producer's, for the only lane in the database.
async fn message_for(stack: &Stack, id: &str, due: i64) -> String {
    let destination = stack.database().number("SELECT min(lane_target) FROM delivery").await;
    let app = stack.database().number("SELECT CAST(min(lane_app) AS BIGINT) FROM delivery").await;
    json!({"rows": [{"id": id, "due": due, "destination": destination, "app": app}]}).to_string()
}

/// The test publishes seven messages of its own.
async fn until_all_is_acknowledged(stack: &Stack) {
    eventually("every message is acknowledged", async || {
        let queue = stack.broker().manage(Method::GET, &format!("queues/{{vhost}}/{DUE}"), None).await;
        queue["messages"] == 0 && queue["message_stats"]["ack"].as_u64() >= Some(7)
    })
    .await;
}

async fn early_repeated_and_unknown_messages_change_nothing(stack: Stack) {
    let (receiver, punctual) = (Receiver::start().await, launch(&stack).start().await);
    until_consuming(&punctual).await;
    let id = create(&punctual, json!({"to": receiver.url("/hook"), "delay": "3s"})).await;
    let due = millis(&read(&punctual, &id).await["triggerTime"]);
    let unknown = "01900000-0000-7000-8000-000000000000";

    for (id, due) in
        [(&*id, due), (&id, due), (&id, due - 3000), (&id, i64::MIN), (&id, i64::MAX), (unknown, due - 3000)]
    {
        stack.broker().publish(DUE, message_for(&stack, id, due).await).await;
    }
    punctual.wait_for_status(&id, "SENT").await;
    stack.broker().publish(DUE, message_for(&stack, &id, due).await).await;

    until_all_is_acknowledged(&stack).await;
    expect_delivered(&stack, &receiver, &[id]).await;
    assert_eq!(stack.broker().depth(DEAD).await, 0);
}

async fn garbage_goes_to_the_dead_letter_queue_and_the_consumer_goes_on(stack: Stack) {
    let (receiver, punctual) = (Receiver::start().await, launch(&stack).start().await);
    until_consuming(&punctual).await;
    let garbage: [&[u8]; 5] = [b"hello", b"", b"{}", br#"{"rows": [{"id": 7}]}"#, b"\xff\xfe\0"];

    for body in garbage {
        stack.broker().publish(DUE, body).await;
    }
    eventually("all of it is dead", async || stack.broker().depth(DEAD).await == 5).await;
    let id = create(&punctual, json!({"to": receiver.url("/hook")})).await;
    expect_delivered(&stack, &receiver, &[id]).await;

    let letters = stack.broker().take(DEAD, 10).await;
    let mut bodies: Vec<&str> = letters.iter().map(|letter| letter.body.as_str()).collect();
    bodies.sort_unstable();
    assert_eq!(bodies, ["", "//4A", "hello", r#"{"rows": [{"id": 7}]}"#, "{}"]);
    assert!(letters.iter().all(|letter| letter.headers["cause"] == "unreadable_message"));
    let empty = letters.iter().find(|letter| letter.body == "{}").unwrap();
    assert!(text(&empty.headers["reason"]).contains("`rows`"), "{empty:?}");
}

async fn the_broker_holds_the_documented_queues_and_exchanges(stack: Stack) {
    let (broker, producer) = (stack.broker(), launch(&stack).role("producer").start().await);
    producer.wait_for_log("connected to RabbitMQ").await;
    let get = async |path: &str| broker.manage(Method::GET, path, None).await;

    for queue in [DUE, "punctual.due.bulk", DEAD] {
        let queue = get(&format!("queues/{{vhost}}/{queue}")).await;
        assert_eq!((&queue["type"], &queue["durable"]), (&json!("quorum"), &json!(true)));
    }
    assert_eq!(get("queues/{vhost}/punctual.dead").await["arguments"]["x-max-length"], 100_000);

    let id = create(&producer, json!({"delay": "5s"})).await;
    let message = eventually_some("its message is due", async || broker.peek(DUE, 1).await.pop()).await;
    assert_eq!((&message.json()["rows"][0]["id"], &message.properties["delivery_mode"]), (&json!(id), &json!(2)));

    if stack.timer() == Timer::Plugin {
        let exchange = get("exchanges/{vhost}/punctual.delayed").await;
        assert_eq!((&exchange["type"], &exchange["durable"]), (&json!("x-delayed-message"), &json!(true)));
        assert_eq!(exchange["arguments"], json!({"x-delayed-type": "direct"}));
        // The plugin negates the header once it has waited.
        let delay = message.headers["x-delay"].as_i64().map(i64::abs);
        assert!(delay.is_some_and(|delay| (1..=4700).contains(&delay)), "{message:?}");
    } else {
        let rung: Value = get("queues/{vhost}/punctual.wait.2048s").await["arguments"].take();
        assert_eq!(rung["x-message-ttl"], 2_048_000);
        assert_eq!(rung["x-dead-letter-exchange"], "punctual.wait.1024s");
        assert_eq!(rung["x-dead-letter-strategy"], "at-least-once");
    }
}
