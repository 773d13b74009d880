//! A batch item whose key is in use is a repeat, or is refused, or is treated as `onConflict` says.

use super::*;

testbed::on_both_databases!(
    a_correction_is_refused_by_index_and_nothing_is_saved,
    on_conflict_skips_or_replaces,
    a_replacing_batch_neither_revives_nor_resends_nor_overwrites_itself,
    a_recipient_that_is_added_to_a_copy_is_not_left_to_the_log,
    a_batch_that_has_changed_is_no_repeat_of_its_idempotency_key,
);

fn batch(items: Value) -> Value {
    json!({"defaults": {"triggerTime": "2037-03-01T09:00"}, "notifications": items})
}

async fn contents(api: &Api) -> Vec<Value> {
    list(api, "status=PENDING").await.into_iter().map(|mut row| row["content"].take()).collect()
}

async fn a_correction_is_refused_by_index_and_nothing_is_saved(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let first = punctual.post(BATCH, batch(json!([{"key": "a", "content": "Ann"}, {"key": "b", "content": "Bob"}])));
    let first = first.await.expect(201);
    assert_eq!((&first["created"], &first["existing"]), (&json!(2), &json!([])));

    let items = json!([
        {"key": "c", "content": "Cy"}, {"key": "a", "content": "Ann"}, {"key": "b", "content": "Robert"},
        {"key": "c", "content": "Cyril"},
    ]);
    assert_eq!(bad_items(punctual.post(BATCH, batch(items)).await, 409, "key_in_use"), json!([[2, "key"], [3, "key"]]));
    assert_eq!(contents(&punctual).await, ["Ann", "Bob"]);

    let items = json!([{"key": "c", "content": "Cy"}, {"key": "a", "content": "Ann"}]);
    let second = punctual.post(BATCH, batch(items)).await.expect(201);
    assert_eq!(
        (&second["created"], &second["existing"], &second["ids"][1]),
        (&json!(1), &json!([1]), &first["ids"][0])
    );

    // These two numbers are one and the same as 64-bit floats.
    for (number, status) in [("12345678901234567890123", 201), ("12345678901234567890124", 409)] {
        let body = format!(r#"{{"key": "n", "content": "Pay", "delay": "1d", "data": {{"account": {number}}}}}"#);
        punctual.request("POST", NOTIFICATIONS).body(body).await.expect(status);
    }
}

async fn on_conflict_skips_or_replaces(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let waiting = create(&punctual, json!({"key": "a", "content": "Ann", "triggerTime": "2037-03-01T08:00"})).await;
    let sent = create(&punctual, json!({"key": "b", "delay": "0s"})).await;
    punctual.wait_for_status(id(&sent), "SENT").await;
    let items = batch(json!([{"key": "a", "content": "Anna"}, {"key": "b", "content": "Bob"}]));

    let skipped = punctual.post(BATCH, items.clone()).query("onConflict", "skip").await.expect(201);
    assert_eq!(skipped, json!({"ids": [waiting["id"], sent["id"]], "created": 0, "existing": [], "skipped": [0, 1]}));
    assert_eq!(contents(&punctual).await, ["Ann"]);

    let replaced = punctual.post(BATCH, items.clone()).query("onConflict", "replace").await.expect(201);
    assert_eq!((&replaced["created"], &replaced["replaced"]), (&json!(1), &json!([0])));
    assert_eq!(replaced["ids"][0], waiting["id"]);
    assert_eq!(punctual.get(&path("by-key/b")).await.json["id"], replaced["ids"][1]);
    assert_eq!(contents(&punctual).await, ["Anna", "Bob"]);
    assert_eq!(punctual.post(BATCH, items.clone()).await.expect(201)["existing"], json!([0, 1]));

    let now = json!({"onConflict": "replace", "notifications": [{"key": "a", "content": "Now", "delay": "0s"}]});
    punctual.post(BATCH, now).await.expect(201);
    assert_eq!(punctual.wait_for_status(id(&waiting), "SENT").await["content"], "Now");
    refused(punctual.post(BATCH, items).query("onConflict", "merge").await, "onConflict", "fail, skip or replace");
}

async fn a_batch_that_has_changed_is_no_repeat_of_its_idempotency_key(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let post = |names: &[&str]| {
        let items = names.iter().map(|name| json!({"content": name})).collect();
        punctual.post(BATCH, batch(items)).header("idempotency-key", "run")
    };
    let first = post(&["Ann", "Bob"]).await.expect(201);
    assert_eq!(bad_items(post(&["Cy", "Ann", "Bob"]).await, 409, "key_in_use"), json!([[0, "key"], [1, "key"]]));
    refused(post(&["Cy", "Ann", "Bob"]).query("onConflict", "skip").await, "onConflict", "Idempotency-Key");
    assert_eq!(post(&["Ann", "Bob"]).await.expect(201)["ids"], first["ids"]);
    assert_eq!(contents(&punctual).await, ["Ann", "Bob"]);
}

async fn a_replacing_batch_neither_revives_nor_resends_nor_overwrites_itself(stack: Stack) {
    let (punctual, past) = (launch(&stack).start().await, hours_ago(1));
    let post = |items: Value| punctual.post(BATCH, batch(items)).query("onConflict", "replace");
    let sale = |text| json!([{"key": "ann", "content": text, "triggerTime": past}, {"key": "bob", "content": text}]);
    let first = post(sale("Sael")).await.expect(201);
    punctual.wait_for_status(first["ids"][0].as_str().unwrap(), "SENT").await;
    punctual.delete(&path("by-key/bob")).await.expect(200);
    let corrected = post(sale("Sale")).await.expect(201);
    assert_eq!(corrected, json!({"ids": first["ids"], "created": 0, "existing": [], "skipped": [0, 1]}));

    let twins = json!([{"key": "d", "content": "Ann"}, {"key": "d", "content": "Bob"}]);
    assert_eq!(bad_items(post(twins).await, 400, "invalid_items"), json!([[1, "key"]]));
    assert!(contents(&punctual).await.is_empty());
}

async fn a_recipient_that_is_added_to_a_copy_is_not_left_to_the_log(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let mut copy = create(&punctual, json!({"key": "k"})).await;
    copy["to"] = json!("https://example.com/");
    refused(punctual.put(&path("by-key/k"), copy).await, "channel", "leave it out");
}
