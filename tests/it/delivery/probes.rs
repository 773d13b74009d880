//! A probe is a real attempt, so a row on its last one is a probe only when no other row can be.

use serde_json::json;
use testbed::{Answer, Punctual, Receiver, Stack, eventually};

use super::steps::*;

testbed::on_both_databases!(
    last_attempts_wait_while_a_campaign_can_probe_their_host_and_go_when_it_is_back,
    last_attempts_wait_while_a_row_of_their_own_lane_can_probe,
    a_last_attempt_is_the_probe_when_nothing_else_can_go,
);

/// How many paths must fail for their host to be down.
const PATHS: usize = 20;

/// The rows that took the host down wait an hour for their retry, so none of them can be a probe.
async fn start_with_host_down(stack: &Stack, config: impl Fn(&Receiver) -> String) -> (Punctual, Receiver) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let punctual = launch(stack).config(config(&receiver)).set("retry_delays", "1h").start().await;
    for path in 0..PATHS {
        create(&punctual, json!({"to": receiver.url(&format!("/user/{path}"))})).await;
    }
    let down = "SELECT count(*) FROM destination_state WHERE down_since IS NOT NULL";
    eventually("the host is down", async || stack.database().number(down).await == 1).await;
    (punctual, receiver)
}

async fn last_attempts_wait_while_a_campaign_can_probe_their_host_and_go_when_it_is_back(stack: Stack) {
    let channel = |receiver: &Receiver| {
        format!("[channels.once]\nkind = 'webhook'\nurl = '{}'\nretry_delays = []", receiver.url("/channel"))
    };
    let (punctual, receiver) = start_with_host_down(&stack, channel).await;
    create_many(&punctual, 200, json!({"to": receiver.url("/campaign")})).await;
    let urgent = [
        create(&punctual, json!({"to": receiver.url("/urgent"), "maxAttempts": 1})).await,
        create(&punctual, json!({"to": receiver.url("/urgent"), "retryDelays": []})).await,
        create(&punctual, json!({"channel": "once"})).await,
    ];

    let arrivals = receiver.wait_for(receiver.count() + 4).await;
    assert_eq!(arrivals[PATHS..].iter().find(|probe| probe.path != "/campaign").map(|probe| &probe.path), None);

    receiver.answer_with(|_| Answer::ok());
    for id in urgent {
        assert_eq!(punctual.wait_for_status(&id, "SENT").await["attempts"], 1);
    }
}

async fn last_attempts_wait_while_a_row_of_their_own_lane_can_probe(stack: Stack) {
    let (punctual, receiver) = start_with_host_down(&stack, |_| String::new()).await;
    let spare = json!({"content": "spare", "maxAttempts": 1000, "retryDelays": ["0s"]});
    let items = [vec![json!({"content": "last", "maxAttempts": 1}); 20], vec![spare; 5]].concat();
    let batch = json!({"defaults": {"to": receiver.url("/hook"), "delay": "0s"}, "notifications": items});
    punctual.post("/api/notifications/batch", batch).await.expect(201);

    let arrivals = receiver.wait_for(PATHS + 3).await;
    assert!(arrivals[PATHS..].iter().all(|probe| probe.json()["content"] == "spare"));
}

async fn a_last_attempt_is_the_probe_when_nothing_else_can_go(stack: Stack) {
    let rate = |receiver: &Receiver| format!("[destinations.'{}']\nrate = '1/d'", receiver.url("/campaign"));
    let (punctual, receiver) = start_with_host_down(&stack, rate).await;
    create_many(&punctual, 200, json!({"to": receiver.url("/campaign")})).await;
    receiver.wait_for(PATHS + 1).await;

    let lone = create(&punctual, json!({"to": receiver.url("/urgent"), "maxAttempts": 1})).await;

    assert_eq!(punctual.wait_for_status(&lone, "FAILED").await["lastError"]["code"], "http_503");
}
