//! A sandbox relays an outbox only when it is told to, and then before its clock moves.

use serde_json::json;
use testbed::Stack;

use super::{
    later,
    shop::{Shop, cancel, put},
};

on_both_sources!(a_sandbox_takes_rows_only_with_its_flag_and_before_time_passes);

async fn a_sandbox_takes_rows_only_with_its_flag_and_before_time_passes(shop: Shop) {
    let launch = shop.relay(&Stack::sqlite().await).flag("--sandbox");
    shop.write(&[put("unpaid", later("Unpaid")), put("paid", later("Paid"))]).await;
    let unasked = launch.start().await;
    unasked.post("/api/sandbox/advance", json!({"by": "2h"})).await.expect(200);
    assert_eq!(shop.number("SELECT count(*) FROM punctual_outbox").await, 2);
    assert!(unasked.log().contains("--relay-outbox"));

    let sandbox = launch.flag("--relay-outbox").start().await;
    sandbox.post("/api/sandbox/advance", json!({"by": "59m"})).await.expect(200);
    shop.write(&[cancel("paid")]).await;
    sandbox.post("/api/sandbox/advance", json!({"by": "1m"})).await.expect(200);
    let sent = sandbox.get("/api/sandbox/sent?app=shop").await.expect(200)["items"].take();
    assert_eq!(sent.as_array().unwrap().iter().map(|it| &it["content"]).collect::<Vec<_>>(), ["Unpaid"]);
}
