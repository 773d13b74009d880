//! A row takes effect once, whatever dies.

use serde_json::json;
use testbed::{Stack, eventually};

use super::{
    by_key, later,
    shop::{Shop, cancel, insert, put},
};

on_both_sources!(
    two_relays_that_are_killed_apply_each_row_once_and_in_order,
    a_row_that_outlives_its_effect_is_not_applied_again,
    ids_that_start_again_are_not_taken_for_repeats,
);

/// Each `put` follows a `cancel` of its name, and so makes one notification. A row that was lost, doubled or out of
/// order would leave another history.
async fn two_relays_that_are_killed_apply_each_row_once_and_in_order(shop: Shop) {
    const NAMES: usize = 40;
    const ROUNDS: usize = 12;
    let stack = Stack::table().await;
    let launch = shop.relay(&stack).role("consumer");
    let mut relays = [launch.start().await, launch.start().await];
    let made = async || stack.database().number("SELECT count(*) FROM notification").await as usize;
    let (mut even, mut odd) = (shop.connect().await, shop.connect().await);
    for round in 0..ROUNDS {
        let rows = |parity: usize, step: &str| {
            let names = (parity..NAMES).step_by(2).map(|name| format!("{name:02}"));
            let rows = names.flat_map(|name| [cancel(&name), put(&name, later(&format!("{name} {step}")))]);
            format!("BEGIN; {}", insert(&rows.collect::<Vec<_>>()))
        };
        even.execute(&format!("{}; ROLLBACK", rows(0, "rolled back"))).await;
        even.execute(&rows(0, &format!("{round:02}"))).await;
        odd.execute(&format!("{}; COMMIT", rows(1, &format!("{round:02}")))).await;
        eventually("the later ids have taken effect", async || made().await >= round * NAMES + NAMES / 2).await;
        even.execute("COMMIT").await;
        relays[round % 2].restart().await;
    }
    shop.drained().await;

    let history = "SELECT n.content || ' ' || d.status FROM notification n JOIN delivery d ON d.id = n.id ORDER BY 1";
    let status = |round| if round + 1 == ROUNDS { "PENDING" } else { "CANCELLED" };
    let expected = (0..NAMES).flat_map(|name| (0..ROUNDS).map(move |it| format!("{name:02} {it:02} {}", status(it))));
    assert_eq!(stack.database().texts(history).await, expected.collect::<Vec<_>>());
    assert_eq!(shop.errors().await, [""; 0]);
}

/// A lock on the rows holds the relay between its commit and its delete, where it is killed.
async fn a_row_that_outlives_its_effect_is_not_applied_again(shop: Shop) {
    let stack = Stack::table().await;
    let lacks_template = json!({"template": "late", "delay": "1h"});
    shop.write(&[put("a", lacks_template), put("a", later("First")), cancel("a"), put("a", later("Second"))]).await;
    shop.execute("CREATE TABLE copy AS SELECT id, operation, name, body, uuid, create_time FROM punctual_outbox").await;
    let mut holder = shop.connect().await;
    holder.execute("BEGIN; SELECT id FROM punctual_outbox FOR UPDATE").await;
    let mut punctual = shop.relay(&stack).start().await;
    let made = async || stack.database().number("SELECT count(*) FROM notification").await;
    eventually("the rows have taken effect", async || made().await == 2).await;
    punctual.put("/api/templates/late?app=shop", json!({"content": "Hi"})).await.expect(201);
    punctual.kill();

    // A delete that was waiting may still be carried out, so the rows are put back as they were.
    let identity = if shop.is_mysql() { "" } else { "OVERRIDING SYSTEM VALUE" };
    let columns = "(id, operation, name, body, uuid, create_time)";
    holder.execute("DELETE FROM punctual_outbox; COMMIT").await;
    shop.execute(&format!("INSERT INTO punctual_outbox {columns} {identity} SELECT * FROM copy")).await;
    punctual.restart().await;
    shop.drained().await;

    assert_eq!((made().await, &by_key(&punctual, "a").await["content"]), (2, &"Second".into()));
    let errors = shop.errors().await;
    assert!(errors.len() == 1 && errors[0].starts_with("invalid_field: template"), "{errors:?}");
}

async fn ids_that_start_again_are_not_taken_for_repeats(shop: Shop) {
    let punctual = shop.relay(&Stack::sqlite().await).start().await;
    shop.write(&[put("a", later("Again")), put("a", later("Before"))]).await;
    shop.drained().await;
    shop.execute("DROP TABLE punctual_outbox").await;
    shop.make_outbox().await;
    shop.write(&[put("a", later("Again"))]).await;
    shop.drained().await;
    assert_eq!(by_key(&punctual, "a").await["content"], "Again");
}
