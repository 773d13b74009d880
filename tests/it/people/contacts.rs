//! A notification goes to the address that its contact has when it is sent.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack};

use super::*;
use crate::api::bad_items;

testbed::on_both_databases!(
    a_contact_is_put_merged_listed_and_sent_back_as_it_is,
    what_waits_goes_to_the_new_address_and_not_behind_the_old_one,
    one_of_several_addresses_is_enough_and_a_dead_one_is_removed,
    a_mute_is_read_before_every_attempt_and_told_to_an_app_that_asks,
    batches_files_schedules_and_events_take_a_contact,
    answers_say_who_changed_and_who_cancelled,
    a_large_batch_of_contacts_moves_all_that_waits_for_them,
);

async fn a_contact_is_put_merged_listed_and_sent_back_as_it_is(stack: Stack) {
    let api = launch(&stack).start().await;
    let (url, other) = ("https://example.com/ann", "https://example.com/spare");
    let ann = json!({"to": {"webhook": url}, "locale": "de_AT", "muted": ["news"], "data": {"name": "Ann", "plan": 1}});
    assert_eq!(api.put(ANN, ann).await.expect(201)["locale"], "de-AT");
    let patch = r#"{"to": {"backup": ["https://example.com/spare"]}, "data": {"plan": null, "price": 19.90}}"#;
    let patched = api.request("PATCH", ANN).body(patch).await;
    assert!(patched.text.contains(r#""data":{"name":"Ann","price":19.90}"#), "{}", patched.text);
    assert_eq!(patched.json["to"], json!({"webhook": url, "backup": [other]}));
    assert_eq!(api.request("PUT", ANN).body(patched.text).await.expect(200), patched.json);

    let replaced = api.put(ANN, json!({})).await.expect(200);
    assert_eq!(pick(&replaced, &["to", "locale", "data", "muted"]), json!([{}, null, null, ["news"]]));
    let batch = json!({"contacts": [{"id": "cy"}, {"id": "ann", "muted": []}, {"id": 7}]});
    assert_eq!(api.post("/api/contacts/batch", batch).await.expect(200), json!({"created": 2, "replaced": 1}));
    let first = api.get("/api/contacts?limit=2").await.expect(200);
    let second = api.get("/api/contacts").query("cursor", &text(&first["next"])).await.expect(200);
    assert_eq!(
        json!([first["items"][0]["id"], first["items"][1]["muted"], second["items"][0]["id"], second["next"]]),
        json!(["7", [], "cy", null])
    );
}

#[tokio::test]
async fn a_wrong_contact_is_refused_by_field_and_nothing_is_saved() {
    let api = launch(&Stack::sqlite().await).start().await;
    for (body, field, cause) in [
        (json!({"to": {"webhok": "https://example.com"}}), "to.webhok", "webhook"),
        (json!({"to": {"webhook": "ann@example.com"}}), "to.webhook", "URL"),
        (json!({"to": {"webhook": "http://10.0.0.1/"}}), "to.webhook", "10.0.0.1"),
        (json!({"to": {"inbox": "ann"}}), "to.inbox", "left out"),
        (json!({"to": {"webhook": vec!["https://example.com"; 21]}}), "to.webhook", "20"),
        (json!({"to": "ann@example.com"}), "to", "object"),
        (json!({"timeZone": "Berlin"}), "timeZone", "Europe/Berlin"),
        (json!({"locale": "German"}), "locale", "language tag"),
        (json!({"muted": "news"}), "muted", "list"),
        (json!({"data": {"bio": "x".repeat(20_000)}}), "data", "16384"),
        (json!({"id": "bob"}), "id", "path"),
    ] {
        refused(api.put(ANN, body).await, field, cause);
    }
    let batch = json!({"contacts": [{"id": "ann"}, {}, {"id": "ann"}, {"id": "batch"}]});
    assert_eq!(
        bad_items(api.post("/api/contacts/batch", batch).await, 400, "invalid_items"),
        json!([[1, "id"], [2, "id"], [3, "id"]])
    );
    problem(api.patch(ANN, json!({})).await, 404, "not_found");
    refused(api.post(NOTIFICATIONS, for_ann(json!({"channel": null}))).await, "channel", "required with a contact");
}

async fn what_waits_goes_to_the_new_address_and_not_behind_the_old_one(stack: Stack) {
    let (old, new) =
        (Receiver::answering(|_| Answer::status(429).header("retry-after", "3600")).await, Receiver::start().await);
    let api = launch(&stack).start().await;
    assert_eq!(ending(&api, json!({})).await, "no_address");
    api.put(ANN, json!({"to": {"webhook": old.url("/")}})).await.expect(201);
    assert_eq!(ending(&api, json!({})).await, "FAILED");
    api.wait_for_log("asks for a pause").await;
    let id = notify(&api, json!({})).await;
    testbed::eventually("it is held", async || read(&api, &id).await["waitingFor"] == "throttled").await;

    api.patch(ANN, json!({"to": {"webhook": new.url("/")}})).await.expect(200);
    assert_eq!(pick(&ended(&api, &id).await, &["status", "to", "sentTo"]), json!(["SENT", null, new.url("/")]));
    assert_eq!((old.count(), &new.arrivals()[0].json()["contact"]), (1, &json!("ann")));
    assert_eq!(list(&api, "contact=ann&status=SENT").await.len(), 1);
    assert_eq!(list(&api, "contact=bob").await.len(), 0);
}

async fn one_of_several_addresses_is_enough_and_a_dead_one_is_removed(stack: Stack) {
    let telegram = Receiver::answering(crate::channels::chat::telegram).await;
    let config = format!(
        "[channels.chat]\nkind = 'telegram'\ntoken = '{}'\nendpoint = '{}'",
        crate::channels::chat::BOT_TOKEN,
        telegram.url("")
    );
    let api = launch(&stack).config(config).start().await;
    api.put(ANN, json!({"to": {"chat": ["403", "1", "2", "1"]}})).await.expect(201);
    let row = ended(&api, &notify(&api, json!({"channel": "chat"})).await).await;
    assert_eq!((pick(&row, &["status", "sentTo"]), telegram.count()), (json!(["SENT", ["1", "2"]]), 3));
    assert_eq!(api.get(ANN).await.json["to"], json!({"chat": ["1", "2"]}));

    api.patch(ANN, json!({"to": {"chat": "403"}})).await.expect(200);
    assert_eq!(ending(&api, json!({"channel": "chat"})).await, "FAILED");
    assert_eq!(ending(&api, json!({"channel": "chat"})).await, "no_address");
    refused(
        api.post(NOTIFICATIONS, for_ann(json!({"channel": "chat", "content": "x".repeat(5000)}))).await,
        "content",
        "too long",
    );
}

async fn a_mute_is_read_before_every_attempt_and_told_to_an_app_that_asks(stack: Stack) {
    let (gate, app) = (Gate::default(), Receiver::start().await);
    let held = gate.clone();
    let phone =
        Receiver::answering(move |it| if it.index == 0 { Answer::status(501).behind(&held) } else { Answer::ok() })
            .await;
    let api = launch(&stack).set("retry_delays", "1ms").start().await;
    api.patch("/api/app", json!({"callbackUrl": app.url("/"), "callbackOn": ["CANCELLED"]})).await.expect(200);
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}})).await.expect(201);
    let id = notify(&api, json!({"category": "news"})).await;
    phone.wait_for(1).await;
    api.patch(ANN, json!({"muted": ["news"]})).await.expect(200);
    gate.open();

    let row = ended(&api, &id).await;
    assert_eq!(
        pick(&row, &["status", "reason", "cancelledBy", "attempts"]),
        json!(["CANCELLED", "muted", "punctual", 1])
    );
    assert_eq!([ending(&api, json!({})).await, ending(&api, json!({"category": "bills"})).await], ["SENT"; 2]);
    let told = app.wait_for(1).await[0].json();
    assert_eq!(pick(&told["data"], &["id", "status", "reason", "contact"]), json!([id, "CANCELLED", "muted", "ann"]));
    assert_eq!(list(&api, "app=default/callbacks").await.len(), 1);
}

