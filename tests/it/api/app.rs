//! What an app's webhooks carry, and its own settings.

use serde_json::{Value, json};
use standardwebhooks::Webhook;
use testbed::{Arrival, Receiver, Stack};

use super::*;

fn verifies(app: &Value, arrival: &Arrival) -> bool {
    Webhook::new(app["webhookSecret"].as_str().unwrap()).unwrap().verify(&arrival.body, &arrival.headers).is_ok()
}

testbed::on_both_databases!(a_rotated_secret_signs_beside_the_old_one_for_a_day);
async fn a_rotated_secret_signs_beside_the_old_one_for_a_day(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    let send = async || {
        let (count, fields) = (receiver.count(), json!({"delay": "0s", "to": receiver.url("/")}));
        punctual.post("/api/notifications?app=shop", request(fields)).await.expect(201);
        receiver.wait_for(count + 1).await.remove(count)
    };
    let rotate = async || punctual.request("POST", "/api/app/rotate-secret?app=shop").await.expect(200);
    let first = punctual.get("/api/app?app=shop").await.expect(200);
    let stranger = punctual.get("/api/app").await.expect(200);
    let arrival = send().await;
    assert_eq!([&first, &stranger].map(|app| verifies(app, &arrival)), [true, false]);

    let second = rotate().await;
    let overlap = millis(&second["previousSecretUntil"]) - arrival.millis();
    assert_eq!((overlap as f64 / 3_600_000.0).round(), 24.0);
    let arrival = send().await;
    assert_eq!([&first, &second].map(|app| verifies(app, &arrival)), [true, true]);

    let third = rotate().await;
    let arrival = send().await;
    assert_eq!([&first, &second, &third].map(|app| verifies(app, &arrival)), [false, true, true]);

    stack
        .database()
        .execute("UPDATE app SET previous_secret_until = 1; UPDATE mark SET value = 99 WHERE name = 'apps'")
        .await;
    let arrival = send().await;
    assert_eq!([&second, &third].map(|app| verifies(app, &arrival)), [false, true]);
}

#[tokio::test]
async fn a_secret_that_a_setting_gives_is_not_rotated_only_to_be_undone() {
    let secret = format!("whsec_{}", "A".repeat(32));
    let punctual = launch(&Stack::sqlite().await).set("webhook_secret", &secret).start().await;
    problem(punctual.post("/api/app/rotate-secret", json!({})).await, 409, "secret_is_set");
    assert_eq!(punctual.get("/api/app").await.expect(200)["webhookSecret"], secret);
    punctual.post("/api/app/rotate-secret?app=shop", json!({})).await.expect(200);
}

#[tokio::test]
async fn a_traceparent_reaches_the_webhook_and_a_malformed_one_is_dropped() {
    let receiver = Receiver::start().await;
    let punctual = launch(&Stack::sqlite().await).start().await;
    const TRACE: &str = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let single = request(json!({"delay": "0s", "to": receiver.url("/")}));
    let batch = json!({"notifications": [single]});
    let cases = [(NOTIFICATIONS, &single, TRACE), (BATCH, &batch, TRACE), (NOTIFICATIONS, &single, "00-zz-01")];
    for (index, (url, body, trace)) in cases.into_iter().enumerate() {
        punctual.post(url, body.clone()).header("traceparent", trace).await.expect(201);
        let arrival = &receiver.wait_for(index + 1).await[index];
        assert_eq!(arrival.header("traceparent"), Some(trace).filter(|trace| *trace == TRACE));
    }
}

#[tokio::test]
async fn the_admin_can_list_an_apps_callbacks_and_no_one_can_add_to_them() {
    let receiver = Receiver::start().await;
    let punctual = launch(&Stack::sqlite().await).start().await;
    let key = punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    let shop = punctual.with_key(key["secret"].as_str().unwrap());
    refused(shop.patch("/api/app", json!({"callbackUrl": "outcomes"})).await, "callbackUrl", "URL");
    shop.patch("/api/app", json!({"callbackUrl": receiver.url("/")})).await.expect(200);
    let row = create(&shop, json!({"delay": "0s"})).await;
    let callback = receiver.wait_for(1).await[0].json();

    assert_eq!(list_ids(&punctual, "app=shop/callbacks").await, [id(&callback)]);
    assert_eq!(list_ids(&shop, "").await, [id(&row)]);
    problem(shop.get("/api/notifications?app=shop/callbacks").await, 403, "forbidden");
    refused(punctual.post("/api/notifications?app=shop/callbacks", request(json!({}))).await, "app", "letters");
    refused(punctual.post("/api/keys", json!({"app": "shop/callbacks"})).await, "app", "letters");
    refused(punctual.get("/api/app?app=shop/callbacks").await, "app", "letters");
}
