//! What a browser can do with a token.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use futures_util::{StreamExt, future::join_all, stream};
use serde_json::json;
use testbed::{Receiver, Stack};

use super::*;

#[tokio::test]
async fn a_token_schedules_to_its_own_recipient_alone() {
    let receiver = Receiver::start().await;
    let admin = guarded(&Stack::sqlite().await).start().await;
    let (shop, _) = key(&admin, "shop").await;
    let text = token(&shop, json!({"owner": "ann", "to": receiver.url("/ann")})).await;
    let ann = shop.with_key(&text);
    let (row, _) = (create(&ann, json!({"key": "k"})).await, create(&shop, json!({})).await);

    for foreign in [json!({"to": receiver.url("/bob")}), json!({"channel": "log"})] {
        problem(ann.post(NOTIFICATIONS, request(foreign.clone())).await, 403, "foreign_recipient");
        problem(ann.put("/api/notifications/by-key/k", request(foreign.clone())).await, 403, "foreign_recipient");
        problem(ann.patch(&path(id(&row)), foreign).await, 403, "foreign_recipient");
    }
    let mut bytes = URL_SAFE_NO_PAD.decode(text.strip_prefix("pt_").unwrap()).unwrap();
    bytes[30] ^= 1;
    let forged = shop.with_key(&format!("pt_{}", URL_SAFE_NO_PAD.encode(bytes)));
    problem(forged.get(NOTIFICATIONS).await, 401, "unknown_key");

    assert_eq!(list_ids(&ann, "").await, [id(&row)]);
    assert_eq!(list_ids(&shop, "owner=ann").await, [id(&row)]);
    ann.patch(&path(id(&row)), json!({"delay": "0s", "to": null})).await.expect(200);
    assert_eq!(receiver.wait_for(1).await[0].path, "/ann");

    refused(shop.post("/api/tokens", json!({"owner": "ann", "ttl": "31d"})).await, "ttl", "30 days");
    refused(shop.post("/api/tokens", json!({"owner": "ann", "channel": "webhook"})).await, "to", "URL");
}

testbed::on_both_databases!(concurrent_requests_cannot_pass_the_quota);
async fn concurrent_requests_cannot_pass_the_quota(stack: Stack) {
    let admin = guarded(&stack).set("token_quota", 5).start().await;
    let tabs = [browser(&admin, "ann").await, browser(&admin, "ann").await];
    let ask = async |n: usize| match n % 2 {
        0 => tabs[0].post(NOTIFICATIONS, request(json!({"key": n}))).await,
        _ => tabs[1].put(&format!("/api/notifications/by-key/{n}"), request(json!({}))).await,
    };
    let (made, over): (Vec<_>, Vec<_>) = join_all((0..20).map(ask)).await.into_iter().partition(|it| it.status == 201);
    assert_eq!((made.len(), list(&tabs[0], "").await.len()), (5, 5));
    for reply in over {
        problem(reply, 429, "quota_exceeded");
    }

    ask(made[0].json["key"].as_str().unwrap().parse().unwrap()).await.expect(200);
    create(&browser(&admin, "bob").await, json!({})).await;
    tabs[0].delete(&path(id(&made[0].json))).await.expect(200);
    assert_eq!([ask(20).await.status, ask(21).await.status], [201, 429]);
}

#[tokio::test]
async fn an_owners_tokens_share_one_rate() {
    let admin = guarded(&Stack::sqlite().await).start().await;
    let tabs = [browser(&admin, "ann").await, browser(&admin, "ann").await];
    let ask = async |n: usize| tabs[n % 2].get(&path("none")).await;
    // Neither token makes over 300 requests by itself.
    let replies: Vec<_> = stream::iter(0..600).map(ask).buffer_unordered(20).collect().await;
    let (served, limited): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 404);
    assert!(served.len() >= 300, "{}", served.len());
    assert!(problem(limited[0].clone(), 429, "rate_limited").contains("300/m"));
    browser(&admin, "bob").await.get(NOTIFICATIONS).await.expect(200);
}

#[tokio::test]
async fn tokens_outlive_a_restart_and_a_new_admin_key_ends_only_the_admins() {
    let mut admin = guarded(&Stack::sqlite().await).start().await;
    let (admins, apps) = (browser(&admin, "ann").await, browser(&key(&admin, "shop").await.0, "ann").await);
    admin.set("admin_key", "another-admin-key");
    admin.restart().await;
    problem(admins.get(NOTIFICATIONS).await, 401, "unknown_key");
    apps.get(NOTIFICATIONS).await.expect(200);
}
