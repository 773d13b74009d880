//! What is particular to RocketMQ. The suites of every timer and the chaos run have the rest.

mod access;
mod consuming;
mod dead_letters;
mod setup;

use serde_json::json;
use testbed::{Api, Receiver, Stack, eventually};

use crate::delivery::steps::*;

async fn until_timer(api: &Api, timer: &str) {
    let series = format!("punctual_timer{{timer=\"{timer}\"}}");
    eventually(&format!("the timer is {timer}"), async || metric(api, &series).await == 1).await;
}

/// Schedules a single notification and a batch, adds them to `ids`, and waits until all of those have arrived.
async fn sends_go_on(stack: &Stack, api: &Api, receiver: &Receiver, ids: &mut Vec<String>) {
    let request = json!({"to": receiver.url("/hook"), "delay": "1s"});
    ids.push(create(api, request.clone()).await);
    ids.extend(create_many(api, 10, request).await);
    expect_delivered(stack, receiver, ids).await;
}
