//! The rows of a name take effect in order, however their transactions end.

use serde_json::json;
use testbed::{Receiver, Stack};

use super::{
    by_key, later,
    shop::{Shop, cancel, insert, put},
};

on_both_sources!(
    a_row_that_commits_late_is_not_lost_and_one_rolled_back_does_nothing,
    a_put_that_commits_after_its_cancel_does_not_undo_it,
    a_put_that_has_come_due_in_a_backlog_is_not_sent_before_its_cancel,
);

async fn a_row_that_commits_late_is_not_lost_and_one_rolled_back_does_nothing(shop: Shop) {
    let stack = Stack::sqlite().await;
    let punctual = shop.relay(&stack).start().await;
    let (mut slow, mut abandoned) = (shop.connect().await, shop.connect().await);
    slow.execute(&format!("BEGIN; {}", insert(&[put("slow", later("Hi"))]))).await;
    abandoned.execute(&format!("BEGIN; {}", insert(&[put("abandoned", later("Hi"))]))).await;
    shop.write(&(0..50).map(|number| put(&format!("quick-{number}"), later("Hi"))).collect::<Vec<_>>()).await;
    shop.drained().await;

    abandoned.execute("ROLLBACK").await;
    slow.execute("COMMIT").await;
    shop.drained().await;
    assert_eq!(by_key(&punctual, "slow").await["status"], "PENDING");
    assert_eq!(stack.database().number("SELECT count(*) FROM notification").await, 51);
}

async fn a_put_that_commits_after_its_cancel_does_not_undo_it(shop: Shop) {
    let punctual = shop.relay(&Stack::sqlite().await).start().await;
    let mut slow = shop.connect().await;
    slow.execute(&format!("BEGIN; {}", insert(&[put("order", later("Stale"))]))).await;
    shop.write(&[cancel("order")]).await;
    shop.drained().await;
    slow.execute("COMMIT").await;
    shop.drained().await;
    punctual.get("/api/notifications/by-key/order?app=shop").await.expect(404);
    assert!(shop.errors().await[0].starts_with("overtaken: "));

    shop.write(&[put("order", later("Fresh"))]).await;
    shop.drained().await;
    assert_eq!(by_key(&punctual, "order").await["content"], "Fresh");
}

async fn a_put_that_has_come_due_in_a_backlog_is_not_sent_before_its_cancel(shop: Shop) {
    let receiver = Receiver::start().await;
    let due = |name: &str| put(name, json!({"content": name, "triggerTime": "now", "to": receiver.url("/hook")}));
    let backlog = (0..2000).map(|number| put(&format!("other-{number}"), later("Hi")));
    let rows = [due("paid")].into_iter().chain(backlog).chain([cancel("paid"), due("unpaid")]);
    shop.write(&rows.collect::<Vec<_>>()).await;
    let punctual = shop.relay(&Stack::sqlite().await).start().await;
    shop.drained().await;

    assert_eq!(receiver.wait_for(1).await[0].json()["key"], "unpaid");
    let paid = by_key(&punctual, "paid").await;
    assert_eq!([&paid["status"], &paid["attempts"]], [&json!("CANCELLED"), &json!(0)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_that_was_committed_while_punctual_was_down_comes_before_the_overdue_send() {
    let (stack, shop) = (Stack::sqlite().await, Shop::open(testbed::Database::postgres().await).await);
    let (mut punctual, timeout) =
        (shop.relay(&stack).start().await, json!({"content": "Cancel if unpaid", "delay": "30m"}));
    shop.write(&[put("paid", timeout.clone()), put("unpaid", timeout)]).await;
    shop.drained().await;
    punctual.stop().await;
    shop.write(&[cancel("paid")]).await;
    stack.database().execute("UPDATE delivery SET due = due - 1800000").await;
    punctual.restart().await;
    let statuses = async || stack.database().texts("SELECT status FROM delivery WHERE due IS NULL ORDER BY id").await;
    testbed::eventually("both have ended", async || statuses().await.len() == 2).await;
    assert_eq!(statuses().await, ["CANCELLED", "SENT"]);
}
