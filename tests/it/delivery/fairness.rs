//! One app, host, path or campaign holds up no other. No send runs out of time here, so what hangs stays in the way.

use serde_json::{Value, json};
use testbed::{Answer, Api, Gate, Receiver, Stack, eventually, eventually_some};

use super::steps::*;

testbed::on_every_timer!(
    another_apps_single_takes_the_next_turn_on_a_limited_channel,
    a_small_batch_takes_the_next_turns_behind_a_campaign,
);
testbed::on_both_databases!(
    hosts_that_hang_hold_up_no_healthy_host,
    paths_that_hang_hold_up_no_healthy_path_of_their_host,
    a_429_for_one_app_leaves_another_alone_and_the_row_says_why_it_waits,
    a_429_of_a_channel_pauses_every_app,
    a_host_that_is_down_is_learnt_once_for_all_its_paths,
    a_limit_that_is_added_applies_to_what_is_waiting,
    a_concurrency_cap_is_shared_in_turns,
);

async fn post_in(app: &str, api: &Api, fields: Value) -> String {
    let request = crate::api::request(json!({"triggerTime": "now"}));
    let request: Value =
        request.as_object().unwrap().clone().into_iter().chain(fields.as_object().unwrap().clone()).collect();
    text(&api.post(&format!("/api/notifications?app={app}"), request).await.expect(201)["id"])
}

/// One batch with a row for each URL.
async fn batch_to(api: &Api, priority: &str, urls: impl Iterator<Item = String>) {
    let defaults = json!({"triggerTime": "now", "priority": priority});
    crate::api::create_all(api, defaults, urls.map(|to| json!({"to": to}))).await;
}

fn limited_channel(receiver: &Receiver, limit: &str) -> String {
    format!("[channels.shop]\nkind = 'webhook'\nurl = '{}'\n{limit}", receiver.url("/"))
}

/// How many that were not yet claimed arrive before `id`.
async fn overtaken_by(stack: &Stack, receiver: &Receiver, id: &str) -> usize {
    let claimed = stack.database().number("SELECT count(*) FROM delivery WHERE attempts > 0").await as usize;
    let arrival =
        eventually_some("it arrives", async || receiver.arrivals().into_iter().find(|one| id_of(one) == id)).await;
    arrival.index.saturating_sub(claimed)
}

async fn another_apps_single_takes_the_next_turn_on_a_limited_channel(stack: Stack) {
    let receiver = Receiver::start().await;
    let pool = Pool::start(&stack, launch(&stack).config(limited_channel(&receiver, "rate = '4/s'")), 3).await;
    create_many(pool.producer(), 2000, json!({"channel": "shop", "priority": "high"})).await;
    receiver.wait_for(2).await;
    assert_eq!(
        read(pool.producer(), &create(pool.producer(), json!({"channel": "shop"})).await).await["waitingFor"],
        "rate"
    );

    let id = post_in("other", pool.producer(), json!({"channel": "shop"})).await;

    assert!(overtaken_by(&stack, &receiver, &id).await <= 5);
}

async fn a_small_batch_takes_the_next_turns_behind_a_campaign(stack: Stack) {
    let receiver = Receiver::start().await;
    let pool = Pool::start(&stack, launch(&stack).config(limited_channel(&receiver, "rate = '4/s'")), 3).await;
    create_many(pool.producer(), 2000, json!({"channel": "shop", "group": "sale"})).await;
    receiver.wait_for(2).await;

    let ids = create_many(pool.producer(), 2, json!({"channel": "shop"})).await;

    assert!(overtaken_by(&stack, &receiver, &ids[1]).await <= 8);
}

async fn a_concurrency_cap_is_shared_in_turns(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| held.clone()).await;
    let pool = Pool::start(&stack, launch(&stack).config(limited_channel(&receiver, "concurrency = 1")), 3).await;
    create_many(pool.producer(), 500, json!({"channel": "shop", "priority": "high"})).await;
    receiver.wait_for(1).await;
    let id = post_in("other", pool.producer(), json!({"channel": "shop"})).await;
    let both_wait = "SELECT count(*) FROM destination_pace WHERE turn_order LIKE '%},{%'";
    eventually("it has joined the line", async || stack.database().number(both_wait).await == 1).await;

    gate.open();

    pool.producer().wait_for_status(&id, "SENT").await;
    assert!(receiver.arrivals().iter().position(|one| id_of(one) == id) <= Some(2));
}

async fn hosts_that_hang_hold_up_no_healthy_host(stack: Stack) {
    let mut hosts = Vec::new();
    for _ in 0..20 {
        hosts.push(Receiver::answering(|_| Answer::hang()).await);
    }
    let (healthy, punctual) = (Receiver::start().await, launch(&stack).set("concurrency", 16).start().await);
    for priority in ["high", "low"] {
        batch_to(&punctual, priority, hosts.iter().take(12).flat_map(|host| vec![host.url("/hook"); 100])).await;
    }
    eventually("each hangs", async || hosts.iter().take(12).all(|host| host.count() > 0)).await;
    create_many(&punctual, 50, json!({"to": healthy.url("/own"), "priority": "high"})).await;
    healthy.wait_for(50).await;

    let path_each = hosts.iter().flat_map(|host| (0..100).map(|user| host.url(&format!("/users/{user}"))));
    batch_to(&punctual, "high", path_each).await;
    eventually("the app has its half of the process", async || count(&stack, "SENDING").await >= 256).await;
    for priority in ["high", "low"] {
        let id = post_in("other", &punctual, json!({"to": healthy.url("/other"), "priority": priority})).await;
        punctual.wait_for_status(&id, "SENT").await;
    }
}

