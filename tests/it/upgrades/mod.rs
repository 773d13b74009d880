//! A binary opens the database of every earlier release, and refuses that of a later one.

mod from_0_1;
mod from_0_2;

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use testbed::{Receiver, Stack};

use crate::delivery::steps::*;

testbed::on_both_databases!(a_newer_schema_is_refused_by_name);

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

async fn load(stack: &Stack, dump: &Path) {
    if let Some(file) = stack.database().file() {
        fs::write(file, "").unwrap();
    }
    stack.database().execute(&fs::read_to_string(dump).unwrap()).await;
}

/// Loads the recording with this `name` that is of the stack's kind.
async fn load_recording(stack: &Stack, name: &str) {
    let kind = if stack.database().is_sqlite() { "sqlite" } else { "postgres" };
    load(stack, &fixtures().join(format!("{name}.{kind}.sql"))).await;
}

/// Loads each database that `tests/fixtures/record` has stored, and carries on its work.
async fn open_every_stored_database(kind: &str, new_stack: impl AsyncFn() -> Stack) {
    let files = fs::read_dir(fixtures()).unwrap();
    let mut dumps: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    dumps.retain(|dump| dump.to_string_lossy().ends_with(&format!(".{kind}.sql")));
    assert!(!dumps.is_empty());
    for dump in dumps {
        let stack = new_stack().await;
        load(&stack, &dump).await;
        carry_on(&stack).await;
    }
}

async fn carry_on(stack: &Stack) {
    let (database, receiver) = (stack.database(), Receiver::start().await);
    let column = if database.is_sqlite() { "lower(hex(id))" } else { "id::text" };
    let id = async |key: &str| {
        database.texts(&format!("SELECT {column} FROM notification WHERE caller_key = '{key}'")).await.remove(0)
    };
    for status in ["PENDING", "SENDING", "SENT", "FAILED", "CANCELLED", "EXPIRED"] {
        assert!(count(stack, status).await > 0, "the stored database has no {status} row");
    }
    let secret = database.texts("SELECT webhook_secret FROM app WHERE name = 'default'").await.remove(0);
    let channel = |name| format!("[channels.{name}]\nkind = 'webhook'\nurl = '{}'\n", receiver.url("/"));
    let launch = launch(stack).config(channel("shop") + &channel("retired")).set("retention", "36500d");
    let punctual = launch.set("reconcile_every", "1s").start().await;

    for (key, status) in [("sent", "SENT"), ("failed", "FAILED"), ("cancelled", "CANCELLED"), ("expired", "EXPIRED")] {
        assert_eq!(read(&punctual, &id(key).await).await["status"], status);
    }
    assert_eq!(read(&punctual, &id("failed").await).await["lastError"]["code"], "channel_not_configured");
    let pending = read(&punctual, &id("pending").await).await;
    let expected = json!({
        "status": "PENDING", "content": "Grüße, 你好", "title": "Visit", "data": {"room": 4}, "group": "visits",
        "triggerTime": "2099-01-01T08:00:00.000Z", "timeZone": "Europe/Berlin", "maxAttempts": 3,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&pending[field], value, "{field}");
    }
    assert_eq!(pending["window"]["from"], "08:00");

    punctual.post(&format!("{}/retry", path(&id("failed").await)), json!({})).await.expect(200);
    for (key, attempts) in [("overdue", 1), ("sending", 2), ("failed", 2)] {
        assert_eq!(punctual.wait_for_status(&id(key).await, "SENT").await["attempts"], attempts, "{key}");
    }
    assert_eq!(receiver.count(), 3);
    for arrival in receiver.arrivals() {
        standardwebhooks::Webhook::new(&secret).unwrap().verify(&arrival.body, &arrival.headers).unwrap();
    }
    let repeated =
        json!({"key": "sent", "content": "Grüße, 你好", "channel": "shop", "delay": "0s", "timeZone": "Europe/Berlin"});
    assert_eq!(punctual.post("/api/notifications", repeated).await.expect(200)["status"], "SENT");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_stored_sqlite_database_opens_and_carries_on() {
    open_every_stored_database("sqlite", Stack::sqlite).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn every_stored_postgres_database_opens_and_carries_on() {
    open_every_stored_database("postgres", Stack::table).await;
}

async fn a_newer_schema_is_refused_by_name(stack: Stack) {
    launch(&stack).run(&["migrate"]).await.expect_success();
    stack.database().execute("INSERT INTO punctual_migrations (version, applied_at) VALUES ('m999_novelty', 0)").await;
    let error = launch(&stack).run(&["serve"]).await.expect_failure();
    assert!(error.contains("m999_novelty") && error.contains("newer punctual"), "{error}");
}
