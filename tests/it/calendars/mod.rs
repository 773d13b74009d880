//! Schedules, events and windows.

mod edits;
mod events;
mod firings;
mod guides;
mod misfire;
mod preview;
mod schedules;
mod unsent;
mod windows;

use punctual_shared::domain::Moment;
use serde_json::Value;
use testbed::{Launch, Stack};

const HOUR: i64 = 3_600_000;

fn launch(stack: &Stack) -> Launch {
    stack.punctual(env!("CARGO_BIN_EXE_punctual")).set("time_zone", "UTC")
}

fn now() -> i64 {
    Moment::system_now().0
}

fn millis(time: &Value) -> i64 {
    serde_json::from_value::<Moment>(time.clone()).unwrap().0
}

/// Where a schedule is, from an answer that shows it.
fn path(schedule: &Value) -> String {
    format!("/api/schedules/{}", schedule["id"].as_str().unwrap())
}

/// How many notifications meet `condition`, on `notification n` and `delivery d`.
async fn count(stack: &Stack, condition: &str) -> i64 {
    let sql = format!("SELECT count(*) FROM notification n JOIN delivery d ON d.id = n.id WHERE {condition}");
    stack.database().number(&sql).await
}
