//! A browser token reaches what a token made, and what the app has shared. It never learns a recipient.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use testbed::{Answer, Receiver};

use super::*;

testbed::on_both_databases!(
    what_the_app_made_does_not_exist_for_a_token,
    a_token_may_read_move_and_cancel_what_is_shared_and_no_more,
    every_way_in_can_share,
    a_token_can_neither_undo_nor_confirm_a_recipient_that_the_app_chose,
    a_token_learns_neither_its_recipient_nor_the_receivers_answer,
    webhooks_and_callbacks_tell_a_tokens_key_from_the_apps,
);

const SECRET_URL: &str = "https://svc:pw@example.com/hook?secret=s3cret";

async fn create_for_u1(app: &Api, fields: Value) -> Value {
    app.post(NOTIFICATIONS, request(fields)).query("owner", "u1").await.expect(201)
}

async fn what_the_app_made_does_not_exist_for_a_token(stack: Stack) {
    let punctual = guarded(&stack).set("token_quota", 1).start().await;
    let u1 = browser(&punctual, "u1").await;
    let fields = json!({"key": "order-42", "group": "orders", "data": {"risk": "high"}});
    let private = create_for_u1(&punctual, fields.clone()).await;
    assert_eq!(private["shared"], false);

    for place in [path(id(&private)), path("by-key/order-42")] {
        for reply in [u1.get(&place).await, u1.patch(&place, json!({"delay": "1h"})).await, u1.delete(&place).await] {
            problem(reply, 404, "not_found");
        }
    }
    problem(u1.get(&format!("{}/attempts", path(id(&private)))).await, 404, "not_found");
    for query in ["", "group=orders", "status=PENDING", "channel=log"] {
        assert!(list(&u1, query).await.is_empty(), "{query}");
    }
    assert_eq!(u1.get("/api/groups/orders").await.json["total"], 0);
    for reply in
        [u1.post(NOTIFICATIONS, request(fields)).await, u1.put(&path("by-key/order-42"), request(json!({}))).await]
    {
        assert!(!problem(reply, 409, "key_in_use").contains(id(&private)));
    }
    assert_eq!(punctual.get(&path(id(&private))).await.expect(200), private);
    // Nor does it use up the token's quota.
    create(&u1, json!({})).await;
}

async fn a_token_may_read_move_and_cancel_what_is_shared_and_no_more(stack: Stack) {
    let punctual = guarded(&stack).start().await;
    let u1 = browser(&punctual, "u1").await;
    refused(punctual.post(NOTIFICATIONS, request(json!({"shared": true}))).await, "shared", "?owner=");
    let made =
        create_for_u1(&punctual, json!({"shared": true, "key": "visit", "to": SECRET_URL, "data": {"room": 4}})).await;
    let place = path(id(&made));

    let mut seen = list(&u1, "").await.remove(0);
    assert_eq!((&seen["to"], &seen["data"]), (&Value::Null, &json!({"room": 4})));
    seen["triggerTime"] = json!("2037-03-01T09:00:00.000Z");
    assert_eq!(u1.patch(&place, seen).await.expect(200)["to"], Value::Null);
    u1.patch(&place, json!({"triggerTime": "2037-03-02T09:00", "timeZone": "Asia/Tokyo"})).await.expect(200);
    for change in
        [json!({"to": "https://example.org/"}), json!({"channel": "log"}), json!({"channel": null, "to": null})]
    {
        problem(u1.patch(&place, change).await, 403, "foreign_recipient");
    }
    for change in [json!({"content": "Refund"}), json!({"data": {"room": 5}}), json!({"maxAttempts": 1000})] {
        problem(u1.patch(&place, change).await, 403, "forbidden");
    }
    problem(u1.put(&path("by-key/visit"), request(json!({}))).await, 409, "key_in_use");
    problem(u1.get(NOTIFICATIONS).query("to", SECRET_URL).await, 403, "forbidden");
    let stored = punctual.get(&place).await.expect(200);
    assert_eq!((&stored["to"], &stored["triggerTime"]), (&json!(SECRET_URL), &json!("2037-03-02T00:00:00.000Z")));

    punctual.patch(&place, json!({"shared": false})).await.expect(200);
    problem(u1.delete(&place).await, 404, "not_found");
    punctual.patch(&place, json!({"shared": true})).await.expect(200);
    assert_eq!(u1.delete(&place).await.expect(200)["to"], Value::Null);
}

