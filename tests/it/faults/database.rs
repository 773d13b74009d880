use std::time::{Duration, Instant};

use serde_json::json;
use testbed::{Answer, Gate, Proxy, Receiver, Stack, eventually};

use super::{each_arrives_once, launch, schedule, sends_go_on};

const OUTAGE: Duration = Duration::from_secs(30);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_outage_longer_than_the_lease_refuses_posts_and_fails_nothing() {
    let (stack, gate) = (Stack::ttl().await, Gate::default());
    let answer = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| answer.clone()).await;
    let mut proxy = Proxy::to(stack.database().url()).await;
    let launch = launch(&stack).set("database_url", proxy.url()).set("lease", "20s").set("retry_delays", "none");
    let (punctual, _other) = (launch.start().await, launch.clone().role("consumer").start().await);

    let mut ids = schedule(&punctual, &receiver.url("/hook"), 10, "15s").await;
    ids.extend(schedule(&punctual, &receiver.url("/hook"), 10, "0s").await);
    receiver.wait_for(10).await;
    proxy.refuse().await;
    gate.open();

    let start = Instant::now();
    eventually("the outage is over", async || {
        let refused = punctual.post("/api/notifications", json!({"content": "Stand up", "delay": "1s"})).await;
        assert_eq!(refused.expect(503)["code"], "database_unavailable");
        start.elapsed() > OUTAGE
    })
    .await;
    assert_eq!(punctual.get("/readyz").await.status, 503);

    proxy.restore().await;
    each_arrives_once(&punctual, &receiver, &ids).await;
    assert_eq!(stack.database().number("SELECT count(*) FROM attempt").await, 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn connections_to_the_database_that_go_silent_for_good_are_replaced() {
    let (stack, receiver) = (Stack::table().await, Receiver::start().await);
    let proxy = Proxy::to(stack.database().url()).await;
    let punctual = launch(&stack).set("database_url", proxy.url()).start().await;
    let ids = schedule(&punctual, &receiver.url("/hook"), 10, "5s").await;

    proxy.silence_open_connections();
    each_arrives_once(&punctual, &receiver, &ids).await;
    sends_go_on(&punctual, &receiver).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_lapsed_lease_is_rescued_although_the_database_keeps_failing() {
    let stack = Stack::table().await;
    let receiver = Receiver::answering(|arrival| if arrival.index == 0 { Answer::hang() } else { Answer::ok() }).await;
    let mut doomed = launch(&stack).start().await;
    schedule(&doomed, &receiver.url("/hook"), 1, "0s").await;
    receiver.wait_for(1).await;
    doomed.kill();
    stack.database().execute("UPDATE delivery SET lease_until = 1").await;

    let proxy = Proxy::to(stack.database().url()).await;
    let _other = launch(&stack).set("database_url", proxy.url()).spawn();
    let mut last_cut = Instant::now();
    eventually("it is sent again", async || {
        if last_cut.elapsed() > Duration::from_secs(3) {
            proxy.cut();
            last_cut = Instant::now();
        }
        receiver.count() > 1
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_process_that_waits_for_its_database_is_alive_and_not_ready() {
    let stack = testbed::Stack::sqlite().await;
    let punctual = launch(&stack)
        .set("database_url", "postgres://nobody@127.0.0.1:1/none")
        .env("PUNCTUAL_VERSION", "0.2.0")
        .spawn();
    punctual.wait_for_log("waiting for PostgreSQL").await;
    punctual.get("/healthz").await.expect(200);
    for path in ["/readyz", "/api/status"] {
        assert_eq!(punctual.get(path).await.expect(503)["code"], "database_unavailable");
    }
}
