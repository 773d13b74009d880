//! `priority`, `timeout` and `retryDelays`, on a notification and on its channel.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack, eventually, eventually_some};

use super::steps::*;
use crate::api::{self, refused};

testbed::on_both_databases!(
    its_own_timeout_and_delays_go_before_its_channels_and_those_before_the_settings,
    the_lease_follows_a_long_timeout,
    a_stop_cuts_a_long_timeout_short_and_the_send_is_tried_again,
);

async fn its_own_timeout_and_delays_go_before_its_channels_and_those_before_the_settings(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::hang()).await;
    let config = format!(
        "[channels.shop]\nkind = 'webhook'\nurl = '{}'\ntimeout = '30ms'\nretry_delays = ['0s', '10ms']",
        receiver.url("/")
    );
    let punctual = launch(&stack).config(config).start().await;
    for (fields, attempts, limit) in [
        (json!({"channel": "shop"}), 3, "30ms"),
        (json!({"channel": "shop", "timeout": "20ms", "retryDelays": []}), 1, "20ms"),
        (json!({"to": receiver.url("/own"), "timeout": "40ms", "retryDelays": "10ms"}), 2, "40ms"),
    ] {
        let row = punctual.wait_for_status(&create(&punctual, fields).await, "FAILED").await;
        assert_eq!(
            (&row["attempts"], text(&row["lastError"]["message"])),
            (&json!(attempts), format!("no answer within {limit}"))
        );
    }
}

#[tokio::test]
async fn further_attempts_without_any_delays_wait_five_seconds() {
    let receiver = Receiver::answering(|_| Answer::status(500)).await;
    let punctual = launch(&Stack::sqlite().await).set("retry_delays", "1h").start().await;
    let id = create(&punctual, json!({"to": receiver.url("/hook"), "retryDelays": [], "maxAttempts": 1000})).await;

    let (next, failed) = eventually_some("it waits for a retry", async || {
        let row = read(&punctual, &id).await;
        let attempts = punctual.get(&format!("{}/attempts", path(&id))).await.expect(200);
        let last = attempts["items"].as_array()?.iter().find(|attempt| attempt["number"] == row["attempts"])?;
        (row["waitingFor"] == "retry").then(|| (millis(&row["nextAttemptTime"]), millis(&last["time"])))
    })
    .await;

    assert!((5000..=6000).contains(&(next - failed)), "the delay is {} ms", next - failed);
}

#[tokio::test]
async fn a_webhook_to_a_channels_url_shares_its_limits_but_not_its_timeout_or_delays() {
    let receiver = Receiver::answering(|_| Answer::hang()).await;
    let url = receiver.url("/hook");
    let config = format!(
        "[channels.shop]\nkind = 'webhook'\nurl = '{url}'\nrate = '1/d'\ntimeout = '5m'\nretry_delays = ['1h']"
    );
    let launch = launch(&Stack::sqlite().await).config(config);
    let punctual = launch.set("send_timeout", "50ms").set("retry_delays", "none").start().await;

    let direct = punctual.wait_for_status(&create(&punctual, json!({"to": url})).await, "FAILED").await;

    assert_eq!(json!([direct["attempts"], direct["lastError"]["message"]]), json!([1, "no answer within 50ms"]));
    let by_channel = create(&punctual, json!({"channel": "shop"})).await;
    eventually("the rate is used up", async || read(&punctual, &by_channel).await["waitingFor"] == "rate").await;
}

async fn a_stop_cuts_a_long_timeout_short_and_the_send_is_tried_again(stack: Stack) {
    let receiver = Receiver::answering(|arrival| if arrival.index == 0 { Answer::hang() } else { Answer::ok() }).await;
    let mut punctual = launch(&stack).set("send_timeout", "100ms").set("retry_delays", "1ms").start().await;
    let id = create(&punctual, json!({"to": receiver.url("/"), "timeout": "10m"})).await;
    receiver.wait_for(1).await;
    assert!(punctual.stop().await.success());
    punctual.restart().await;
    let error = punctual.wait_for_status(&id, "SENT").await["lastError"].take();
    assert_eq!((&error["code"], &error["outcome"]), (&json!("interrupted"), &json!("unknown")));
}

