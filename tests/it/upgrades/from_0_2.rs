//! What 0.2.0 stored for its features still works. `add_features` in `tests/fixtures/record` made it.

use testbed::{Punctual, eventually};

use super::*;
use crate::api;

testbed::on_both_databases!(people_carry_on, campaigns_calendars_keys_and_channels_carry_on);

async fn open(stack: &Stack) -> Punctual {
    load_recording(stack, "m008_search").await;
    launch(stack).set("retention", "36500d").set("secret_key", "no secret, only a fixture of a release").start().await
}

async fn people_carry_on(stack: Stack) {
    let punctual = open(&stack).await;
    let inbox = async || {
        let page = punctual.get("/api/inbox?contact=mei").await.expect(200);
        page["items"].as_array().unwrap().iter().map(|item| text(&item["content"])).collect::<Vec<_>>()
    };
    assert_eq!(inbox().await, ["你好, 美"]);

    let chain = path("by-key/chain");
    punctual.patch("/api/contacts/mei", json!({"timeZone": "Asia/Tokyo"})).await.expect(200);
    assert_eq!(punctual.get(&chain).await.expect(200)["triggerTime"], "2099-01-01T00:00:00.000Z");
    punctual.patch(&chain, json!({"triggerTime": "now"})).await.expect(200);
    eventually("the chain has run", async || inbox().await == ["Again", "你好, 美", "你好, 美"]).await;

    let rows = api::list(&punctual, "contact=mei&status=PENDING").await;
    assert!(rows.iter().map(|row| &row["items"]).eq([&json!([{"n": 1}, {"n": 2}])]), "{rows:?}");
    let muted = create(&punctual, json!({"contact": "mei", "channel": "bell", "category": "news"})).await;
    assert_eq!(punctual.wait_for_status(&muted, "CANCELLED").await["reason"], "muted");
    assert_eq!(punctual.get("/api/app").await.expect(200)["caps"], json!({"offers": "1/366d"}));
}

async fn campaigns_calendars_keys_and_channels_carry_on(stack: Stack) {
    let punctual = open(&stack).await;
    let group = punctual.get("/api/groups/campaign").await.expect(200);
    assert_eq!(json!([group["counts"]["PENDING"], group["paused"], group["rate"]]), json!([10, true, "500/s"]));
    let (members, numbers) = (api::list(&punctual, "group=campaign").await, (1..=40).map(|n| n.to_string()));
    let shared = numbers.collect::<Vec<_>>().join(" ");
    assert_eq!(members.iter().filter(|row| row["title"] == "Corrected" && row["content"] == shared).count(), 10);

    let report = punctual.get("/api/schedules/by-key/report").await.expect(200);
    assert_eq!(json!([report["nextTimes"][0], report["overlap"]]), json!(["2099-01-31T08:00:00.000Z", "skip"]));
    assert_eq!(punctual.get("/api/events/visit").await.expect(200)["notifications"][0]["content"], "Visit");
    let token = punctual.post("/api/tokens", json!({"owner": "ann"})).await.expect(201);
    assert_eq!(api::list(&punctual.with_key(&text(&token["token"])), "").await[0]["content"], "Mine");

    let key = text(&punctual.get("/api/contacts/mei").await.expect(200)["data"]["secret"]);
    assert_eq!(punctual.with_key(&key).get("/api/app").await.expect(200)["name"], "shop");
    // Its kind would be `unusable` if its secret could not be decrypted.
    let channels = punctual.get("/api/channels").await.expect(200)["items"].take();
    assert!(
        channels.as_array().unwrap().iter().any(|it| it["name"] == "orders" && it["kind"] == "slack"),
        "{channels}"
    );
}