async fn batches_files_schedules_and_events_take_a_contact(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}})).await.expect(201);
    let batch = json!({"defaults": for_ann(json!({"contact": null})), "notifications": [{"contact": "ann", "content": "batch"}]});
    api.post("/api/notifications/batch", batch).await.expect(201);
    api.request("POST", "/api/notifications/import?channel=webhook")
        .body("contact,content,delay\nann,file,0s\n")
        .await
        .expect(201);
    let schedule = for_ann(json!({"triggerTime": null, "content": "schedule", "every": "1d", "startTime": "now"}));
    let schedule = api.post("/api/schedules", schedule).await.expect(201);
    let reminders =
        json!([{"before": "1d", "content": "never"}, {"before": "2h", "content": "event", "ifPast": "send"}]);
    let in_an_hour = crate::api::hours_ago(-1);
    let event =
        json!({"time": in_an_hour, "defaults": {"contact": "ann", "channel": "webhook"}, "reminders": reminders});
    let booked = api.put("/api/events/visit", event.clone()).await.expect(201);
    assert_eq!(pick(&booked["skipped"][0], &["index", "cause"]), json!([0, "past"]));

    let mut got: Vec<_> =
        phone.wait_for(4).await.iter().map(|it| pick(&it.json(), &["content", "scheduleId", "eventId"])).collect();
    got.sort_by_key(ToString::to_string);
    assert_eq!(
        json!(got),
        json!([
            ["batch", null, null],
            ["event", null, booked["id"]],
            ["file", null, null],
            ["schedule", schedule["id"], null]
        ])
    );
    api.put("/api/events/visit", event).await.expect(200);
    assert_eq!(list(&api, "contact=ann").await.len(), 4);
}

