//! What whoever is on call is told: the app, the host, since when, and how many.

use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use crate::api::{BATCH, launch};

testbed::on_both_databases!(an_outage_is_named_by_app_and_host, apps_that_fail_alike_are_told_apart);

fn batch(count: usize, to: String) -> serde_json::Value {
    json!({"defaults": {"content": "Stand up", "delay": "0s", "to": to}, "notifications": vec![json!({}); count]})
}

async fn an_outage_is_named_by_app_and_host(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let (punctual, host) = (launch(&stack).set("retry_delays", "1h").start().await, receiver.address().to_string());
    punctual.post(BATCH, batch(2000, receiver.url("/secret-Path1"))).query("app", "shop").await.expect(201);
    let backlog = async || punctual.get("/api/status").await.json["overdue"]["backlogs"][0].clone();
    eventually("the outage shows", async || backlog().await["waitingFor"] == "outage").await;

    let backlog = backlog().await;
    assert_eq!([&backlog["app"], &backlog["channel"], &backlog["host"]], ["shop", "webhook", &host]);
    assert!(backlog["count"].as_u64() > Some(100) && backlog["since"].is_string(), "{backlog}");
    let status = punctual.run(&["status"]).await.expect_success();
    assert!(
        status.lines().next().unwrap().contains(&format!("of the app shop wait for {host}, which is down")),
        "{status}"
    );

    let log = punctual.log();
    let line = log.lines().find(|line| line.contains("a destination is down")).unwrap();
    assert!(line.contains("shop") && line.contains(&host) && !line.contains("secret"), "{line}");
    let destination = &line.split_once("destination=").unwrap().1[..16];
    punctual.run(&["dead", "replay", "--destination", destination]).await.expect_success();
}

async fn apps_that_fail_alike_are_told_apart(stack: Stack) {
    let (refuser, operator) = (Receiver::answering(|_| Answer::status(410)).await, Receiver::start().await);
    let punctual = launch(&stack).set("alert_to", operator.url("/")).set("alert_every", "1s").start().await;
    for (app, count) in [("shop", 3), ("clinic", 2)] {
        punctual.post(BATCH, batch(count, refuser.url("/hook"))).query("app", app).await.expect(201);
    }
    eventually("all have failed", async || punctual.get("/api/status").await.json["unsent"]["failed"] == 5).await;
    let status = punctual.run(&["status"]).await.expect_success();
    assert!(status.starts_with("Not all got through: 5 failed and 0 expired"), "{status}");
    let list = punctual.run(&["dead", "list"]).await.expect_success();
    let rows: Vec<Vec<&str>> = list.lines().skip(1).map(|line| line.split_whitespace().take(2).collect()).collect();
    assert_eq!(rows, [["3", "shop"], ["2", "clinic"]]);
    for app in ["shop", "clinic"] {
        let line = format!("http_410, in the app {app}, at {}", refuser.address());
        eventually(&line, async || operator.arrivals().iter().any(|alert| alert.text().contains(&line))).await;
    }
    assert_eq!(punctual.post("/api/failures/retry", json!({"app": "clinic"})).await.expect(200)["affected"], 2);
}
