//! How the console shows a notification that is still being tried.

use serde_json::json;
use testbed::{Answer, Receiver, Stack};

use super::{ADMIN_KEY, launch, schedule, tab::Tab};

#[tokio::test]
async fn one_that_waits_for_a_retry_is_noticed_found_in_another_app_and_sent_now() {
    let stack = Stack::sqlite().await;
    let receiver = Receiver::answering(|arrival| Answer::status([500, 200][arrival.index])).await;
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).set("retry_delays", "1h").start().await;
    let request = json!({"content": "Pay now", "triggerTime": "now", "key": "order-7", "to": receiver.url("/a")});
    punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    schedule(&punctual, "?app=shop", 1, request).await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.enter(ADMIN_KEY).await;
    tab.reads("main", "did not get through").await;
    tab.go("failures").await;
    tab.reads("main", "did not get through").await;
    tab.press("/").await;
    tab.enter("order-7").await;
    tab.reads("tbody", "Retrying").await;

    tab.click("tbody a").await;
    tab.click("#now").await;
    tab.confirm().await;
    tab.reads(".verdict", "That took 2 attempts").await;
}