async fn answers_say_who_changed_and_who_cancelled(stack: Stack) {
    let admin = launch(&stack).start().await;
    let key = admin.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    let shop = admin.with_key(&text(&key["secret"]));
    let made = shop
        .post(NOTIFICATIONS, json!({"content": "x", "delay": "1d", "shared": true}))
        .query("owner", "ann")
        .await
        .expect(201);
    let id = text(&made["id"]);
    shop.patch(&path(&id), json!({"delay": "2d"})).header("Actor", "Zoe in support").await.expect(200);
    let seen_by_ann =
        token(&shop, json!({"owner": "ann"})).await.delete(&path(&id)).header("Actor", "the boss").await.expect(200);
    assert_eq!(pick(&seen_by_ann, &["reason", "changedBy", "cancelledBy"]), json!(["cancelled", null, null]));

    shop.delete(&path(&id)).await.expect(200);
    let changer = format!("key {} for Zoe in support", text(&key["id"]));
    assert_eq!(pick(&read(&shop, &id).await, &["changedBy", "cancelledBy"]), json!([changer, "token of ann"]));
}

async fn a_large_batch_of_contacts_moves_all_that_waits_for_them(stack: Stack) {
    let api = launch(&stack).start().await;
    let defaults = json!({"channel": "inbox", "triggerTime": "2037-03-01T09:00"});
    crate::api::create_all(&api, defaults, (0..300).map(|id| json!({"contact": id}))).await;
    api.put("/api/contacts/7", json!({"muted": ["news"]})).await.expect(201);
    let contacts: Vec<Value> =
        (0..300).map(|id| json!({"id": id, "timeZone": "Asia/Tokyo", "data": {"n": id}})).collect();
    let saved = api.post("/api/contacts/batch", json!({"contacts": contacts})).await.expect(200);
    assert_eq!(saved, json!({"created": 299, "replaced": 1}));
    assert_eq!(list(&api, "before=2037-03-01T01:00Z").await.len(), 300);
    assert_eq!(pick(&api.get("/api/contacts/7").await.json, &["muted", "data"]), json!([["news"], {"n": 7}]));
}