async fn every_way_in_can_share(stack: Stack) {
    let punctual = guarded(&stack).start().await;
    let u1 = browser(&punctual, "u1").await;
    for shared in [false, true] {
        let batch = json!({"notifications": [request(json!({"shared": shared}))]});
        punctual.post("/api/notifications/batch?owner=u1", batch).await.expect(201);
        let file = format!("content,delay,shared\nStand up,1d,{shared}\n");
        punctual.request("POST", "/api/notifications/import?owner=u1").body(file).await.expect(201);
        let reminder = json!({"before": "1d", "content": "Visit", "shared": shared});
        let event = json!({"time": "2037-06-01T10:30", "reminders": [reminder]});
        punctual.put(&format!("/api/events/{shared}?owner=u1"), event).await.expect(201);
        let schedule = json!({"content": "Digest", "every": "1d", "shared": shared});
        let schedule = punctual.post("/api/schedules?owner=u1", schedule).await.expect(201);
        punctual.post(&format!("/api/schedules/{}/run", id(&schedule)), json!({})).await.expect(201);
        assert_eq!(list(&u1, "").await.len(), if shared { 4 } else { 0 });
    }
    assert_eq!(punctual.get("/api/notifications/export").await.text.matches("\"true\"").count(), 4);
}

async fn a_token_learns_neither_its_recipient_nor_the_receivers_answer(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(422).body("an internal name")).await;
    let punctual = guarded(&stack).start().await;
    let token = token(&punctual, json!({"owner": "u1", "to": receiver.url("/hook?secret=s3cret")})).await;
    let bytes = URL_SAFE_NO_PAD.decode(&token["pt_".len()..]).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("s3cret"));

    let u1 = punctual.with_key(&token);
    let made = u1.post(NOTIFICATIONS, request(json!({"delay": "0s", "key": "k"}))).await;
    let place = path(id(&made.json));
    assert!(punctual.wait_for_status(id(&made.json), "FAILED").await.to_string().contains("an internal name"));
    let repeat = u1.post(NOTIFICATIONS, request(json!({"delay": "0s", "key": "k"}))).await;
    let attempts = u1.get(&format!("{place}/attempts")).await;
    assert_eq!(attempts.json["items"][0]["code"], "http_422");
    for reply in [made, repeat, attempts, u1.get(&place).await, u1.get(NOTIFICATIONS).await] {
        assert!(
            reply.status < 300 && !reply.text.contains("s3cret") && !reply.text.contains("internal"),
            "{}",
            reply.text
        );
    }
}

async fn webhooks_and_callbacks_tell_a_tokens_key_from_the_apps(stack: Stack) {
    let (hooks, callbacks) = (Receiver::start().await, Receiver::start().await);
    let punctual = guarded(&stack).start().await;
    punctual.patch("/api/app", json!({"callbackUrl": callbacks.url("/")})).await.expect(200);
    let u1 = punctual.with_key(&token(&punctual, json!({"owner": "u1", "to": hooks.url("/")})).await);
    for (index, (api, owner)) in [(&u1, json!("u1")), (&punctual.api(), Value::Null)].into_iter().enumerate() {
        create(api, json!({"key": "order-42", "delay": "0s", "to": hooks.url("/")})).await;
        assert_eq!(hooks.wait_for(index + 1).await[index].json().get("owner"), Some(&owner));
        assert_eq!(callbacks.wait_for(index + 1).await[index].json()["data"].get("owner"), Some(&owner));
    }
}

async fn a_token_can_neither_undo_nor_confirm_a_recipient_that_the_app_chose(stack: Stack) {
    let punctual = guarded(&stack).start().await;
    let u1 = browser(&punctual, "u1").await;
    let row = create(&u1, json!({"key": "k"})).await;
    punctual.patch(&path(id(&row)), json!({"channel": "webhook", "to": SECRET_URL})).await.expect(200);
    problem(u1.put(&path("by-key/k"), request(json!({"content": "Mine again"}))).await, 409, "key_in_use");
    problem(u1.patch(&path(id(&row)), json!({"to": SECRET_URL})).await, 403, "foreign_recipient");
    assert_eq!(punctual.get(&path(id(&row))).await.json["to"], SECRET_URL);
}
