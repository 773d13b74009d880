//! The channels that an app makes for itself, and the configured ones that are kept for some apps.

use serde_json::json;
use testbed::{Answer, Api, Receiver, Stack, eventually};

use crate::{
    api::{problem, refused},
    delivery::steps::{Pool, create, launch, read},
};

const KEY: &str = "a key of more than sixteen characters";
const ORDERS: &str = "/api/channels/orders";

testbed::on_both_databases!(
    a_change_reaches_the_pool_and_what_waits_and_its_secret_is_never_shown,
    another_app_can_neither_see_use_nor_slow_it,
    with_another_secret_key_its_notifications_wait,
);

fn with_password(receiver: &Receiver, password: &str) -> serde_json::Value {
    json!({"kind": "http", "url": receiver.url("/send"), "username": "shop", "password": password, "json": {"text": "{{ content }}"}})
}

async fn app(admin: &Api, name: &str) -> Api {
    admin.with_key(admin.post("/api/keys", json!({"app": name})).await.expect(201)["secret"].as_str().unwrap())
}

async fn a_change_reaches_the_pool_and_what_waits_and_its_secret_is_never_shown(stack: Stack) {
    let right = "Basic c2hvcDpyaWdodC1wYXNzd29yZA==";
    let receiver = Receiver::answering(move |it| {
        Answer::status(if it.header("authorization") == Some(right) { 200 } else { 401 })
    })
    .await;
    let pool = Pool::start(&stack, launch(&stack).set("secret_key", KEY), 2).await;
    let api = pool.producer();
    let shown = api.put(ORDERS, with_password(&receiver, "wrong-password")).await.expect(201);
    assert_eq!(
        (&shown["hidden"], &shown["username"], &shown["own"]),
        (&json!(["json", "password"]), &json!("shop"), &json!(true))
    );
    refused(api.put(ORDERS, shown.clone()).await, "hidden", "json");
    let tried = api.post(&format!("{ORDERS}/test"), json!({})).await.expect(200);
    assert_eq!((&tried["sent"], &tried["error"]["code"]), (&json!(false), &json!("login_refused")));

    let id = create(api, json!({"channel": "orders", "maxAttempts": 1})).await;
    eventually("it waits", async || read(api, &id).await["waitingFor"] == "outage").await;
    problem(api.delete(ORDERS).await, 409, "in_use");
    let mut corrected = shown;
    corrected["password"] = "right-password".into();
    corrected["json"] = json!({"text": "{{ content }}"});
    let answer = api.put(ORDERS, corrected).await.expect(200);
    api.wait_for_status(&id, "SENT").await;
    assert_eq!(receiver.arrivals().last().unwrap().json(), json!({"text": "Stand up"}));

    let logs = pool.consumers().iter().chain([api]).map(|process| process.log());
    let everything: String =
        stack.database().dump().await.into_iter().chain(logs).chain([answer.to_string()]).collect();
    assert!(!everything.contains("-password"));
    api.delete(ORDERS).await.expect(200);
    refused(
        api.post("/api/notifications", json!({"channel": "orders", "content": "Hi", "delay": "0s"})).await,
        "channel",
        "orders",
    );
}

