//! A dry run says what an import or a shift would do.

use super::*;

testbed::on_both_databases!(
    a_dry_run_of_a_shift_moves_nothing_and_uses_no_key,
    a_dry_run_of_an_import_counts_past_times_and_keys
);

async fn a_dry_run_of_a_shift_moves_nothing_and_uses_no_key(stack: Stack) {
    let api = launch(&stack).start().await;
    create_all(&api, json!({"group": "news"}), ["1h", "3h", "5h"].map(|delay| json!({"delay": delay}))).await;
    let before = list(&api, "").await;
    let shift =
        |query: &str| api.post(&format!("{GROUP}/shift{query}"), json!({"by": "-2h"})).header("idempotency-key", "k");
    let forecast = shift("?dryRun=true").await.expect(200);
    assert_eq!((&forecast["affected"], &forecast["past"]), (&json!(3), &json!(1)));
    assert_eq!(list(&api, "").await, before);

    assert_eq!(shift("").await.expect(200), json!({"affected": 3}));
    let moved = group(&api).await;
    for field in ["firstTriggerTime", "lastTriggerTime"] {
        assert_eq!(millis(&forecast[field]), millis(&moved[field]));
    }
    assert_eq!(moved["expectedFinishTime"], moved["lastTriggerTime"]);
}

async fn a_dry_run_of_an_import_counts_past_times_and_keys(stack: Stack) {
    let (api, past) = (launch(&stack).start().await, format!("{}Z", &crate::api::hours_ago(1)[..19]));
    api.put("/api/contacts/ann", json!({"timeZone": "Asia/Tokyo"})).await.expect(201);
    create(&api, json!({"key": "taken", "delay": "1d"})).await;
    let file = format!(
        "key,content,triggerTime,contact,channel\ntaken,A,2039-01-01T00:00Z,,log\n,B,{past},,log\n,C,now,,log\n,D,2037-01-01 09:00,ann,log\n"
    );
    let request = api.request("POST", "/api/notifications/import?dryRun=true&onConflict=skip");
    let forecast = request.header("content-type", "text/csv").body(file).await.expect(200);
    let counts = ["created", "skipped", "keysInUse", "past"].map(|name| forecast[name].as_u64().unwrap());
    assert_eq!((counts, millis(&forecast["firstTriggerTime"])), ([3, 1, 1, 1], millis(&json!(past))));
    assert_eq!(forecast["lastTriggerTime"], "2037-01-01T00:00:00.000Z");
    assert_eq!(list(&api, "").await.len(), 1);
}