async fn the_lease_follows_a_long_timeout(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| held.clone()).await;
    let punctual = launch(&stack).set("lease", "2s").unset("send_timeout").start().await;
    let long = create(&punctual, json!({"to": receiver.url("/long"), "timeout": "5m"})).await;
    receiver.wait_for(1).await;
    let usual = create(&punctual, json!({"to": receiver.url("/usual"), "retryDelays": ["0s", "0s", "0s"]})).await;
    punctual.wait_for_status(&usual, "FAILED").await;

    gate.open();

    assert_eq!(punctual.wait_for_status(&long, "SENT").await["attempts"], 1, "it has outlasted two usual leases");
}

#[tokio::test]
async fn the_fields_read_back_survive_edits_and_files_and_are_part_of_a_request() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let fields = json!({"key": "k", "priority": "low", "timeout": "90s", "retryDelays": ["5s", "1h"]});
    let shown = |row: &serde_json::Value| json!([row["priority"], row["timeout"], row["retryDelays"]]);
    let (row, expected) = (api::create(&punctual, fields.clone()).await, json!(["low", "1m30s", ["5s", "1h"]]));
    assert_eq!(shown(&row), expected);
    assert_eq!(shown(&punctual.patch(&path(api::id(&row)), row.clone()).await.expect(200)), expected);
    punctual.post(api::NOTIFICATIONS, api::request(fields)).await.expect(200);
    punctual.post(api::NOTIFICATIONS, api::request(json!({"key": "k", "priority": "low"}))).await.expect(409);

    let file = punctual.get("/api/notifications/export").await.text;
    punctual.request("POST", "/api/notifications/import?app=copy&ignore=id,app").body(file).await.expect(201);
    assert_eq!(shown(&api::list(&punctual, "app=copy").await[0]), expected);

    let cleared = json!({"priority": null, "timeout": null, "retryDelays": null});
    assert_eq!(shown(&punctual.patch(&path(api::id(&row)), cleared).await.expect(200)), json!(["high", null, null]));
    for (field, value, cause) in [
        ("priority", json!("urgent"), "high or low"),
        ("timeout", json!("1h"), "10ms to 10m"),
        ("retryDelays", json!(["5s", "-1s"]), "0s to 365d"),
    ] {
        refused(punctual.post(api::NOTIFICATIONS, api::request(json!({field: value}))).await, field, cause);
    }
}

#[tokio::test]
async fn a_schedule_gives_them_to_its_firings_and_a_token_cannot_raise_a_priority() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let schedule = json!({"content": "Tick", "every": "30s", "priority": "low", "timeout": "1s"});
    let id = text(&punctual.post("/api/schedules", schedule).await.expect(201)["id"]);
    let patched = punctual.patch(&format!("/api/schedules/{id}"), json!({"retryDelays": "none"})).await.expect(200);
    assert_eq!(patched["priority"], "low");
    let firing = api::list(&punctual, "status=PENDING").await.remove(0);
    assert_eq!(json!([firing["priority"], firing["timeout"], firing["retryDelays"]]), json!(["low", "1s", []]));

    let token = punctual.post("/api/tokens", json!({"owner": "ann"})).await.expect(201);
    let ann = punctual.with_key(&text(&token["token"]));
    let own = api::create(&ann, json!({"priority": "low"})).await;
    refused(ann.patch(&path(api::id(&own)), json!({"priority": "high"})).await, "priority", "token");
}

#[tokio::test]
async fn a_row_says_that_it_waits_for_its_window_and_nothing_while_it_waits_for_its_time() {
    let punctual = launch(&Stack::sqlite().await).set("time_zone", "UTC").start().await;
    let window = json!({"from": "08:00", "to": "21:00"});
    for (time, cause) in [("2099-01-01T03:00", json!("window")), ("2099-01-01T08:00", json!(null))] {
        let row = api::create(&punctual, json!({"triggerTime": time, "window": window})).await;
        assert_eq!([&row["waitingFor"], &read(&punctual, api::id(&row)).await["waitingFor"]], [&cause; 2]);
    }
    let sent = create(&punctual, json!({})).await;
    eventually("it is sent", async || read(&punctual, &sent).await["status"] == "SENT").await;
    assert_eq!(read(&punctual, &sent).await["waitingFor"], json!(null));
}
