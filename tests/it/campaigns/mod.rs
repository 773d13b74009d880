//! Groups that are paused, paced, corrected and watched while they run.

mod corrections;
mod counts;
mod dry_runs;
mod listing;
mod pauses;
mod rates;
mod storage;

use serde_json::{Value, json};
use testbed::{Api, Receiver, Stack, eventually};

pub use crate::{
    api::{create_all, list, problem, refused},
    delivery::steps::{Pool, create, create_many, expect_delivered, launch, millis, path, read, text, until_count},
};

const GROUP: &str = "/api/groups/news";

async fn act(api: &Api, action: &str) -> Value {
    api.request("POST", &format!("{GROUP}/{action}")).await.expect(200)
}

async fn group(api: &Api) -> Value {
    api.get(GROUP).await.expect(200)
}

async fn rows_in(stack: &Stack, table: &str) -> i64 {
    stack.database().number(&format!("SELECT count(*) FROM {table}")).await
}

/// Waits until a notification that is made now, in no group, has been sent. What was due before it has been looked at.
async fn let_one_pass(api: &Api) {
    api.wait_for_status(&create(api, json!({"priority": "low"})).await, "SENT").await;
}
