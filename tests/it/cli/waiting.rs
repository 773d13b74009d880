//! `status`, `doctor` and `list` say what waits, whose it is, and what it waits for.

use serde_json::{Value, json};
use testbed::{Answer, Punctual, Receiver, Stack, eventually, eventually_some};

use super::{assert_has, json_of, say};
use crate::api::{BATCH, create, create_all, hours_ago, launch, millis};

testbed::on_both_databases!(
    retries_for_a_destination_that_is_down_are_counted_and_named,
    a_pause_is_shown_with_its_end,
    no_apps_backlog_is_hidden_by_those_of_another,
);

/// Returns the status once a consumer has reported and the value at `pointer` is `wanted`.
async fn status_with(punctual: &Punctual, pointer: &str, wanted: Value) -> Value {
    eventually_some(&format!("{pointer} is {wanted}"), async || {
        let status = punctual.get("/api/status").await.expect(200);
        (status.pointer(pointer) == Some(&wanted) && status["consumers"][0]["alive"] == true).then_some(status)
    })
    .await
}

/// The lines of `text`, each with single spaces between its words.
fn lines(text: &str) -> Vec<String> {
    text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

async fn retries_for_a_destination_that_is_down_are_counted_and_named(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let (punctual, host) = (launch(&stack).set("retry_delays", "1h").start().await, receiver.address());
    let fail = async |count| {
        create_all(&punctual, json!({"to": receiver.url("/hook"), "delay": "0s"}), vec![json!({}); count]).await
    };
    // These are due before the retries, and must neither be counted nor hide them.
    create_all(&punctual, json!({"delay": "30m"}), vec![json!({}); 50]).await;

    fail(15).await;
    status_with(&punctual, "/retrying/count", json!(15)).await;
    let shown = lines(&say(&punctual, &["status"]).await);
    assert_eq!(shown[0], format!("Retrying: 15 of the app default wait for another attempt at {host}."));
    assert!(shown.contains(&"retrying 15".into()), "{shown:#?}");

    fail(5).await;
    let status = status_with(&punctual, "/paused/items/0/count", json!(20)).await;
    let pause = &status["paused"]["items"][0];
    assert!(pause["downSince"].is_string() && pause["pausedUntil"].is_null(), "{pause}");
    status_with(&punctual, "/retrying/count", json!(20)).await;
    let held_up = format!("20 of the app default wait for {host}, which is down since ");
    assert!(say(&punctual, &["status"]).await.starts_with(&format!("Held up: {held_up}")));
    assert_has(&lines(&say(&punctual, &["doctor"]).await).join("\n"), &[&format!("warning receivers {held_up}")]);
    let listed = lines(&say(&punctual, &["list"]).await);
    assert_eq!(listed[0], "ID APP STATUS TIME CHANNEL TO CONTENT WAITING FOR CAUSE");
    let is_retry = |line: &&String| line.contains(" default PENDING ") && line.ends_with(" retry http_503");
    assert_eq!(listed.iter().filter(is_retry).count(), 20, "{listed:#?}");
}

async fn a_pause_is_shown_with_its_end(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(429).header("retry-after", "3600")).await;
    let punctual = launch(&stack).start().await;
    create(&punctual, json!({"to": receiver.url("/hook"), "delay": "0s"})).await;

    let status = status_with(&punctual, "/paused/items/0/count", json!(1)).await;

    let end = stack.database().number("SELECT max(paused_until) FROM destination_state").await;
    assert_eq!(millis(&status["paused"]["items"][0]["pausedUntil"]), end);
    let end = jiff::Timestamp::from_millisecond(end).unwrap().strftime("%F %T");
    let row = format!("1 default webhook {} paused until {end}+00:00 (http_429)", receiver.address());
    let shown = lines(&say(&punctual, &["status"]).await);
    assert!(shown.contains(&row), "{shown:#?}");
}

async fn no_apps_backlog_is_hidden_by_those_of_another(stack: Stack) {
    let config: String = (0..7).map(|n| format!("[channels.slow{n}]\nkind = 'log'\nrate = '1/d'\n")).collect();
    let punctual = launch(&stack).config(config).start().await;
    let schedule = async |app: &str, channel: usize, count: usize, hours: i64| {
        let defaults = json!({"content": "a", "channel": format!("slow{channel}"), "triggerTime": hours_ago(hours),
                              "expiresAfter": "1d"});
        let batch = json!({"defaults": defaults, "notifications": vec![json!({}); count]});
        punctual.post(BATCH, batch).query("app", app).await.expect(201);
    };
    // The app `shop` has more overdue rows than are counted, and all of them were due before those of `clinic`.
    for channel in 0..7 {
        schedule("shop", channel, 1500, 2).await;
    }
    status_with(&punctual, "/lateness/sample", json!(7)).await;
    schedule("clinic", 0, 3, 1).await;
    stack.database().execute("UPDATE delivery SET due = trigger_time WHERE status = 'PENDING'").await;

    let overdue = &json_of(&punctual, &["status"]).await["overdue"];
    let apps: Vec<&Value> = overdue["backlogs"].as_array().unwrap().iter().map(|backlog| &backlog["app"]).collect();
    assert_eq!(apps, ["shop", "shop", "shop", "shop", "shop", "clinic"]);
    assert_eq!(json!([overdue["backlogs"][5]["count"], overdue["capped"]]), json!([3, true]));
    assert_has(&say(&punctual, &["status"]).await, &["clinic", "\nand 2 more\n"]);
}

#[tokio::test]
async fn rows_behind_a_receiver_that_hangs_wait_for_a_free_slot() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::answering(|_| Answer::hang()).await);
    let launch = launch(&stack).set("concurrency", 1).set("lease", "10m").set("send_timeout", "5m");
    let punctual = launch.start().await;
    let fields = json!({"to": receiver.url("/hook"), "triggerTime": hours_ago(1), "expiresAfter": "1d"});
    create_all(&punctual, fields, vec![json!({}); 30]).await;

    let status = status_with(&punctual, "/overdue/count", json!(29)).await;
    stack.database().execute("UPDATE delivery SET due = trigger_time WHERE status = 'PENDING'").await;

    assert_eq!(status["overdue"]["backlogs"][0]["waitingFor"], json!(null));
    for command in ["status", "list"] {
        let shown = say(&punctual, &[command]).await;
        assert!(shown.lines().any(|line| line.ends_with("  a free slot")), "{shown}");
    }
    let advice = say(&punctual, &["doctor"]).await;
    assert!(advice.contains("raise concurrency") && !advice.contains("add consumers"), "{advice}");
}

#[tokio::test]
async fn a_restart_on_sqlite_forgets_the_consumer_that_was_killed() {
    let stack = Stack::sqlite().await;
    let mut punctual = launch(&stack).start().await;
    let consumers = async || stack.database().texts("SELECT name FROM consumer").await;
    eventually("it has reported", async || consumers().await.len() == 1).await;
    let killed = consumers().await;

    punctual.kill();
    punctual.restart().await;

    eventually("its successor has reported", async || consumers().await.iter().any(|name| *name != killed[0])).await;
    assert_eq!(json_of(&punctual, &["status"]).await["consumers"].as_array().unwrap().len(), 1);
}