async fn paths_that_hang_hold_up_no_healthy_path_of_their_host(stack: Stack) {
    let receiver =
        Receiver::answering(|arrival| if arrival.path == "/well" { Answer::ok() } else { Answer::hang() }).await;
    let punctual = launch(&stack).set("concurrency", 16).start().await;
    // Too few of each for lanes of their own, so the healthy path begins behind all of them.
    for _ in 0..3 {
        batch_to(&punctual, "high", (0..4 * 90).map(|row| receiver.url(&format!("/hang/{}", row % 4)))).await;
    }

    let id = create(&punctual, json!({"to": receiver.url("/well")})).await;

    assert_eq!(punctual.wait_for_status(&id, "SENT").await["attempts"], 1);
    assert!(receiver.count() <= 4 * 16 + 1);
}

async fn until_waiting_for(api: &Api, id: &str, cause: &str) {
    eventually(&format!("it waits for {cause}"), async || read(api, id).await["waitingFor"] == cause).await;
}

async fn a_429_for_one_app_leaves_another_alone_and_the_row_says_why_it_waits(stack: Stack) {
    let throttled = Answer::status(429).header("retry-after", "3600");
    let receiver =
        Receiver::answering(move |it| if it.query == "token=a" { throttled.clone() } else { Answer::ok() }).await;
    let pool = Pool::start(&stack, launch(&stack), 2).await;
    let (api, to) = (pool.producer(), receiver.url("/hook?token=a"));
    until_waiting_for(api, &create(api, json!({"to": to})).await, "retry").await;
    let paused = "SELECT count(*) FROM destination_state";
    eventually("the pool knows", async || stack.database().number(paused).await == 1).await;
    let behind = create(api, json!({"to": to})).await;

    for (app, path) in [("other", "/hook?token=b"), ("default", "/another-path")] {
        api.wait_for_status(&post_in(app, api, json!({"to": receiver.url(path)})).await, "SENT").await;
    }

    until_waiting_for(api, &behind, "throttled").await;
    assert_eq!(receiver.count(), 3);
}

async fn a_429_of_a_channel_pauses_every_app(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(429).header("retry-after", "3600")).await;
    let punctual = launch(&stack).config(limited_channel(&receiver, "")).start().await;
    until_waiting_for(&punctual, &create(&punctual, json!({"channel": "shop"})).await, "retry").await;

    until_waiting_for(&punctual, &post_in("other", &punctual, json!({"channel": "shop"})).await, "throttled").await;
    assert_eq!(receiver.count(), 1);
}

async fn a_host_that_is_down_is_learnt_once_for_all_its_paths(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(503)).await;
    let punctual = launch(&stack).set("concurrency", 8).set("retry_delays", "10ms,10ms").start().await;
    batch_to(&punctual, "low", (0..2000).map(|user| receiver.url(&format!("/users/{user}")))).await;
    punctual.wait_for_log("a host is down").await;
    let backlog = async || punctual.get("/api/status").await.expect(200)["overdue"]["backlogs"].take();
    eventually("the status says so", async || backlog().await[0]["waitingFor"] == "outage").await;
    receiver.wait_for(receiver.count() + 2).await;

    receiver.answer_with(|_| Answer::ok());

    until_count(&stack, "SENT", 2000).await;
    assert!(stack.database().number("SELECT count(*) FROM attempt").await < 150);
}

async fn a_limit_that_is_added_applies_to_what_is_waiting(stack: Stack) {
    let (receiver, open) = (Receiver::start().await, "[channels.open]\nkind = 'webhook'\n");
    let mut punctual = launch(&stack).config(open).start().await;
    for _ in 0..10 {
        create(&punctual, json!({"to": receiver.url("/by-url"), "delay": "1d"})).await;
    }
    create_many(&punctual, 300, json!({"channel": "open", "to": receiver.url("/by-channel"), "delay": "1d"})).await;
    let free = create(&punctual, json!({"to": receiver.url("/free"), "delay": "25h"})).await;
    punctual.stop().await;
    let limited = format!("{open}rate = '1/d'\n[destinations.'{}']\nrate = '1/d'", receiver.url("/by-url"));
    std::fs::write(punctual.folder().join("punctual.toml"), limited).unwrap();
    stack.database().execute("UPDATE delivery SET due = due - 200000000").await;

    punctual.restart().await;

    punctual.wait_for_status(&free, "SENT").await;
    let waiting = async || {
        crate::api::list(&punctual, "limit=1000").await.iter().filter(|row| row["waitingFor"] == "rate").count()
    };
    eventually("the rest wait for their rates", async || waiting().await == 308).await;
    until_count(&stack, "SENT", 3).await;
    assert_eq!(receiver.count(), 3);
}
