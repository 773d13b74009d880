//! Each channel, from the request to the provider.
//!
//! What is sent is tested through the binary. How each refusal is read is tested one attempt at a time, by `Direct`.

mod amqp;
mod answers;
mod apns;
pub mod chat;
mod direct;
mod email;
mod fcm;
mod numbers;
mod openssl;
mod own;
mod proxy;
mod recipes;
mod sender;
mod sms;
mod webhook;
mod webpush;

use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::Value;
use testbed::{Launch, Punctual, Stack, eventually_some};

/// A launch with these `[channels.NAME]` tables, which may reach the test's own receivers.
async fn launch(config: &str) -> Launch {
    let launch = Stack::sqlite().await.punctual(env!("CARGO_BIN_EXE_punctual"));
    launch.config(config).set("webhook_allow", "127.0.0.1").set("retry_delays", "1s")
}

/// The table of one channel as the manual gives it.
fn documented(name: &str) -> String {
    let pages = [
        include_str!("../../../docs/channels.md"),
        include_str!("../../../docs/channels/amqp.md"),
        include_str!("../../../docs/channels/chat.md"),
        include_str!("../../../docs/channels/mail.md"),
        include_str!("../../../docs/channels/push.md"),
        include_str!("../../../docs/channels/sms.md"),
    ];
    let mut blocks = pages.iter().flat_map(|page| page.split("```")).filter_map(|part| part.strip_prefix("toml"));
    blocks.find(|block| block.contains(&format!("[channels.{name}]"))).expect("a table in the manual").to_owned()
}

/// Submits a notification that is due at once, and returns its id.
async fn submit(punctual: &Punctual, mut request: Value) -> String {
    request["triggerTime"] = "now".into();
    punctual.post("/api/notifications", request).await.expect(201)["id"].as_str().unwrap().to_owned()
}

/// Submits a notification, waits for its end, and asserts which end that is.
async fn ends_as(status: &str, punctual: &Punctual, request: Value) -> Value {
    let path = format!("/api/notifications/{}", submit(punctual, request).await);
    let finished = eventually_some("the notification is finished", async || {
        Some(punctual.get(&path).await.expect(200)).filter(|row| row["status"] == "SENT" || row["status"] == "FAILED")
    });
    let row = finished.await;
    assert_eq!(row["status"], status, "{row:#}");
    row
}

async fn sent(punctual: &Punctual, request: Value) -> Value {
    ends_as("SENT", punctual, request).await
}

/// Asserts that it fails for good at its first attempt with `code`, and returns the error's message.
async fn failed(punctual: &Punctual, request: Value, code: &str) -> String {
    let row = ends_as("FAILED", punctual, request).await;
    assert!(row["lastError"]["code"] == code && row["attempts"] == 1, "{row:#}");
    row["lastError"]["message"].as_str().unwrap().to_owned()
}

/// Asserts a 400 at submission that gives `cause`.
async fn refused(punctual: &Punctual, mut request: Value, cause: &str) {
    request["triggerTime"] = "now".into();
    let problem = punctual.post("/api/notifications", request).await.expect(400);
    assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem:#}");
}

fn epoch_seconds() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as i64
}

/// A field of a form-encoded body.
fn form_field(body: &str, name: &str) -> Option<String> {
    let url = reqwest::Url::parse(&format!("form:?{body}")).unwrap();
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into())
}
