//! New words reach all of a group that has not been sent, and nothing else.

use testbed::Answer;

use super::*;

testbed::on_both_databases!(
    a_correction_reaches_what_is_unsent_and_history_keeps_its_words,
    later_edits_and_later_rows_keep_their_words_until_the_next_correction,
    a_template_can_replace_the_content_and_is_then_in_use,
    a_correction_that_could_not_be_sent_changes_nothing,
    a_correction_stays_within_its_app_and_owner,
);

fn words(row: &Value) -> Value {
    json!([row["title"], row["content"], row["data"]])
}

async fn a_correction_reaches_what_is_unsent_and_history_keeps_its_words(stack: Stack) {
    let receiver = Receiver::answering(|it| Answer::status(if it.index == 1 { 400 } else { 200 })).await;
    let (api, long) = (launch(&stack).start().await, "Doors open at 18:00. ".repeat(10));
    let fields = json!({"group": "news", "to": receiver.url("/"), "title": "Tonight", "content": long, "delay": "1d"});
    let ids = create_many(&api, 12, fields).await;
    let send = async |id: &str, status: &str| {
        api.patch(&path(id), json!({"triggerTime": "now"})).await.expect(200);
        api.wait_for_status(id, status).await;
    };
    send(&ids[0], "SENT").await;
    send(&ids[1], "FAILED").await;
    api.delete(&path(&ids[2])).await.expect(200);
    let_one_pass(&api).await;

    assert_eq!(api.patch(GROUP, json!({"content": "At 19:00"})).await.expect(200), json!({"affected": 10}));
    send(&ids[3], "SENT").await;
    api.patch(GROUP, json!({"title": null, "data": {"hall": 2}})).await.expect(200);
    act(&api, "retry").await;
    api.wait_for_status(&ids[1], "SENT").await;
    api.post(&format!("{GROUP}/shift"), json!({"by": "-1d"})).await.expect(200);
    until_count(&stack, "SENT", 12).await;

    let (first, second, third) =
        (json!(["Tonight", long, null]), json!(["Tonight", "At 19:00", null]), json!([null, "At 19:00", {"hall": 2}]));
    let arrived: Vec<Value> = receiver.arrivals().iter().map(|it| words(&it.json())).collect();
    assert_eq!(arrived, [vec![first.clone(), first.clone(), second.clone()], vec![third.clone(); 9]].concat());
    api.patch(GROUP, json!({"content": "Too late"})).await.expect(200);
    for (id, expected) in ids.iter().zip([&first, &third, &first, &second, &third]) {
        assert_eq!(&words(&read(&api, id).await), expected);
    }
}

async fn later_edits_and_later_rows_keep_their_words_until_the_next_correction(stack: Stack) {
    let (api, long) = (launch(&stack).start().await, "Old. ".repeat(20));
    let ids = create_many(&api, 10, json!({"group": "news", "content": long, "delay": "1d"})).await;
    let outsider = create(&api, json!({"content": "Outsider", "delay": "1d"})).await;
    api.patch(GROUP, json!({"content": "Corrected"})).await.expect(200);

    api.patch(&path(&ids[0]), json!({"content": long})).await.expect(200);
    api.patch(&path(&ids[1]), json!({"title": "Own"})).await.expect(200);
    api.patch(&path(&ids[2]), json!({"group": "other"})).await.expect(200);
    api.patch(&path(&outsider), json!({"group": "news"})).await.expect(200);
    let later = create(&api, json!({"group": "news", "content": "Later", "delay": "1d"})).await;
    let contents = async || {
        let rows = futures_util::future::join_all(
            [&ids[0], &ids[1], &ids[2], &ids[3], &outsider, &later].map(|id| read(&api, id)),
        );
        rows.await.iter().map(|row| text(&row["content"])).collect::<Vec<_>>()
    };
    assert_eq!(contents().await, [&long, "Corrected", "Corrected", "Corrected", "Outsider", "Later"]);
    api.patch(GROUP, json!({"title": "All"})).await.expect(200);
    assert_eq!(contents().await, [&long, "Corrected", "Corrected", "Corrected", "Outsider", "Later"]);
    assert_eq!(api.patch(GROUP, json!({"content": "Again"})).await.expect(200), json!({"affected": 11}));
    assert_eq!(contents().await, ["Again", "Again", "Corrected", "Again", "Again", "Again"]);
}

async fn a_template_can_replace_the_content_and_is_then_in_use(stack: Stack) {
    let (api, receiver) = (launch(&stack).start().await, Receiver::start().await);
    api.put("/api/templates/hello", json!({"content": "Hello {{ data.name }}"})).await.expect(201);
    act(&api, "pause").await;
    create(&api, json!({"group": "news", "to": receiver.url("/"), "data": {"name": "Ann"}})).await;
    api.patch(GROUP, json!({"template": "hello"})).await.expect(200);
    problem(api.delete("/api/templates/hello").await, 409, "in_use");
    act(&api, "resume").await;
    assert_eq!(receiver.wait_for(1).await[0].json()["content"], "Hello Ann");
    until_count(&stack, "SENT", 1).await;
    api.delete("/api/templates/hello").await.expect(200);
}

async fn a_correction_that_could_not_be_sent_changes_nothing(stack: Stack) {
    let api = launch(&stack).start().await;
    api.put("/api/templates/hello", json!({"content": "Hello {{ data.name }}"})).await.expect(201);
    let id = create(&api, json!({"group": "news", "delay": "1d"})).await;
    for (patch, field, cause) in [
        (json!({"template": "helo", "rate": "1/s"}), "template", "helo"),
        (json!({"template": "hello"}), "template", "name"),
        (json!({"template": "hello", "content": "Hi"}), "template", "keep one"),
        (json!({"content": null}), "content", "cannot be cleared"),
        (json!({"to": "https://example.com"}), "to", "not a"),
        (json!({}), "body", "changes nothing"),
    ] {
        refused(api.patch(GROUP, patch).await, field, cause);
    }
    assert_eq!((&read(&api, &id).await["content"], &group(&api).await["rate"]), (&json!("Stand up"), &Value::Null));
}

async fn a_correction_stays_within_its_app_and_owner(stack: Stack) {
    let api = launch(&stack).start().await;
    let mut ids = Vec::new();
    for scope in ["", "?owner=ann", "?owner=bob", "?app=shop"] {
        let request = json!({"content": "Old", "delay": "1d", "group": "news"});
        ids.push(text(&api.post(&format!("/api/notifications{scope}"), request).await.expect(201)["id"]));
    }
    problem(api.patch(GROUP, json!({"content": "New"})).await, 409, "owner_required");
    for (scope, expected) in [("ann", ["Old", "ann", "Old", "Old"]), ("*", ["*", "*", "*", "Old"])] {
        api.patch(&format!("{GROUP}?owner={scope}"), json!({"content": scope})).await.expect(200);
        for (id, expected) in ids.iter().zip(expected) {
            assert_eq!(read(&api, id).await["content"], expected);
        }
    }
}
