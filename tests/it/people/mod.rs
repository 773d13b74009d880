//! Contacts, templates, digests, chains, checks and the inbox.

mod caps;
mod chains;
mod checks;
mod contacts;
mod digests;
mod erasure;
mod inbox;
mod local_times;
mod races;
mod snooze;
mod templates;
mod tokens;
mod unsubscribe;
mod waves;

use serde_json::{Value, json};
use testbed::{Api, Launch, Stack, eventually_some};

pub use crate::{
    api::{NOTIFICATIONS, list, problem, refused},
    delivery::steps::{Pool, path, read, text},
};

const ANN: &str = "/api/contacts/ann";
const PUBLIC_URL: &str = "https://notify.example.com";
const CHANNELS: &str = "[channels.inbox]\nkind = 'inbox'\n[channels.backup]\nkind = 'webhook'\n";

/// It has the channels `inbox` and `backup`, a second kind of webhook.
fn launch(stack: &Stack) -> Launch {
    let launch = crate::delivery::steps::launch(stack).config(CHANNELS);
    launch.set("time_zone", "UTC").set("public_url", PUBLIC_URL).set("retry_delays", "none")
}

fn with_mail(stack: &Stack, mailpit: &testbed::Mailpit) -> Launch {
    let mail = format!("[channels.mail]\nkind = 'email'\nurl = '{}'\nfrom = 'shop@example.com'", mailpit.smtp_url());
    launch(stack).config(format!("{CHANNELS}{mail}"))
}

/// A webhook for ann that is due now, unless `fields` say otherwise.
fn for_ann(fields: Value) -> Value {
    let mut request = json!({"contact": "ann", "channel": "webhook"});
    if fields["template"].is_null() {
        request["content"] = json!("Stand up");
    }
    if fields["delay"].is_null() {
        request["triggerTime"] = json!("now");
    }
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    request
}

/// Returns the id.
async fn notify(api: &Api, fields: Value) -> String {
    text(&api.post(NOTIFICATIONS, for_ann(fields)).await.expect(201)["id"])
}

async fn ended(api: &Api, id: &str) -> Value {
    eventually_some("it has ended", async || Some(read(api, id).await).filter(|row| !row["finishTime"].is_null())).await
}

/// How a notification with these `fields` ends: its reason if it has one, else its status.
pub async fn ending(api: &Api, fields: Value) -> String {
    let row = ended(api, &notify(api, fields).await).await;
    text(if row["reason"].is_null() { &row["status"] } else { &row["reason"] })
}

/// The step that was made from `id`. Once `id` has ended, there is one or there never will be.
async fn step_after(api: &Api, id: &str) -> Option<Value> {
    let mut steps: Vec<Value> = list(api, "").await.into_iter().filter(|row| row["parentId"] == id).collect();
    assert!(steps.len() <= 1, "{steps:?}");
    steps.pop()
}

async fn act(api: &Api, id: &str, action: &str, body: Value) -> testbed::Reply {
    api.post(&format!("{}/{action}", path(id)), body).await
}

async fn token(api: &Api, grant: Value) -> Api {
    api.with_key(&text(&api.post("/api/tokens", grant).await.expect(201)["token"]))
}

fn pick(row: &Value, names: &[&str]) -> Value {
    names.iter().map(|name| row[name].clone()).collect()
}
