//! On SQLite a long write lets sends through, and is all or nothing across a kill.

use serde_json::json;
use testbed::{Punctual, Request, Stack, eventually};

use super::{BINARY, import, keyed_rows, stored};
use crate::api::{self, bad_items};

const ROWS: usize = 20_000;
const IS_COMMITTED: &str = "SELECT count(*) FROM journal WHERE number = 0";

/// Kills the process once `query` counts something, and starts it again. Returns once the journal is empty.
async fn kill_during(request: Request, query: &str, stack: &Stack, punctual: &mut Punctual) {
    let answer = tokio::spawn(request.try_send());
    eventually("the write has come so far", async || stack.database().number(query).await > 0).await;
    punctual.kill();
    assert!(answer.await.unwrap().is_err(), "it had ended before the kill");
    punctual.restart().await;
    eventually("the journal is dealt with", async || {
        stack.database().number("SELECT count(*) FROM journal").await == 0
    })
    .await;
}

/// Makes the write fail from some row on, as long as the trigger is there, so that a test can act halfway through it.
async fn stop_at(stack: &Stack, event: &str) {
    stack
        .database()
        .execute(&format!("CREATE TRIGGER stop BEFORE {event} BEGIN SELECT RAISE(ABORT, 'stop'); END"))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_that_is_killed_after_its_commit_is_finished_by_the_next_start() {
    let stack = Stack::sqlite().await;
    let mut punctual = stack.punctual(BINARY).start().await;
    kill_during(import(&punctual, keyed_rows(ROWS)), IS_COMMITTED, &stack, &mut punctual).await;
    assert_eq!(stored(&stack).await, ROWS as i64);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_that_ends_before_its_commit_saves_nothing() {
    let stack = Stack::sqlite().await;
    let mut punctual = stack.punctual(BINARY).start().await;
    api::create(&punctual, json!({"key": "k1999"})).await;
    assert_eq!(bad_items(import(&punctual, keyed_rows(2000)).await, 409, "key_in_use"), json!([[2001, "key"]]));
    assert!(stack.database().number("SELECT count(*) FROM journal").await > 0);

    punctual.kill();
    punctual.restart().await;

    eventually("its steps are dropped", async || stack.database().number("SELECT count(*) FROM journal").await == 0)
        .await;
    assert_eq!(stored(&stack).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shift_that_is_cut_short_moves_each_row_once_even_if_it_is_repeated() {
    let stack = Stack::sqlite().await;
    let punctual = stack.punctual(BINARY).set("reconcile_every", "200ms").start().await;
    let ids =
        api::create_all(&punctual, json!({"triggerTime": "2099-01-01T00:00Z", "group": "sale"}), vec![json!({}); 1000])
            .await;
    stop_at(&stack, &format!("UPDATE ON delivery WHEN NEW.id = x'{}'", ids[700].replace('-', ""))).await;
    let shift = || punctual.post("/api/groups/sale/shift", json!({"by": "1h"})).header("idempotency-key", "once");

    assert_eq!(shift().await.expect(500)["code"], "unfinished");
    assert_eq!(shift().await.expect(200)["affected"], 1000);
    stack.database().execute("DROP TRIGGER stop").await;

    eventually("it is carried out", async || stack.database().number(IS_COMMITTED).await == 0).await;
    let rows = api::list(&punctual, "limit=1000").await;
    assert_eq!(rows.iter().filter(|row| row["triggerTime"] == "2099-01-01T01:00:00.000Z").count(), 1000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reminder_is_taken_and_sent_in_the_middle_of_an_import() {
    let stack = Stack::sqlite().await;
    let punctual = stack.punctual(BINARY).start().await;
    let remind = async {
        eventually("rows are being saved", async || stored(&stack).await > 0).await;
        let row = api::create(&punctual, json!({"triggerTime": "now"})).await;
        punctual.wait_for_status(api::id(&row), "SENT").await;
        stored(&stack).await
    };
    let (answer, stored_by_then) = tokio::join!(import(&punctual, keyed_rows(ROWS)).into_future(), remind);
    assert_eq!(answer.expect(201)["created"], ROWS);
    assert!(stored_by_then < ROWS as i64);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_of_a_group_waits_for_the_import_that_is_filling_it() {
    let stack = Stack::sqlite().await;
    let punctual = stack.punctual(BINARY).start().await;
    let cancel = async {
        eventually("rows are being saved", async || stored(&stack).await > 0).await;
        punctual.post("/api/groups/sale/cancel", json!({})).await.expect(200)
    };
    let (_, cancelled) = tokio::join!(import(&punctual, keyed_rows(5000)).query("group", "sale").into_future(), cancel);
    assert_eq!(cancelled["affected"], 5000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_start_finishes_a_shift_before_it_sends() {
    let stack = Stack::sqlite().await;
    let mut punctual = stack.punctual(BINARY).start().await;
    let ids = api::create_all(&punctual, json!({"group": "sale"}), vec![json!({}); 3000]).await;
    stop_at(&stack, &format!("UPDATE ON delivery WHEN NEW.id = x'{}'", ids[0].replace('-', ""))).await;
    punctual.post("/api/groups/sale/shift", json!({"by": "1h"})).await.expect(500);
    punctual.kill();
    // As if the process had stayed away until their old time.
    stack.database().execute("DROP TRIGGER stop; UPDATE delivery SET due = 1").await;

    punctual.restart().await;

    assert_eq!(stack.database().number("SELECT count(*) FROM delivery WHERE due > 1 AND attempts = 0").await, 3000);
}
