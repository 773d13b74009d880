//! One fault at a time, each with its exact outcome. The chaos run mixes them.

mod broker;
mod clusters;
mod database;
mod embedded;
mod processes;
mod shared_broker;
mod shared_database;
mod states;
mod tls;

use std::collections::HashSet;

use serde_json::json;
use testbed::{Api, Launch, Punctual, Receiver, Stack, eventually};

/// The reconciler is as good as off, so whatever recovers does so without waiting for its next pass.
fn launch(stack: &Stack) -> Launch {
    stack.punctual(env!("CARGO_BIN_EXE_punctual")).set("reconcile_every", "30m")
}

/// Creates `count` notifications, one POST each, and returns their ids.
async fn schedule(api: &Api, to: &str, count: usize, delay: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for _ in 0..count {
        let request = json!({"content": "Stand up", "delay": delay, "to": to});
        ids.push(api.post("/api/notifications", request).await.expect(201)["id"].as_str().unwrap().to_owned());
    }
    ids
}

fn arrived_ids(receiver: &Receiver) -> Vec<String> {
    receiver.arrivals().iter().map(|arrival| arrival.header("webhook-id").unwrap().to_owned()).collect()
}

/// Waits until all are recorded as SENT, and asserts that each arrived exactly once.
async fn each_arrives_once(punctual: &Punctual, receiver: &Receiver, ids: &[String]) {
    for id in ids {
        punctual.wait_for_status(id, "SENT").await;
    }
    let wanted: HashSet<&String> = ids.iter().collect();
    let arrived: Vec<String> = arrived_ids(receiver).into_iter().filter(|id| wanted.contains(id)).collect();
    assert_eq!((arrived.len(), arrived.iter().collect()), (ids.len(), wanted));
}

async fn sends_go_on(punctual: &Punctual, receiver: &Receiver) {
    each_arrives_once(punctual, receiver, &schedule(punctual, &receiver.url("/hook"), 10, "2s").await).await;
}

async fn wait_for_metric(punctual: &Punctual, line: &str) {
    eventually(line, async || punctual.get("/metrics").await.text.lines().any(|shown| shown == line)).await;
}
