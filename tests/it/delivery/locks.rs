//! Whoever holds a lock for long delays what needs it, and costs no send.

use nix::sys::signal::Signal;
use punctual_shared::domain::Moment;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use testbed::{Answer, Gate, Receiver, Stack, eventually};

use super::steps::*;

const WAITING: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

async fn hold(stack: &Stack, lock: &str) -> PgConnection {
    let mut connection = PgConnection::connect(stack.database().url()).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("BEGIN; {lock}"))).execute(&mut connection).await.unwrap();
    connection
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_row_keeps_no_other_result_from_being_recorded() {
    for (answer, status) in [(200, "SENT"), (410, "FAILED")] {
        let (stack, gate) = (Stack::table().await, Gate::default());
        let held = Answer::status(answer).behind(&gate);
        let receiver = Receiver::answering(move |_| held.clone()).await;
        let punctual = launch(&stack).start().await;
        let ids = create_many(&punctual, 10, json!({"to": receiver.url("/hook")})).await;
        receiver.wait_for(10).await;

        let frozen = hold(&stack, &format!("SELECT 1 FROM delivery WHERE id = '{}' FOR UPDATE", ids[4])).await;
        gate.open();
        until_count(&stack, status, 9).await;
        assert_eq!(read(&punctual, &ids[4]).await["status"], "SENDING");

        frozen.close().await.unwrap();
        until_count(&stack, status, 10).await;
        assert_eq!(receiver.count(), 10);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_statement_goes_on_waiting_once_its_caller_has_given_up() {
    let stack = Stack::table().await;
    let punctual = launch(&stack).start().await;
    let id = create(&punctual, json!({"delay": "1h"})).await;
    let frozen = hold(&stack, "SELECT 1 FROM delivery FOR UPDATE").await;

    punctual.delete(&path(&id)).await.expect(503);
    eventually("nothing waits for the lock", async || stack.database().number(WAITING).await == 0).await;
    frozen.close().await.unwrap();
    assert_eq!(read(&punctual, &id).await["status"], "PENDING");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stop_waits_for_the_expired_rows_that_are_being_claimed() {
    let stack = Stack::table().await;
    let (database, mut punctual) = (stack.database(), launch(&stack).set("reconcile_every", "200ms").start().await);
    create(&punctual, json!({"delay": "1h"})).await;
    let hold_up_the_claims_commit = "
        CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
            AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER wait AFTER UPDATE ON delivery INITIALLY DEFERRED
            FOR EACH ROW WHEN (NEW.status = 'SENDING') EXECUTE FUNCTION wait()";
    database.execute(hold_up_the_claims_commit).await;
    let held = hold(&stack, "SELECT pg_advisory_xact_lock(1)").await;
    database.execute("UPDATE delivery SET expire_time = 1").await;
    eventually("the claim waits", async || database.number(WAITING).await == 1).await;

    punctual.signal(Signal::SIGTERM);
    punctual.wait_for_log("stopping").await;
    held.close().await.unwrap();
    assert!(punctual.exited().await.success());
    assert_eq!(count(&stack, "EXPIRED").await, 1);
}

testbed::on_both_databases!(a_success_that_is_recorded_late_counts_unless_the_row_was_edited);
async fn a_success_that_is_recorded_late_counts_unless_the_row_was_edited(stack: Stack) {
    let gate = Gate::default();
    let held = Answer::ok().behind(&gate);
    let receiver = Receiver::answering(move |_| held.clone()).await;
    let mut punctual = launch(&stack).start().await;
    let ids = create_many(&punctual, 3, json!({"to": receiver.url("/hook")})).await;
    receiver.wait_for(3).await;
    // As a rescue leaves them, but not due before the test is over.
    stack.database().execute("UPDATE delivery SET status = 'PENDING', lease_until = NULL, due = due + 3600000").await;
    punctual.patch(&path(&ids[0]), json!({"delay": "1d"})).await.expect(200);
    punctual.patch(&path(&ids[1]), json!({"to": receiver.url("/elsewhere")})).await.expect(200);

    gate.open();
    assert!(punctual.stop().await.success());
    assert_eq!(stack.database().texts("SELECT status FROM delivery ORDER BY id").await, ["PENDING", "PENDING", "SENT"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn results_that_wait_behind_an_import_on_sqlite_are_not_taken_for_lost() {
    let (stack, gates) = (Stack::sqlite().await, [Gate::default(), Gate::default()]);
    let answers = gates.each_ref().map(|gate| Answer::ok().behind(gate));
    let receiver = Receiver::answering(move |arrival| answers[usize::from(arrival.index > 0)].clone()).await;
    let punctual = launch(&stack).set("reconcile_every", "200ms").start().await;
    let ids = create_many(&punctual, 2, json!({"to": receiver.url("/hook")})).await;
    receiver.wait_for(2).await;

    // Stands in for a long import: the leases run out while no one else can write.
    let mut writer = SqliteConnection::connect(stack.database().url()).await.unwrap();
    let soon = Moment::system_now().0 + 500;
    let lapse = format!("UPDATE delivery SET lease_until = {soon}; BEGIN IMMEDIATE");
    sqlx::raw_sql(AssertSqlSafe(lapse)).execute(&mut writer).await.unwrap();
    for (gate, after) in gates.iter().zip([1500, 2000]) {
        gate.open();
        eventually("the leases are long over", async || Moment::system_now().0 > soon + after).await;
    }
    writer.close().await.unwrap();

    expect_delivered(&stack, &receiver, &ids).await;
}