async fn another_app_can_neither_see_use_nor_slow_it(stack: Stack) {
    let (receiver, config) = (Receiver::start().await, "[channels.kept]\nkind = 'log'\napps = ['shop']");
    let admin = launch(&stack).set("admin_key", KEY).config(config).start().await;
    let (shop, blog) = (app(&admin, "shop").await, app(&admin, "blog").await);
    shop.put(ORDERS, json!({"kind": "webhook", "url": receiver.url("/"), "rate": "1/d"})).await.expect(201);
    let names = async |api: &Api| {
        let listed = api.get("/api/channels").await.expect(200);
        listed["items"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!([names(&shop).await, names(&blog).await], ["kept log orders webhook", "log webhook"]);
    for name in ["orders", "kept"] {
        problem(blog.get(&format!("/api/channels/{name}")).await, 404, "not_found");
        let request = json!({"channel": name, "content": "Hi", "delay": "0s"});
        refused(blog.post("/api/notifications", request).await, "channel", "use one of log, webhook");
        shop.wait_for_status(&create(&shop, json!({"channel": name})).await, "SENT").await;
    }
    problem(shop.put("/api/channels/kept", json!({"kind": "log"})).await, 409, "not_own");

    // The shop has used up its rate, which holds neither for the same name nor for the same URL in another app.
    let held = create(&shop, json!({"channel": "orders"})).await;
    blog.put(ORDERS, json!({"kind": "webhook", "url": receiver.url("/")})).await.expect(201);
    for fields in [json!({"channel": "orders"}), json!({"channel": "orders"}), json!({"to": receiver.url("/")})] {
        blog.wait_for_status(&create(&blog, fields).await, "SENT").await;
    }
    assert_eq!(read(&shop, &held).await["status"], "PENDING");
}

async fn with_another_secret_key_its_notifications_wait(stack: Stack) {
    let (mut api, receiver) = (launch(&stack).set("secret_key", KEY).start().await, Receiver::start().await);
    api.put(ORDERS, with_password(&receiver, "right-password")).await.expect(201);
    api.set("secret_key", KEY.to_uppercase());
    api.restart().await;
    let id = create(&api, json!({"channel": "orders"})).await;
    eventually("it waits", async || read(&api, &id).await["lastError"]["code"] == "channel_unusable").await;
    api.put(ORDERS, with_password(&receiver, "right-password")).await.expect(200);
    api.wait_for_status(&id, "SENT").await;
}

#[tokio::test]
async fn it_reaches_no_private_address_file_or_variable() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::start().await);
    let mut api = launch(&stack).set("secret_key", KEY).start().await;
    let (url, port) = (receiver.url("/"), receiver.address().port());
    api.put(ORDERS, json!({"kind": "webhook", "url": url})).await.expect(201);
    api.set("webhook_allow", "192.0.2.1");
    api.restart().await;
    let tried = api.post(&format!("{ORDERS}/test"), json!({})).await.expect(200);
    assert!(tried["error"]["message"].as_str().unwrap().contains("private"), "{tried}");

    for (settings, cause) in [
        (json!({"kind": "webhook", "url": url}), "private"),
        (json!({"kind": "http", "url": format!("{url}{{{{ content }}}}")}), "private"),
        (json!({"kind": "slack", "url": format!("http://localhost:{port}/")}), "private"),
        (json!({"kind": "telegram", "token": "1:abcdef", "endpoint": url}), "private"),
        (json!({"kind": "email", "url": format!("smtp://127.0.0.1:{port}"), "from": "a@example.com"}), "private"),
        (json!({"kind": "slack", "url": {"env": "PUNCTUAL_SECRET_KEY"}}), "cannot read `env` or `file`"),
        (
            json!({"kind": "http", "url": "https://example.com", "secrets": {"a": {"file": "punctual.toml"}}}),
            "cannot read",
        ),
        (
            json!({"kind": "http", "url": "https://example.com", "text": "{{ 'a' * 1000000000 }}"}),
            "may print and compare",
        ),
        (json!({"kind": "log", "apps": ["blog"]}), "unknown key `apps`"),
        (json!({"kind": "pigeon"}), "unknown `kind`"),
    ] {
        let detail = problem(api.put(ORDERS, settings).await, 400, "invalid_channel");
        assert!(detail.contains(cause), "{detail}");
    }

    // The name passes, since it may lead to ::1. Where it leads to a forbidden address, the channel waits.
    api.set("webhook_allow", "::1");
    api.restart().await;
    api.put(ORDERS, json!({"kind": "webhook", "url": format!("http://localhost:{port}/")})).await.expect(200);
    let id = create(&api, json!({"channel": "orders"})).await;
    eventually("it is tried", async || !read(&api, &id).await["lastError"].is_null()).await;
    assert_ne!(read(&api, &id).await["status"], "FAILED");
    assert_eq!(receiver.count(), 0);
}

#[tokio::test]
async fn without_a_secret_key_no_secret_is_stored() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::start().await);
    let api = launch(&stack).start().await;
    let detail = problem(api.put(ORDERS, with_password(&receiver, "secret")).await, 400, "secret_key_required");
    assert!(detail.contains("password") && detail.contains("PUNCTUAL_SECRET_KEY"), "{detail}");
    problem(api.get(ORDERS).await, 404, "not_found");
}
