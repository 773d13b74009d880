//! What one row does, and which are refused.

use punctual_shared::domain::Moment;
use serde_json::{Value, json};
use testbed::{Database, Receiver, Stack};

use super::{
    by_key, later,
    shop::{Shop, cancel, put, row},
};

on_both_sources!(
    a_key_is_put_replaced_and_cancelled,
    an_event_is_booked_moved_and_cancelled,
    a_refused_row_keeps_its_cause_and_holds_up_no_other,
    times_count_from_the_insertion,
    a_body_may_name_an_owner_a_contact_and_a_template,
);

fn millis(time: &Value) -> i64 {
    serde_json::from_value::<Moment>(time.clone()).unwrap().0
}

async fn a_key_is_put_replaced_and_cancelled(shop: Shop) {
    let punctual = shop.relay(&Stack::sqlite().await).start().await;
    shop.write(&[put("a", later("First")), put("A", later("Grüße 🎉"))]).await;
    shop.drained().await;
    let first = by_key(&punctual, "a").await;

    shop.write(&[put("a", later("Second")), cancel("A"), cancel("unknown")]).await;
    shop.drained().await;
    let (second, other) = (by_key(&punctual, "a").await, by_key(&punctual, "A").await);
    assert_eq!([&second["id"], &second["content"]], [&first["id"], &json!("Second")]);
    assert_eq!([&other["status"], &other["cancelledBy"], &other["content"]], ["CANCELLED", "outbox shop", "Grüße 🎉"]);
    assert_eq!(shop.number("SELECT count(*) FROM punctual_outbox").await, 0);
}

async fn an_event_is_booked_moved_and_cancelled(shop: Shop) {
    let punctual = shop.relay(&Stack::sqlite().await).start().await;
    let book = |version: i64, time: &str| {
        let reminders = json!([{"before": "1h", "content": "Soon"}]);
        row("put_event", "visit", json!({"version": version, "time": time, "reminders": reminders}))
    };
    let event = async || punctual.get("/api/events/visit?app=shop").await.expect(200);
    shop.write(&[book(1, "2037-06-01T10:00"), book(3, "2037-06-02T10:00"), book(2, "2037-06-03T10:00")]).await;
    shop.drained().await;
    assert_eq!(event().await["notifications"][0]["triggerTime"], "2037-06-02T09:00:00.000Z");

    shop.write(&[row("cancel_event", "visit", json!({"version": 4})), row("cancel_event", "unknown", "")]).await;
    shop.drained().await;
    assert_eq!(event().await["status"], "CANCELLED");
    let errors = shop.errors().await;
    assert!(errors.len() == 1 && errors[0].starts_with("stale_version: "), "{errors:?}");
}

async fn a_refused_row_keeps_its_cause_and_holds_up_no_other(shop: Shop) {
    let punctual = shop.relay(&Stack::table().await).start().await;
    let refused = [
        (row("put", "a", "{not json"), "malformed_json: "),
        (row("put", "a", "[".repeat(100_000)), "malformed_json: "),
        (put("a", later(&"x".repeat(5 << 20))), "too_large: "),
        (put("a", json!({"content": "No time"})), "invalid_field: triggerTime"),
        (put("a", json!({"content": "Old", "triggerTime": "2020-01-01T00:00Z"})), "invalid_field: triggerTime"),
        (put("a", json!({"template": "missing", "delay": "1h"})), "invalid_field: template"),
        (put("a", json!({"content": "Foreign", "delay": "1h", "app": "bank"})), "invalid_field: app"),
        (put("", later("Nameless")), "invalid_field: name"),
        (row("cancel", "a", json!({"ownr": "ann"})), "invalid_field: ownr"),
        (row("delete", "a", ""), "invalid_field: operation"),
    ];
    let (mut rows, causes): (Vec<_>, Vec<_>) = refused.into_iter().unzip();
    rows.push(put("a", later("Good")));
    shop.write(&rows).await;
    shop.drained().await;

    assert_eq!(by_key(&punctual, "a").await["content"], "Good");
    let errors = shop.errors().await;
    assert_eq!(errors.len(), causes.len());
    errors.iter().zip(causes).for_each(|(error, cause)| assert!(error.starts_with(cause), "{error}"));
}

#[tokio::test]
async fn a_row_that_the_database_refuses_holds_up_no_other() {
    let (shop, stack) = (Shop::open(Database::postgres().await).await, Stack::table().await);
    let punctual = shop.relay(&stack).start().await;
    stack.database().execute("ALTER TABLE notification ADD CHECK (caller_key <> 'poison')").await;
    shop.write(&[put("before", later("Hi")), put("poison", later("Hi")), put("after", later("Hi"))]).await;
    shop.drained().await;
    for key in ["before", "after"] {
        assert_eq!(by_key(&punctual, key).await["status"], "PENDING");
    }
    assert_eq!(shop.texts("SELECT name FROM punctual_outbox").await, ["poison"]);
}

async fn times_count_from_the_insertion(shop: Shop) {
    const HOUR: i64 = 3_600_000;
    let (receiver, before) = (Receiver::start().await, Moment::system_now().0);
    let reminders = json!([{"before": "2d", "content": "Soon", "to": receiver.url("/reminder")}]);
    shop.write(&[
        put("delayed", json!({"content": "Hi", "delay": "72h"})),
        put("dated", json!({"content": "Hi", "triggerTime": before - 47 * HOUR, "to": receiver.url("/dated")})),
        row("put_event", "visit", json!({"time": before + 24 * HOUR, "reminders": reminders})),
    ])
    .await;
    shop.execute("UPDATE punctual_outbox SET create_time = create_time - INTERVAL '48' HOUR").await;
    let punctual = shop.relay(&Stack::table().await).start().await;
    shop.drained().await;

    let inserted = millis(&by_key(&punctual, "delayed").await["triggerTime"]) - 24 * HOUR;
    assert!((before - 1000..=Moment::system_now().0).contains(&inserted), "{inserted} is not near {before}");
    receiver.wait_for(2).await;
}

async fn a_body_may_name_an_owner_a_contact_and_a_template(shop: Shop) {
    let (punctual, receiver) = (shop.relay(&Stack::sqlite().await).start().await, Receiver::start().await);
    let contact = json!({"data": {"name": "Ann"}, "to": {"webhook": receiver.url("/ann")}});
    punctual.put("/api/contacts/ann?app=shop", contact).await.expect(201);
    punctual
        .put("/api/templates/thanks?app=shop", json!({"content": "Thanks, {{ contact.data.name }}"}))
        .await
        .expect(201);
    shop.write(&[
        put("thanks", json!({"contact": "ann", "channel": "webhook", "template": "thanks", "triggerTime": "now"})),
        put("cart", json!({"content": "Hi", "delay": "1h", "owner": "ann"})),
        put("cart", json!({"content": "Hi", "delay": "1h", "owner": "bob"})),
        row("cancel", "cart", json!({"owner": "ann"})),
    ])
    .await;
    shop.drained().await;

    assert_eq!(shop.errors().await, [""; 0]);
    assert!(receiver.wait_for(1).await[0].text().contains("Thanks, Ann"));
    for (owner, status) in [("ann", "CANCELLED"), ("bob", "PENDING")] {
        let cart = punctual.get("/api/notifications/by-key/cart?app=shop").query("owner", owner).await.expect(200);
        assert_eq!(cart["status"], status);
    }
}
