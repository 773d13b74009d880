//! A sandbox can be given a real installation's settings, and touches nothing of it.

use serde_json::json;
use testbed::{Answer, Receiver, Stack};

use super::*;

#[tokio::test]
async fn every_send_is_captured_as_rendered_and_nothing_is_left_behind() {
    let (provider, temporary) = (Receiver::answering(|_| Answer::status(410)).await, tempfile::tempdir().unwrap());
    let (url, address) = (provider.url("/"), provider.address());
    let config = format!(
        "[channels.hook]\nkind = 'webhook'\nurl = '{url}'\n[channels.api]\nkind = 'http'\nurl = '{url}'\n\
         [channels.mail]\nkind = 'email'\nurl = 'smtp://{address}'\nfrom = 'shop@example.com'"
    );
    let launch = launch().config(config).set("amqp_url", format!("amqp://{address}")).set("timer", "ttl");
    let mut api = start(launch.set("database_url", "sqlite://real.db").env("TMPDIR", temporary.path().display())).await;
    api.put("/api/contacts/ann", json!({"to": {"mail": "ann@example.com"}})).await.expect(201);
    api.put("/api/templates/hi", json!({"content": "Hi {{ data.n }}", "html": "<b>{{ data.n }}</b>"}))
        .await
        .expect(201);
    let mail = json!({"delay": "1h", "contact": "ann", "channel": "mail", "template": "hi", "data": {"n": "A&B"}});
    api.post(NOTIFICATIONS, mail).await.expect(201);
    create(&api, json!({"channel": "hook", "check": "https://shop.invalid/check"})).await;
    create(&api, json!({"channel": "api"})).await;
    create(&api, json!({"to": "https://shop.invalid/hook"})).await;
    advance(&api, "1d").await;

    let all = sent(&api).await;
    assert_eq!([&all[0]["to"], &all[0]["content"], &all[0]["html"]], ["ann@example.com", "Hi A&B", "<b>A&amp;B</b>"]);
    assert!(all.len() == 4 && all.iter().all(|it| it["delivered"] == false), "{all:#?}");
    assert_eq!(provider.count(), 0);
    assert_eq!(api.get(SENT).query("app", "other").await.expect(200)["items"], json!([]));
    api.delete(SENT).await.expect(204);
    assert!(sent(&api).await.is_empty());

    assert_eq!(temporary.path().read_dir().unwrap().count(), 1);
    assert!(api.stop().await.success());
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
    assert!(!api.folder().join("real.db").exists());
}

#[tokio::test]
async fn without_the_flag_the_routes_do_not_exist() {
    let api = crate::api::launch(&Stack::sqlite().await).start().await;
    problem(api.post(ADVANCE, json!({"by": "1d"})).await, 404, "not_found");
    problem(api.get(SENT).await, 404, "not_found");
    assert!(!api.get("/openapi.json").await.text.contains("/api/sandbox"));
}
