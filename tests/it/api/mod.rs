//! The routes for notifications and groups.

mod app;
mod batches;
mod budgets;
mod changes;
mod conflicts;
mod crowds;
mod defaults;
mod groups;
mod idempotency;
mod input;
mod keys;
mod limits;
mod lists;
mod outage;
mod plans;
mod races;
mod read_only;
mod scopes;
mod spellings;
mod times;

use serde_json::{Value, json};
use testbed::{Api, Launch, Reply, Stack};

pub const NOTIFICATIONS: &str = "/api/notifications";
pub const BATCH: &str = "/api/notifications/batch";

pub fn launch(stack: &Stack) -> Launch {
    stack.punctual(env!("CARGO_BIN_EXE_punctual")).set("time_zone", "UTC")
}

/// A notification for tomorrow, unless `fields` give it a time.
pub fn request(fields: Value) -> Value {
    let mut request = json!({"content": "Stand up"});
    if fields.get("triggerTime").is_none() {
        request["delay"] = json!("1d");
    }
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

pub async fn create(api: &Api, fields: Value) -> Value {
    api.post(NOTIFICATIONS, request(fields)).await.expect(201)
}

/// Unlike [`create`], it fails if the first try is refused as `overloaded`.
pub async fn create_at_first_try(api: &Api) -> Value {
    api.post(NOTIFICATIONS, request(json!({}))).try_send().await.unwrap().expect(201)
}

/// Returns the ids.
pub async fn create_all(api: &Api, defaults: Value, items: impl IntoIterator<Item = Value>) -> Vec<String> {
    let batch = json!({"defaults": request(defaults), "notifications": items.into_iter().collect::<Vec<_>>()});
    serde_json::from_value(api.post(BATCH, batch).await.expect(201)["ids"].take()).unwrap()
}

pub fn id(row: &Value) -> &str {
    row["id"].as_str().unwrap()
}

pub fn path(id: &str) -> String {
    format!("{NOTIFICATIONS}/{id}")
}

/// Every item of a list, through all of its pages.
pub async fn list(api: &Api, query: &str) -> Vec<Value> {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("{NOTIFICATIONS}?{query}{cursor}")).await.expect(200);
        items.extend(page["items"].as_array().unwrap().clone());
        let Some(next) = page["next"].as_str() else { return items };
        cursor = format!("&cursor={next}");
    }
}

pub async fn list_ids(api: &Api, query: &str) -> Vec<String> {
    list(api, query).await.iter().map(|row| id(row).to_owned()).collect()
}

pub fn millis(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

/// An RFC 3339 time this many hours ago.
pub fn hours_ago(hours: i64) -> String {
    (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(hours)).to_string()
}

/// Asserts an error that lists bad items, and returns the `index` or `line` of each, with its `field`.
#[track_caller]
pub fn bad_items(reply: Reply, status: u16, code: &str) -> Value {
    let errors = reply.json["errors"].as_array().cloned().unwrap_or_default();
    problem(reply, status, code);
    errors.iter().map(|error| json!([error.get("index").unwrap_or(&error["line"]), error["field"]])).collect()
}

/// Asserts an RFC 9457 error with this status and code, and returns its `detail`.
#[track_caller]
pub fn problem(reply: Reply, status: u16, code: &str) -> String {
    assert_eq!(reply.header("content-type"), Some("application/problem+json"), "{}", reply.text);
    let body = reply.expect(status);
    assert_eq!((&body["status"], &body["code"]), (&json!(status), &json!(code)), "{body}");
    body["detail"].as_str().unwrap().to_owned()
}

/// Asserts a 400 that blames `field` and whose words include `cause`.
#[track_caller]
pub fn refused(reply: Reply, field: &str, cause: &str) {
    assert_eq!(reply.json["field"], field, "{}", reply.text);
    let detail = problem(reply, 400, "invalid_field");
    assert!(detail.starts_with(field) && detail.contains(cause), "{cause:?} is not in: {detail}");
}
