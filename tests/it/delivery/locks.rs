//! A row that a frozen process holds delays no other.

use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use testbed::{Answer, Gate, Receiver, Stack};

use super::steps::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_row_keeps_no_other_result_from_being_recorded() {
    for (answer, status) in [(200, "SENT"), (410, "FAILED")] {
        let (stack, gate) = (Stack::table().await, Gate::default());
        let held = Answer::status(answer).behind(&gate);
        let receiver = Receiver::answering(move |_| held.clone()).await;
        let punctual = launch(&stack).start().await;
        let ids = create_many(&punctual, 10, json!({"to": receiver.url("/hook")})).await;
        receiver.wait_for(10).await;

        let mut frozen = PgConnection::connect(stack.database().url()).await.unwrap();
        let lock = format!("BEGIN; SELECT 1 FROM delivery WHERE id = '{}' FOR UPDATE", ids[4]);
        sqlx::raw_sql(AssertSqlSafe(lock)).execute(&mut frozen).await.unwrap();
        gate.open();
        until_count(&stack, status, 9).await;
        assert_eq!(read(&punctual, &ids[4]).await["status"], "SENDING");

        frozen.close().await.unwrap();
        until_count(&stack, status, 10).await;
        assert_eq!(receiver.count(), 10);
    }
}
