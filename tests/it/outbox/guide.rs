//! Follows `docs/guides/order-timeouts.md`, with the settings and the SQL that the page shows.

use testbed::{Receiver, Stack};

use super::{by_key, shop::Shop};

const PAGE: &str = include_str!("../../../docs/guides/order-timeouts.md");

fn blocks(language: &str) -> Vec<&'static str> {
    PAGE.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)).collect()
}

on_both_sources!(the_order_timeouts_guide_works);
async fn the_order_timeouts_guide_works(shop: Shop) {
    let [table, place, pay, expire] = blocks("sql\n")[..] else { panic!("the page has other blocks of SQL") };
    let receiver = Receiver::start().await;
    let for_order = |sql: &str, id: &str| sql.replace("42", id).replace("https://shop.example.com", &receiver.url(""));
    shop.execute(table).await;
    for id in ["1", "2"] {
        shop.execute(&for_order(place, id)).await;
    }
    shop.execute(&for_order(&place.replace("COMMIT", "ROLLBACK"), "3")).await;
    shop.execute(&for_order(pay, "1")).await;
    shop.execute("UPDATE punctual_outbox SET create_time = create_time - INTERVAL '30' MINUTE").await;
    let punctual = shop.relay(&Stack::sqlite().await).config(blocks("toml\n")[0]).start().await;

    let webhook = receiver.wait_for(1).await[0].json();
    let shown: serde_json::Value = for_order(blocks("json\n")[0], "2").parse().unwrap();
    shown.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&webhook[name], value));
    assert_eq!(shop.execute(&for_order(expire, "1")).await, 0);
    assert_eq!(shop.execute(&for_order(expire, "2")).await, 1);
    assert_eq!(shop.texts("SELECT status FROM orders ORDER BY id").await, ["paid", "expired"]);
    assert_eq!(by_key(&punctual, "order-1").await["status"], "CANCELLED");
    punctual.get("/api/notifications/by-key/order-3?app=shop").await.expect(404);
}
