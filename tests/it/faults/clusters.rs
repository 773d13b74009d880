use std::collections::HashSet;

use reqwest::Method;
use serde_json::json;
use testbed::{Answer, Database, PgBouncer, Postgres, Proxy, Rabbit, Receiver, Stack, Timer, eventually};

use super::{each_arrives_once, launch, schedule, sends_go_on, wait_for_metric};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_failover_to_a_synchronous_standby_loses_nothing() {
    let mut primary = Postgres::start().await.unwrap();
    let standby = primary.synchronous_standby().await.unwrap();
    let mut address = Proxy::to(&primary.url()).await;
    let (stack, receiver) = (Stack::new(primary.database(), None, Timer::Table), Receiver::start().await);
    let punctual = launch(&stack).set("database_url", address.url()).start().await;
    sends_go_on(&punctual, &receiver).await;

    let ids = schedule(&punctual, &receiver.url("/hook"), 20, "8s").await;
    primary.kill();
    // The address moves before the promotion, so for a while it leads to a server that only reads.
    address.redirect(&standby.url()).await;
    for _ in 0..5 {
        punctual.post("/api/notifications", json!({"content": "Stand up", "delay": "1s"})).await.expect(503);
    }
    assert_eq!(standby.psql("SELECT pg_promote()").await.unwrap(), "t");

    each_arrives_once(&punctual, &receiver, &ids).await;
    sends_go_on(&punctual, &receiver).await;
    assert_eq!(receiver.count(), 40);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn pgbouncer_works_in_transaction_mode_or_before_1_21_in_session_mode() {
    let (stack, receiver) = (Stack::table().await, Receiver::start().await);
    let mode = match PgBouncer::version().unwrap() >= (1, 21) {
        true => "pool_mode = transaction\nmax_prepared_statements = 200\ndefault_pool_size = 4",
        false => "pool_mode = session\ndefault_pool_size = 90",
    };
    let pgbouncer = PgBouncer::start(stack.database().url(), mode).await.unwrap();
    let launch = launch(&stack).set("database_url", pgbouncer.url());
    let (producer, consumer) = (launch.clone().role("producer"), launch.role("consumer"));
    let (producer, first, _second) = tokio::join!(producer.start(), consumer.start(), consumer.start());

    sends_go_on(&producer, &receiver).await;
    if mode.contains("transaction") {
        first.wait_for_log("the table timer polls instead").await;
    }
    let mut ids = schedule(&producer, &receiver.url("/hook"), 50, "0s").await;
    // It is overdue before it is written, so it lies far behind the point up to which the table has been read.
    let overdue = json!({"content": "Stand up", "triggerTime": crate::api::hours_ago(20), "to": receiver.url("/old")});
    ids.push(producer.post("/api/notifications", overdue).await.expect(201)["id"].as_str().unwrap().into());
    each_arrives_once(&producer, &receiver, &ids).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_cluster_of_three_brokers_can_lose_a_node_on_ttl() {
    a_cluster_of_three_brokers_can_lose_a_node(Timer::Ttl).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs the delayed-message plugin: set RABBITMQ_DELAYED_PLUGIN_DIR for cargo xtask test"]
async fn a_cluster_of_three_brokers_can_lose_a_node_on_plugin() {
    a_cluster_of_three_brokers_can_lose_a_node(Timer::Plugin).await;
}

async fn a_cluster_of_three_brokers_can_lose_a_node(timer: Timer) {
    let mut first = Rabbit::start().await.unwrap();
    let (second, third) = (first.add_node().await.unwrap(), first.add_node().await.unwrap());
    let stack = Stack::new(Database::postgres().await, Some(third.broker()), timer);
    let (receiver, rejecting) = (Receiver::start().await, Receiver::answering(|_| Answer::status(400)).await);
    // The first connection goes to the first host, which so holds the plugin's timers and leads the queues.
    let launch = launch(&stack).set("amqp_url", [&first, &second, &third].map(Rabbit::url).join(","));
    let punctual = launch.set("horizon", "1m").set("reconcile_every", "59s").start().await;
    punctual.wait_for_log("consuming from RabbitMQ").await;
    eventually("the due queue is on all three nodes", async || {
        let queue = stack.broker().manage(Method::GET, "queues/{vhost}/punctual.due", None).await;
        queue["members"].as_array().is_some_and(|members| members.iter().collect::<HashSet<_>>().len() == 3)
    })
    .await;

    let ids = schedule(&punctual, &receiver.url("/hook"), 20, "5s").await;
    first.kill();
    each_arrives_once(&punctual, &receiver, &ids).await;

    wait_for_metric(&punctual, &format!("punctual_timer{{timer=\"{}\"}} 1", timer.name())).await;
    sends_go_on(&punctual, &receiver).await;
    schedule(&punctual, &rejecting.url("/hook"), 1, "0s").await;
    eventually("the two that are left take a letter", async || stack.broker().depth("punctual.dead").await > 0).await;
}
