//! How the console shows what has failed, what is still being tried, and what is away.

use serde_json::json;
use testbed::{Answer, Gate, Proxy, Receiver, Stack};

use super::{ADMIN_KEY, closed_window, launch, schedule, tab::Tab};

#[tokio::test]
async fn one_that_waits_for_a_retry_is_noticed_found_in_another_app_and_sent_now() {
    let stack = Stack::sqlite().await;
    let receiver = Receiver::answering(|arrival| Answer::status([500, 200][arrival.index])).await;
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).set("retry_delays", "1h").start().await;
    let request = json!({"content": "Pay now", "triggerTime": "now", "key": "order-7", "to": receiver.url("/a")});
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
    tab.carry_out("now").await;
    tab.reads(".verdict", "That took 2 attempts").await;
}

#[tokio::test]
async fn failures_and_expiries_are_a_warning_that_leads_to_their_cause_and_a_replay_is_followed_to_its_end() {
    let (stack, gate) = (Stack::sqlite().await, Gate::default());
    let receiver = Receiver::answering(|_| Answer::status(403)).await;
    let punctual = launch(&stack).set("send_timeout", "5m").start().await;
    let to = |path: &str| json!({"content": path, "delay": "0s", "to": receiver.url(path)});
    schedule(&punctual, "", 1, json!({"content": "fine", "delay": "0s"})).await;
    schedule(&punctual, "?app=shop", 200, to("/orders")).await;
    schedule(&punctual, "?app=shop", 6, to("/hooks/a1b2c3d4e5f6g7h8")).await;
    let an_hour_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    schedule(
        &punctual,
        "?app=news",
        10,
        json!({"content": "a", "triggerTime": an_hour_ago.to_string(), "expiresAfter": "1m"}),
    )
    .await;
    receiver.wait_for(206).await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.reads(".verdict.warn", "206 notifications failed in the last hour").await;
    tab.reads(".verdict", &format!("app shop, for {}/orders. The cause is http_403", receiver.address())).await;
    tab.reads("a.notice", "10 notifications expired unsent in the last hour · The latest is from the app news").await;
    tab.click(".verdict a").await;
    let as_shown = tab.reads(".failure + .failure h2 bdi", "/hooks/…").await;
    tab.click(".failure + .failure .links a + a").await;
    tab.until("document.querySelectorAll('tbody tr').length === 6").await;
    tab.go(&format!("notifications?q={as_shown}")).await;
    tab.until("document.querySelectorAll('tbody tr').length === 6").await;

    tab.go("failures").await;
    tab.click(".failure + .failure [data-key=dismiss]").await;
    tab.confirm().await;
    tab.reads("main", "200 notifications have failed").await;
    let held = gate.clone();
    receiver.answer_with(move |_| Answer::ok().behind(&held));
    tab.carry_out("retryAll").await;
    assert!(
        !tab.reads("main", "200 retried notifications are still on their way").await.contains("did not get through")
    );
    gate.open();
    tab.reads(".notice.good", "none of the 200 failed again").await;
}

#[tokio::test]
async fn an_app_sees_those_that_wait_for_a_retry_behind_others_that_wait_for_their_window() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::answering(|_| Answer::status(500)).await);
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).set("retry_delays", "1h").start().await;
    let (to, window) = (receiver.url("/a"), closed_window());
    let failing = json!({"content": "a", "delay": "0s", "to": to});
    schedule(
        &punctual,
        "?app=shop",
        60,
        json!({"content": "a", "delay": "0s", "to": to, "timeZone": "UTC", "window": window}),
    )
    .await;
    schedule(&punctual, "?app=shop", 30, failing.clone()).await;
    schedule(&punctual, "", 4, failing).await;
    let key = punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    receiver.wait_for(34).await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.enter(key["secret"].as_str().unwrap()).await;
    tab.click("nav a[href='#/failures']").await;
    tab.reads("main", "30 notifications did not get through").await;
    tab.click("#sign-out").await;
    tab.enter(ADMIN_KEY).await;
    tab.click("nav a[href='#/overview']").await;
    tab.reads(".receivers", &format!("{}\nshop · 30 waiting · http_500", receiver.address())).await;
    tab.click(".receivers a").await;
    tab.reads("tbody", "Awaits window").await;
}

#[tokio::test]
async fn a_chain_shows_its_steps_so_far_and_those_that_may_come() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::answering(|_| Answer::status(410)).await);
    let punctual = launch(&stack).start().await;
    let then = json!([{"channel": "log"}, {"after": "1h", "channel": "log"}, {"after": "2h", "channel": "log"}]);
    let ids =
        schedule(&punctual, "", 1, json!({"content": "a", "delay": "0s", "to": receiver.url("/a"), "then": then}))
            .await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go(&format!("notifications/{}", ids[0])).await;
    tab.until("document.querySelectorAll('.chain .badge').length === 3").await;
    assert_eq!(tab.reads(".chain .badge", "").await, "Failed Sent Pending");
    tab.reads(".chain .ahead", "Goes 2h after the step before it").await;
    tab.click(".chain a").await;
    tab.reads(".chain b", "Step 2").await;
    assert_eq!(tab.violations().await, json!([]));
}

#[tokio::test]
async fn on_postgres_and_rabbitmq_the_overview_names_each_part_that_is_away() {
    let stack = Stack::ttl().await;
    let (mut database, mut broker) = (Proxy::to(stack.database().url()).await, Proxy::to(stack.broker().url()).await);
    let producer = launch(&stack).role("producer").set("database_url", database.url()).set("amqp_url", broker.url());
    let producer = producer.start().await;
    let tab = Tab::open(&producer, "en-US").await;
    tab.reads(".verdict.bad", "No consumer is running").await;

    let nowhere = testbed::Port::reserve().unwrap();
    let source = format!("[sources.shop]\nurl = 'postgres://shop@{}/shop'\napp = 'shop'", nowhere.address());
    let _consumer = launch(&stack).role("consumer").config(source).start().await;
    tab.reads(".verdict.warn", "The outbox shop is not being read").await;
    tab.reads(".outboxes", "shop\nUnavailable").await;

    broker.refuse().await;
    schedule(&producer, "", 1, json!({"content": "a", "delay": "1s"})).await;
    tab.reads("main", "The broker is away").await;
    database.refuse().await;
    tab.reads(".verdict.bad", "The database does not answer").await;
    tab.go("failures").await;
    tab.reads("main", "This loads by itself when it returns").await;
    database.restore().await;
    tab.reads("main", "Nothing has failed").await;
}
