//! An operator hears of failed and late notifications, and is not flooded.

use serde_json::json;
use testbed::{Answer, Receiver, Stack, eventually};

use super::steps::*;

testbed::on_both_databases!(
    the_pool_sends_one_summary_per_interval_and_none_about_an_alert,
    the_first_trouble_after_a_quiet_time_is_told_without_waiting_out_the_interval,
);

async fn checked_until(stack: &Stack) -> i64 {
    stack.database().number("SELECT value FROM mark WHERE name = 'alerted'").await
}

async fn the_pool_sends_one_summary_per_interval_and_none_about_an_alert(stack: Stack) {
    let refusing = async || Receiver::answering(|_| Answer::status(410)).await;
    let (receiver, operator) = (refusing().await, refusing().await);
    let pool = Pool::start(&stack, launch(&stack).set("alert_to", operator.url("/")).set("alert_every", "2s"), 3).await;
    let told = || -> usize {
        let failed = |title: String| title.split(' ').nth(1).unwrap().parse::<usize>().unwrap();
        operator.arrivals().iter().map(|alert| failed(text(&alert.json()["title"]))).sum()
    };
    eventually("the pool keeps watch", async || checked_until(&stack).await > 0).await;

    for failures in [5, 10] {
        create_many(pool.producer(), 5, json!({"to": receiver.url("/hook")})).await;
        eventually("every failure is told", async || told() >= failures).await;
    }
    until_count(&stack, "FAILED", 10 + operator.count()).await;
    let last_failure = stack.database().number("SELECT max(finish_time) FROM delivery").await;
    eventually("the alerts' own failures are checked", async || checked_until(&stack).await >= last_failure).await;

    let alerts = stack.database().number("SELECT count(*) FROM delivery WHERE app = 'default/alerts'").await;
    assert_eq!((told(), alerts as usize), (10, operator.count()));
    let alerts: Vec<_> = operator.arrivals().iter().map(|alert| alert.json()).collect();
    assert!(alerts.iter().all(|alert| text(&alert["content"]).contains("failed on webhook: http_410")), "{alerts:?}");
    assert!(alerts.windows(2).all(|pair| millis(&pair[1]["triggerTime"]) - millis(&pair[0]["triggerTime"]) >= 2000));
}

async fn the_first_trouble_after_a_quiet_time_is_told_without_waiting_out_the_interval(stack: Stack) {
    let operator = Receiver::start().await;
    let launch = launch(&stack).config("[channels.slow]\nkind = 'log'\nrate = '1/d'").set("alert_late", "30s");
    let punctual = launch.set("alert_to", operator.url("/")).set("alert_every", "3s").start().await;
    create_many(&punctual, 3, json!({"channel": "slow"})).await;
    until_count(&stack, "SENT", 1).await;
    eventually("the pool keeps watch", async || checked_until(&stack).await > 0).await;
    // Spans without trouble close at every check, so the next one is looked at within a tenth of the interval.
    eventually("a span is shorter than the interval", async || {
        let before = checked_until(&stack).await;
        eventually("a span closes", async || checked_until(&stack).await > before).await;
        checked_until(&stack).await - before < 3000
    })
    .await;

    stack.database().execute("UPDATE delivery SET due = due - 3600000").await;

    let alert = operator.wait_for(1).await[0].json();
    assert_eq!(alert["title"], "punctual: 0 failed, 2 late");
    let ending = "2 still wait, already more than 30s late\n2 wait on slow: rate, in the app default";
    assert!(text(&alert["content"]).ends_with(ending), "{alert}");
}

#[tokio::test]
async fn a_lateness_alert_names_the_app_the_host_and_the_cause() {
    let (receiver, operator) = (Receiver::answering(|_| Answer::status(503)).await, Receiver::start().await);
    let stack = Stack::sqlite().await;
    let launch = launch(&stack).set("retry_delays", "1h").set("concurrency", 4).set("alert_late", "30m");
    let punctual = launch.set("alert_to", operator.url("/")).set("alert_every", "1s").start().await;
    create_many(&punctual, 500, json!({"to": receiver.url("/hook")})).await;
    let down = "SELECT count(*) FROM destination_state WHERE down_since IS NOT NULL";
    eventually("the destination is down", async || stack.database().number(down).await == 1).await;

    stack.database().execute("UPDATE delivery SET due = due - 3600000 WHERE attempts = 0").await;

    let alert = text(&operator.wait_for(1).await[0].json()["content"]);
    let ending = format!(" wait on webhook: outage, in the app default, at {}", receiver.address());
    assert!(alert.ends_with(&ending), "{alert}");
}
