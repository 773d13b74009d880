//! The caller's own names for notifications.

use std::collections::HashSet;

use futures_util::future::join_all;
use serde_json::{Value, json};
use testbed::{Reply, Stack};

use super::*;

testbed::on_both_databases!(fifty_concurrent_requests_with_one_key_make_one_row, a_key_stands_in_for_an_id);

async fn fifty_concurrent_requests_with_one_key_make_one_row(stack: Stack) {
    let one = launch(&stack).start().await;
    // One producer would put them all in one commit, and spare the database the race.
    let other = if stack.database().is_sqlite() { None } else { Some(launch(&stack).role("producer").start().await) };
    let producer = |n: usize| other.as_ref().filter(|_| n.is_multiple_of(2)).unwrap_or(&one);
    let one_was_created = |mut replies: Vec<Reply>| {
        // They take turns at one row, so on a starved machine the last can run out of time.
        replies.retain(|reply| reply.json["code"] != "database_unavailable");
        let others: Vec<_> = replies.iter().filter(|reply| reply.status != 200).collect();
        assert!(matches!(others[..], [Reply { status: 201, .. }]), "{others:#?}");
        assert_eq!(replies.iter().map(|reply| id(&reply.json)).collect::<HashSet<_>>().len(), 1);
    };
    let post = async |n| producer(n).post(NOTIFICATIONS, request(json!({"key": "posted"}))).await;
    one_was_created(join_all((0..50).map(post)).await);
    let put = async |n| producer(n).put("/api/notifications/by-key/put", request(json!({"data": {"n": n}}))).await;
    one_was_created(join_all((0..50).map(put)).await);
    assert_eq!(list(&one, "").await.len(), 2);
}

#[tokio::test]
async fn a_repeat_is_the_same_request_however_it_is_spelled() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let post = |body: &'static str| punctual.request("POST", NOTIFICATIONS).body(body);
    let first = post(r#"{"key": "k", "content": "x", "delay": "90m", "data": {"a": 1, "b": 2}}"#).await.expect(201);
    let respelled = post(r#"{"data": {"b":2,"a":1}, "delay": "PT1H30M", "content": "x", "channel": "log"}"#);
    assert_eq!(respelled.header("idempotency-key", "\"k\"").await.expect(200), first);

    let other = r#"{"key": "k", "content": "y", "delay": "90m", "data": {"a": 1, "b": 2}}"#;
    assert!(problem(post(other).await, 409, "key_in_use").contains(id(&first)));
    refused(post(other).header("idempotency-key", "j").await, "key", "Idempotency-Key");
    for scope in ["app=shop", "owner=ann"] {
        punctual.request("POST", &format!("{NOTIFICATIONS}?{scope}")).body(other).await.expect(201);
    }
}

async fn a_key_stands_in_for_an_id(stack: Stack) {
    let punctual = launch(&stack).start().await;
    const URL: &str = "/api/notifications/by-key/visit%2F42%20%25%E7%AB%99";
    let put = |fields| punctual.put(URL, request(fields));
    problem(punctual.get(URL).await, 404, "not_found");

    let first = put(json!({"title": "T"})).await.expect(201);
    assert_eq!(first["key"], "visit/42 %站");
    assert_eq!(put(json!({"title": "T"})).await.expect(200), first);
    let replaced = put(json!({"delay": "2d"})).await.expect(200);
    assert_eq!((id(&replaced), &replaced["title"]), (id(&first), &Value::Null));
    assert_eq!(punctual.get(URL).await.expect(200), replaced);
    assert_eq!(punctual.patch(URL, json!({"title": "U"})).await.expect(200)["title"], "U");

    assert_eq!(punctual.delete(URL).await.expect(200)["status"], "CANCELLED");
    let revived = put(json!({"delay": "2d"})).await.expect(201);
    assert_ne!(id(&revived), id(&first));
    assert_eq!(punctual.get(&path(id(&first))).await.expect(200)["key"], Value::Null);

    put(json!({"delay": "0s"})).await.expect(200);
    let sent = punctual.wait_for_status(id(&revived), "SENT").await;
    assert_eq!(put(json!({"delay": "0s"})).await.expect(200), sent, "a repeat sends nothing again");
    let next = put(json!({"content": "Next"})).await.expect(201);
    assert_eq!(punctual.get(URL).await.expect(200), next);
}

testbed::on_both_databases!(a_put_undoes_a_patch);
async fn a_put_undoes_a_patch(stack: Stack) {
    let (punctual, url) = (launch(&stack).start().await, path("by-key/order"));
    let first = request(json!({"content": "A", "triggerTime": "2037-06-01T10:30"}));
    punctual.put(&url, first.clone()).await.expect(201);
    punctual.patch(&url, json!({"content": "B"})).await.expect(200);
    assert_eq!(punctual.put(&url, first).await.expect(200)["content"], "A");
    assert_eq!(punctual.get(&url).await.expect(200)["content"], "A");
}
