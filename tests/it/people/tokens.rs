//! What each scope lets a browser token do, and what it never does.

use serde_json::json;
use testbed::{Receiver, Stack};

use super::*;

#[tokio::test]
async fn a_preferences_token_changes_its_own_preferences_and_sees_no_address() {
    let api = launch(&Stack::sqlite().await).start().await;
    for contact in [ANN, "/api/contacts/bob"] {
        api.put(contact, json!({"to": {"webhook": "https://example.com/secret"}, "data": {"secret": 1}}))
            .await
            .expect(201);
    }
    let ann = token(&api, json!({"owner": "ann", "scope": "preferences"})).await;
    let wishes = json!({"muted": ["news"], "timeZone": "Asia/Tokyo", "locale": "ja", "window": {"from": "08:00", "to": "21:00"}});
    let changed = ann.patch(ANN, wishes).await;
    assert!(changed.status == 200 && !changed.text.contains("secret"), "{}", changed.text);
    assert_eq!(ann.patch(ANN, ann.get(ANN).await.json).await.expect(200), changed.json);
    assert_eq!(pick(&api.get(ANN).await.json, &["muted", "data"]), json!([["news"], {"secret": 1}]));

    for body in [json!({"to": {"webhook": "https://example.com/eve"}}), json!({"to": null}), json!({"data": {}})] {
        problem(ann.patch(ANN, body).await, 403, "forbidden");
    }
    problem(ann.patch("/api/contacts/bob", json!({"muted": ["bills"]})).await, 404, "not_found");
    for route in ["/api/inbox", NOTIFICATIONS] {
        assert!(problem(ann.get(route).await, 403, "forbidden").contains("scope"));
    }
    problem(token(&api, json!({"owner": "ann"})).await.get(ANN).await, 403, "forbidden");
    refused(api.post("/api/tokens", json!({"owner": "ann", "scope": "all"})).await, "scope", "inbox");
}

#[tokio::test]
async fn an_inbox_token_responds_only_to_what_its_contact_has_got() {
    let (api, phone) = (launch(&Stack::sqlite().await).start().await, Receiver::start().await);
    let ann = token(&api, json!({"owner": "ann", "scope": ["inbox", "preferences"]})).await;
    let steps = json!([{"after": "1h", "contact": "boss", "title": "secret"}]);
    let item = notify(&api, json!({"channel": "inbox", "key": "secret", "then": steps})).await;
    let call = notify(&api, json!({"to": phone.url("/secret"), "data": {"secret": 1}})).await;
    let bobs = notify(&api, json!({"channel": "inbox", "contact": "bob"})).await;
    let waiting = notify(&api, json!({"channel": "inbox", "delay": "1d"})).await;
    for id in [&item, &call, &bobs] {
        ended(&api, id).await;
    }
    let later = json!({"delay": "1h"});
    for id in [&bobs, &waiting] {
        problem(act(&ann, id, "ack", json!({})).await, 404, "not_found");
        problem(act(&ann, id, "snooze", later.clone()).await, 404, "not_found");
    }
    problem(act(&ann, &call, "snooze", later.clone()).await, 403, "foreign_recipient");
    problem(ann.get("/api/inbox?contact=bob").await, 403, "forbidden");
    let copy = act(&ann, &item, "snooze", later).await;
    assert_eq!(read(&api, &text(&copy.json["id"])).await["then"], json!(null));
    for reply in [copy, act(&ann, &call, "ack", json!({})).await, act(&ann, &item, "ack", json!({})).await] {
        assert!(reply.status < 300 && !reply.text.contains("secret"), "{}", reply.text);
    }
}

#[tokio::test]
async fn a_schedule_token_can_neither_set_nor_see_what_reaches_others() {
    let api = launch(&Stack::sqlite().await).start().await;
    let ann = token(&api, json!({"owner": "ann"})).await;
    let own = text(&ann.post(NOTIFICATIONS, json!({"content": "Mine", "delay": "1d"})).await.expect(201)["id"]);
    let url = "https://example.com/secret";
    for (name, value) in [
        ("contact", json!("bob")),
        ("template", json!("x")),
        ("check", json!(url)),
        ("then", json!([{"to": url}])),
        ("digest", json!("x")),
    ] {
        let body = json!({"content": "Mine", "delay": "1d", name: value});
        problem(ann.post(NOTIFICATIONS, body.clone()).await, 403, "forbidden");
        problem(ann.put("/api/notifications/by-key/mine", body.clone()).await, 403, "forbidden");
        problem(ann.patch(&path(&own), body).await, 403, "forbidden");
    }
    api.put(ANN, json!({"window": {"from": "08:00", "to": "21:00"}})).await.expect(201);
    let shared = for_ann(json!({"delay": "1d", "shared": true, "check": url, "then": [{"to": url}]}));
    let id = text(&api.post(NOTIFICATIONS, shared).query("owner", "ann").await.expect(201)["id"]);
    let mut copy = ann.get(&path(&id)).await;
    assert!(!copy.text.contains("secret"), "{}", copy.text);
    copy.json["triggerTime"] = json!("2037-03-01T09:00Z");
    ann.patch(&path(&id), copy.json).await.expect(200);
    assert_eq!(pick(&read(&api, &id).await, &["check", "then"]), json!([url, [{"to": url}]]));
}

#[tokio::test]
async fn the_steps_of_a_shared_notification_are_not_shared() {
    let api = launch(&Stack::sqlite().await).start().await;
    let shared = for_ann(json!({"channel": "inbox", "shared": true, "then": [{"after": "1h", "contact": "boss"}]}));
    let id = text(&api.post(NOTIFICATIONS, shared).query("owner", "ann").await.expect(201)["id"]);
    ended(&api, &id).await;
    assert_eq!(list(&api, "owner=ann").await.len(), 2);
    assert_eq!(crate::api::list_ids(&token(&api, json!({"owner": "ann"})).await, "").await, [id]);
}
