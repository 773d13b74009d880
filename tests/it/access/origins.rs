//! Which web pages may call the API. The foreign names here are only ever header values.

use serde_json::json;
use testbed::{Api, Reply, Stack};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

const PAGE: &str = "https://app.example.com";
const STRANGER: &str = "https://app.example.com.example.net";
const ALLOWED: &str = "access-control-allow-origin";

async fn preflight(api: &Api, origin: &str) -> Reply {
    let request = api.without_key().request("OPTIONS", NOTIFICATIONS).header("origin", origin);
    request
        .header("access-control-request-method", "PATCH")
        .header("access-control-request-headers", "authorization")
        .await
}

#[tokio::test]
async fn without_a_key_only_this_machines_pages_and_the_listed_ones_are_served() {
    let punctual = launch(&Stack::sqlite().await).set("cors_origins", PAGE).start().await;
    let post = |name, value: &str| punctual.post(NOTIFICATIONS, request(json!({}))).header(name, value);
    for origin in [STRANGER, "null", "http://127.0.0.1:1"] {
        problem(post("origin", origin).await, 403, "foreign_origin");
    }
    for host in ["example.com", "localhost.example.com:8080"] {
        problem(post("host", host).await, 403, "foreign_host");
        problem(post("host", host).header("origin", &format!("http://{host}")).await, 403, "foreign_host");
    }
    assert!(list(&punctual, "").await.is_empty());

    post("host", "localhost:8080").await.expect(201);
    post("origin", &punctual.url("")).await.expect(201);
    post("origin", PAGE).await.expect(201);
}

#[tokio::test]
async fn a_listed_page_can_read_every_answer_and_another_none() {
    let admin = guarded(&Stack::sqlite().await).set("cors_origins", "https://App.example.com/").start().await;
    let reply = preflight(&admin, PAGE).await;
    assert_eq!((reply.status, reply.header(ALLOWED)), (204, Some(PAGE)));
    assert_eq!(reply.header("access-control-allow-headers"), Some("authorization"));
    assert!(reply.header("access-control-allow-methods").unwrap().contains("PATCH"));
    let reply = preflight(&admin, STRANGER).await;
    assert_eq!(reply.header(ALLOWED), None);
    problem(reply, 403, "foreign_origin");

    for (api, status) in [(admin.api(), 200), (admin.without_key(), 401)] {
        for (origin, allowed) in [(PAGE, Some(PAGE)), (STRANGER, None)] {
            let reply = api.get(NOTIFICATIONS).header("origin", origin).header("host", "api.example.com").await;
            assert_eq!((reply.status, reply.header(ALLOWED), reply.header("vary")), (status, allowed, Some("Origin")));
            assert_eq!(reply.header("access-control-allow-credentials"), None);
        }
    }
}

#[tokio::test]
async fn every_origin_can_be_allowed_only_with_an_admin_key() {
    let stack = Stack::sqlite().await;
    let refusal = launch(&stack).set("cors_origins", "*").run(&["serve"]).await.expect_failure();
    assert!(refusal.contains("PUNCTUAL_ADMIN_KEY"), "{refusal}");
    let admin = guarded(&stack).set("cors_origins", "*").start().await;
    assert_eq!(preflight(&admin, STRANGER).await.header(ALLOWED), Some(STRANGER));
}

testbed::on_both_databases!(without_a_key_nothing_is_served_through_a_proxy);
async fn without_a_key_nothing_is_served_through_a_proxy(stack: Stack) {
    let punctual = launch(&stack).start().await;
    for header in ["forwarded", "x-forwarded-for", "x-forwarded-proto", "x-real-ip", "via"] {
        let detail = problem(punctual.get("/api/app").header(header, "203.0.113.7").await, 403, "forwarded_request");
        assert!(detail.contains(header) && detail.contains("PUNCTUAL_ADMIN_KEY"), "{detail}");
    }
    // This is all that nginx sends for a plain `proxy_pass`.
    let mut connection = TcpStream::connect(("127.0.0.1", punctual.port())).await.unwrap();
    connection.write_all(b"GET /api/app HTTP/1.0\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n").await.unwrap();
    let mut answer = String::new();
    connection.read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains("forwarded_request") && !answer.contains("whsec_"), "{answer}");

    drop(punctual);
    guarded(&stack).start().await.get("/api/app").header("x-forwarded-for", "203.0.113.7").await.expect(200);
}
