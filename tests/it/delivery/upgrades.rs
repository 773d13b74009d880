//! A binary opens the database of every earlier release, and refuses that of a later one.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde_json::json;
use testbed::{Receiver, Stack};

use super::steps::*;
use crate::api;

testbed::on_both_databases!(a_newer_schema_is_refused_by_name, owners_and_calendars_of_the_first_release_are_migrated);

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

async fn load(stack: &Stack, dump: &Path) {
    if let Some(file) = stack.database().file() {
        fs::write(file, "").unwrap();
    }
    stack.database().execute(&fs::read_to_string(dump).unwrap()).await;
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
    let secret = database.texts("SELECT webhook_secret FROM app").await.remove(0);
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

async fn owners_and_calendars_of_the_first_release_are_migrated(stack: Stack) {
    let kind = if stack.database().is_sqlite() { "sqlite" } else { "postgres" };
    load(&stack, &fixtures().join(format!("m001_schema.calendars.{kind}.sql"))).await;
    let punctual = launch(&stack).set("retention", "36500d").set("time_zone", "Europe/Berlin").start().await;

    let token = punctual.post("/api/tokens", json!({"owner": "ann"})).await.expect(201);
    let ann = punctual.with_key(&text(&token["token"]));
    let reachable = api::list(&ann, "").await;
    assert!(reachable.iter().map(|row| &row["content"]).eq(["Visit", "Mine"]));
    ann.patch(&path("by-key/of-ann"), json!({"content": "Still mine"})).await.expect(200);

    let event = json!({"time": "2099-01-01T09:00", "version": 1, "reminders": [{"before": "1d", "content": "Visit"}]});
    punctual.put("/api/events/visit?owner=ann", event.clone()).await.expect(200);
    let mut reworded = event;
    (reworded["version"], reworded["reminders"][0]["content"]) = (json!(2), json!("Your visit"));
    let booked = punctual.put("/api/events/visit?owner=ann", reworded).await.expect(200);
    assert_eq!(booked["notifications"][0]["id"], reachable[0]["id"]);

    // The odd days of January 2099, and Monday the 12th.
    let digest = punctual.get("/api/schedules?key=digest").await.expect(200)["items"][0].take();
    let preview = json!({"cron": digest["cron"], "after": "2099-01-08T00:00", "count": 4});
    let times = ["09", "11", "12", "13"].map(|day| format!("2099-01-{day}T08:00:00.000Z"));
    assert_eq!(punctual.post("/api/schedules/preview", preview).await.expect(200)["times"], json!(times));
    assert_eq!(punctual.post("/api/groups/digests/cancel", json!({})).await.expect(200)["schedules"][0], digest["id"]);

    let addressed = json!({"to": "https://example.com/"});
    for place in [path("by-key/unaddressed"), format!("/api/schedules/{}", text(&digest["id"]))] {
        assert_eq!(punctual.patch(&place, addressed.clone()).await.expect(200)["channel"], "webhook");
    }
    api::problem(punctual.delete(&path("by-key/answered-500")).await, 409, "may_have_been_sent");
    let replayable = api::list(&punctual, "channel=retired&status=FAILED").await;
    assert!(replayable.iter().map(|row| &row["key"]).eq(["failed"]), "{replayable:?}");
    assert_eq!(api::list(&punctual, "channel=retired&status=CANCELLED").await.len(), 3);
}

async fn a_newer_schema_is_refused_by_name(stack: Stack) {
    launch(&stack).run(&["migrate"]).await.expect_success();
    stack.database().execute("INSERT INTO seaql_migrations (version, applied_at) VALUES ('m999_novelty', 0)").await;
    let error = launch(&stack).run(&["serve"]).await.expect_failure();
    assert!(error.contains("m999_novelty") && error.contains("newer punctual"), "{error}");
}
