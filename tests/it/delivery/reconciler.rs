//! What no message brings, the reconciler does.

use lapin::types::FieldTable;
use serde_json::json;
use testbed::{Answer, Receiver, Stack, Timer, eventually};

use super::steps::*;

testbed::on_broker_timers!(what_the_broker_loses_is_sent_by_the_reconciler);
testbed::on_every_broker!(a_row_beyond_the_horizon_is_armed_later);
testbed::on_both_databases!(finished_rows_are_pruned_after_the_retention_and_open_ones_never);

/// Loses the messages that wait in the broker. The plugin's cannot be purged, so they are left with nowhere to go.
async fn lose_messages(stack: &Stack) {
    if stack.timer() == Timer::Plugin {
        let (_connection, channel) = stack.broker().connect().await;
        let queue = || "punctual.due.bulk".into();
        channel.queue_unbind(queue(), "punctual.delayed".into(), queue(), FieldTable::default()).await.unwrap();
        return;
    }
    let is_over = async || stack.broker().purge("punctual.wait.2s").await > 0 || count(stack, "PENDING").await == 0;
    eventually("the message is purged, or has done its work", is_over).await;
}

async fn what_the_broker_loses_is_sent_by_the_reconciler(stack: Stack) {
    let receiver = Receiver::start().await;
    let pool = Pool::start(&stack, launch(&stack).set("reconcile_every", "300ms"), 1).await;
    let (consumer, mut ids) = (&pool.consumers()[0], Vec::new());

    // On a slow machine the table timer may step in first. Such a round proves nothing, and is repeated.
    eventually("a round is sent by the reconciler alone", async || {
        let (first, passes) = (ids.len(), reconciled(consumer, "overdue").await);
        ids.extend(create_many(pool.producer(), 200, json!({"to": receiver.url("/hook"), "delay": "3s"})).await);
        lose_messages(&stack).await;

        expect_delivered(&stack, &receiver, &ids).await;
        // The reconciler leaves a row alone for its first second.
        let no_timer_rang = receiver.arrivals()[first..].iter().all(|arrival| lateness(arrival) >= 1000);
        no_timer_rang && reconciled(consumer, "overdue").await > passes
    })
    .await;
}

async fn a_row_beyond_the_horizon_is_armed_later(stack: Stack) {
    let receiver = Receiver::start().await;
    let pool = Pool::start(&stack, launch(&stack).set("horizon", "2s").set("reconcile_every", "200ms"), 1).await;
    let after = async |delay: &str| create(pool.producer(), json!({"to": receiver.url("/hook"), "delay": delay})).await;
    let far = [after("50d").await, after("3650d").await];

    let mut ids = Vec::new();
    eventually("a row is armed as it enters the horizon", async || {
        ids.push(after("3s").await);
        expect_delivered(&stack, &receiver, &ids).await;
        reconciled(&pool.consumers()[0], "arm").await > 0
    })
    .await;

    assert!(reconciled(&pool.consumers()[0], "arm").await <= ids.len() as u64, "the far ones stay out of the broker");
    for id in far {
        assert_eq!(read(pool.producer(), &id).await["status"], "PENDING");
    }
}

async fn finished_rows_are_pruned_after_the_retention_and_open_ones_never(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(400)).await;
    let (database, punctual) = (stack.database(), launch(&stack).set("reconcile_every", "200ms").start().await);
    let keyed = create(&punctual, json!({"key": "welcome", "to": receiver.url("/hook")})).await;
    create_many(&punctual, 1200, json!({})).await;
    create(&punctual, json!({"triggerTime": "2020-01-01T00:00Z", "expiresAfter": "1m"})).await;
    let cancelled = create(&punctual, json!({"delay": "1h"})).await;
    punctual.delete(&path(&cancelled)).await.expect(200);
    let open = create(&punctual, json!({"delay": "1h"})).await;
    for (status, rows) in [("SENT", 1200), ("FAILED", 1), ("EXPIRED", 1)] {
        until_count(&stack, status, rows).await;
    }
    let age = async |days: i64| {
        let millis = days * 86_400_000;
        database.execute(&format!("UPDATE notification SET create_time = create_time - {millis}")).await;
        database.execute(&format!("UPDATE delivery SET finish_time = finish_time - {millis}")).await;
    };

    age(2).await;
    let recent = create(&punctual, json!({})).await;
    punctual.wait_for_status(&recent, "SENT").await;
    age(29).await;

    eventually("the old ones are pruned", async || reconciled(&punctual, "prune").await == 1203).await;
    for (table, rows) in [("notification", 2), ("delivery", 2), ("attempt", 0)] {
        assert_eq!(database.number(&format!("SELECT count(*) FROM {table}")).await, rows, "{table}");
    }
    assert_eq!(read(&punctual, &open).await["status"], "PENDING");
    assert_eq!(read(&punctual, &recent).await["status"], "SENT");
    punctual.get(&path(&keyed)).await.expect(404);
    assert_ne!(create(&punctual, json!({"key": "welcome"})).await, keyed, "its key is free again");
}
