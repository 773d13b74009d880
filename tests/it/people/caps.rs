//! An app's caps and its retention.

use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::*;

testbed::on_both_databases!(
    a_cap_counts_what_may_have_arrived_for_each_contact_and_category,
    an_apps_shorter_retention_prunes_its_own_rows_and_inbox,
);

async fn a_cap_counts_what_may_have_arrived_for_each_contact_and_category(stack: Stack) {
    let phone = Receiver::answering(|it| Answer::status(it.path[1..].parse().unwrap())).await;
    let api = launch(&stack).start().await;
    refused(api.patch("/api/app", json!({"caps": {"ads": "often"}})).await, "caps.ads", "3/7d");
    assert_eq!(
        api.patch("/api/app", json!({"caps": {"ads": "2/7d"}})).await.expect(200)["caps"],
        json!({"ads": "2/7d"})
    );
    api.patch("/api/app", json!({"callbackUrl": null})).await.expect(200);
    let ad = async |contact: &str, category: &str, status: &str| {
        ending(&api, json!({"contact": contact, "category": category, "to": phone.url(status)})).await
    };
    for (contact, category, status, expected) in [
        ("ann", "ads", "/400", "FAILED"),
        ("ann", "ads", "/500", "FAILED"),
        ("ann", "ads", "/200", "SENT"),
        ("ann", "ads", "/200", "capped"),
        ("ann", "bills", "/200", "SENT"),
        ("bob", "ads", "/200", "SENT"),
    ] {
        assert_eq!(ad(contact, category, status).await, expected, "{contact} {category} {status}");
    }
    stack.database().execute("UPDATE cap_use SET time = time - 7 * 86400000").await;
    assert_eq!(ad("ann", "ads", "/200").await, "SENT");
}

async fn an_apps_shorter_retention_prunes_its_own_rows_and_inbox(stack: Stack) {
    let api = launch(&stack).set("reconcile_every", "100ms").start().await;
    refused(api.patch("/api/app", json!({"retention": "31d"})).await, "retention", "30 days");
    let of_other =
        api.post(NOTIFICATIONS, for_ann(json!({"channel": "inbox"}))).query("app", "other").await.expect(201);
    api.wait_for_status(&text(&of_other["id"]), "SENT").await;
    assert_eq!(ending(&api, json!({"channel": "inbox"})).await, "SENT");
    let waiting = notify(&api, json!({"delay": "1d"})).await;

    api.patch("/api/app", json!({"retention": "1s"})).await.expect(200);
    eventually("it is pruned", async || list(&api, "").await.len() == 2).await;
    assert_eq!(crate::api::list_ids(&api, "").await, [text(&of_other["id"]), waiting]);
    assert_eq!(stack.database().texts("SELECT app FROM inbox_item").await, ["other"]);
}
