//! Processes start, stop and change their settings, and no notification notices.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;
use testbed::{Answer, Gate, Receiver, Signal, Stack, Timer, eventually};

use super::steps::*;

testbed::on_every_timer!(what_was_accepted_survives_a_kill);
testbed::on_both_databases!(a_stop_finishes_the_sends_under_way_and_leaves_the_rest);
testbed::on_broker_timers!(the_timer_can_change_between_restarts);
testbed::on_every_broker!(consumers_on_a_broker_serve_a_producer_on_the_table);

async fn what_was_accepted_survives_a_kill(stack: Stack) {
    // The limit keeps every row from being in flight at the kill, however slow the machine is.
    let (receiver, config) = (Receiver::start().await, "punctual.toml");
    let to = receiver.url("/hook");
    let mut punctual = launch(&stack).config(format!("[destinations.'{to}']\nrate = '1/d'")).start().await;
    let mut ids = vec![create(&punctual, json!({"to": to})).await];
    punctual.wait_for_status(&ids[0], "SENT").await;
    ids.extend(create_many(&punctual, 50, json!({"to": to, "delay": "2s"})).await);
    ids.push(create(&punctual, json!({"to": to})).await);
    ids.push(create(&punctual, json!({"to": to, "delay": "2s"})).await);

    punctual.kill();
    std::fs::write(punctual.folder().join(config), "").unwrap();
    punctual.restart().await;

    expect_delivered(&stack, &receiver, &ids).await;
}

async fn a_stop_finishes_the_sends_under_way_and_leaves_the_rest(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| held.clone()).await;
    let mut punctual = launch(&stack).set("concurrency", 8).start().await;
    let ids = create_many(&punctual, 50, json!({"to": receiver.url("/hook")})).await;
    receiver.wait_for(6).await;

    punctual.signal(Signal::SIGTERM);
    eventually("it takes no more requests", async || punctual.get("/readyz").try_send().await.is_err()).await;
    assert_eq!(punctual.process().exit_status(), None, "it waits for its sends");
    gate.open();

    assert!(punctual.exited().await.success());
    assert_eq!(count(&stack, "SENT").await, receiver.count());
    assert_eq!(count(&stack, "PENDING").await, 50 - receiver.count());
    punctual.restart().await;
    expect_delivered(&stack, &receiver, &ids).await;
}

async fn the_timer_can_change_between_restarts(stack: Stack) {
    let (receiver, mut punctual, mut ids) = (Receiver::start().await, launch(&stack).start().await, Vec::new());

    for timer in ["ttl", "table", stack.timer().name()] {
        ids.extend(create_many(&punctual, 20, json!({"to": receiver.url("/hook"), "delay": "3s"})).await);
        ids.push(create(&punctual, json!({"to": receiver.url("/hook"), "delay": "3s"})).await);
        assert!(punctual.stop().await.success());
        punctual.set("timer", timer);
        punctual.set("amqp_url", if timer == "table" { "" } else { stack.broker().url() });
        punctual.restart().await;
        let series = format!("punctual_timer{{timer=\"{timer}\"}}");
        eventually("the new timer is in use", async || metric(&punctual, &series).await == 1).await;
        if (stack.timer(), timer) == (Timer::Plugin, "ttl") {
            stack.broker().manage(Method::DELETE, "exchanges/{vhost}/punctual.delayed", None).await;
        }
    }

    expect_delivered(&stack, &receiver, &ids).await;
}

async fn consumers_on_a_broker_serve_a_producer_on_the_table(stack: Stack) {
    let (receiver, consumer) = (Receiver::start().await, launch(&stack).role("consumer").start().await);
    let producer = launch(&stack).role("producer").set("timer", Timer::Table.name());
    let producer = producer.unset("amqp_url").unset("rocketmq_url").start().await;
    until_consuming(&consumer).await;

    let mut ids = create_many(&producer, 20, json!({"to": receiver.url("/hook"), "delay": "2s"})).await;
    for delay in ["0s", "300ms", "2s"] {
        ids.push(create(&producer, json!({"to": receiver.url("/hook"), "delay": delay})).await);
    }

    expect_delivered(&stack, &receiver, &ids).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn ten_processes_start_together_on_an_empty_database() {
    let (stack, receiver) = (Stack::ttl().await, Receiver::start().await);
    let mut processes: Vec<_> = (0..10).map(|n| launch(&stack).role(["serve", "consumer"][n % 2]).spawn()).collect();

    for ready in join_all(processes.iter_mut().map(|process| process.wait_until_ready())).await {
        ready.unwrap();
    }
    let request = json!({"to": receiver.url("/hook")});
    let ids = join_all(processes.iter().step_by(2).map(|process| create(process, request.clone()))).await;

    expect_delivered(&stack, &receiver, &ids).await;
    assert_eq!(stack.database().number("SELECT count(*) FROM app").await, 1, "they agree on one signing secret");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_role_reports_its_health_and_its_own_work() {
    let stack = Stack::table().await;
    let (sent, created) = ("punctual_outcomes_total{channel=\"log\",outcome=\"sent\"}", "punctual_created_total");
    let mut producer = launch(&stack).role("producer").start().await;
    create_many(&producer, 3, json!({})).await;

    for (role, has_api, sends) in [("consumer", false, 3), ("serve", true, 1)] {
        let mut process = launch(&stack).role(role).start().await;
        assert_eq!(process.get("/healthz").await.expect(200)["status"], "alive");
        assert_eq!(process.get("/readyz").await.expect(200)["status"], "ready");
        assert!(process.get("/metrics").await.header("content-type").unwrap().contains("openmetrics-text"));
        let posted = process.post("/api/notifications", json!({"content": "Stand up", "delay": "0s"})).await;
        assert_eq!(posted.status, if has_api { 201 } else { 404 }, "{role}");

        eventually("its sends are counted", async || {
            metric(&process, "punctual_lateness_seconds_count").await == sends
        })
        .await;
        assert_eq!((metric(&process, sent).await, metric(&process, created).await), (sends, u64::from(has_api)));
        assert!(process.get("/metrics").await.text.contains("{channel=\"log\",outcome=\"failed\"} 0\n"));
        assert!(process.stop().await.success());
    }
    producer.get("/healthz").await.expect(200);
    assert_eq!((metric(&producer, sent).await, metric(&producer, created).await), (0, 3));
    assert!(producer.stop().await.success());
}
