//! The web console, and the routes that it is built on.

mod campaigns;
mod directory;
mod forms;
mod insight;
mod looks;
mod reference;
mod search;
mod serving;
mod support;
mod tab;
mod tasks;
mod trouble;

use serde_json::{Value, json};
use testbed::{Api, Launch, Stack};

const ADMIN_KEY: &str = "the-admin-key-of-the-console-tests";

fn launch(stack: &Stack) -> Launch {
    stack.punctual(env!("CARGO_BIN_EXE_punctual"))
}

/// A window in UTC that opens in two to three hours.
fn closed_window() -> Value {
    let now = jiff::Timestamp::now().in_tz("UTC").unwrap().hour();
    let hour = |ahead: i8| format!("{:02}:00", (now + ahead) % 24);
    json!({"from": hour(3), "to": hour(4)})
}

/// Schedules `count` copies of `notification`, and returns their ids.
async fn schedule(api: &Api, query: &str, count: usize, notification: Value) -> Vec<String> {
    let batch = json!({"notifications": vec![notification; count]});
    let created = api.post(&format!("/api/notifications/batch{query}"), batch).await.expect(201);
    serde_json::from_value(created["ids"].clone()).unwrap()
}
