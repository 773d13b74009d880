//! A write whose answer the database never gave.

use serde_json::json;
use testbed::Stack;

use super::*;

#[tokio::test]
async fn a_row_that_was_saved_behind_a_503_is_sent_without_the_reconciler() {
    let stack = Stack::ttl().await;
    let punctual = launch(&stack).set("reconcile_every", "30m").start().await;
    let unarmed = create(&punctual, json!({})).await;
    let armed = create(&punctual, json!({"delay": "1s"})).await;
    punctual.wait_for_status(id(&armed), "SENT").await;

    // What a commit leaves when its answer is lost: a due row with no alarm, and an error of the connection's.
    let lose_the_answer = "UPDATE delivery SET due = trigger_time - 86400000 WHERE status = 'PENDING';
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE connection_failure; END $$;
        CREATE TRIGGER fail BEFORE INSERT ON notification EXECUTE FUNCTION fail()";
    stack.database().execute(lose_the_answer).await;
    let reply = punctual.post(NOTIFICATIONS, request(json!({}))).await;
    assert_eq!(reply.header("retry-after"), Some("1"));
    assert!(problem(reply, 503, "database_unavailable").contains("may or may not have been saved"));

    punctual.wait_for_status(id(&unarmed), "SENT").await;
}

#[tokio::test]
async fn a_read_that_finds_the_database_away_speaks_of_no_change() {
    let stack = Stack::table().await;
    let punctual = launch(&stack).start().await;
    let break_reads = "ALTER TABLE event RENAME TO hidden;
        CREATE FUNCTION fail() RETURNS SETOF hidden LANGUAGE plpgsql AS $$ BEGIN RAISE connection_failure; END $$;
        CREATE VIEW event AS SELECT * FROM fail()";
    stack.database().execute(break_reads).await;
    let detail = problem(punctual.get("/api/events/visit").await, 503, "database_unavailable");
    assert_eq!(detail, "the database is unavailable; try again");
}
