//! A repeat of a request does nothing more, and a request that is meant again is carried out again.

use futures_util::future::join_all;

use super::*;

testbed::on_both_databases!(
    a_shift_that_is_repeated_moves_once,
    every_other_post_gives_its_first_answer_again,
    the_same_put_of_a_delay_makes_a_new_one_unless_it_is_a_retry,
    a_put_undoes_an_edit_unless_it_is_a_retry,
);

const HEADER: &str = "idempotency-key";

async fn a_shift_that_is_repeated_moves_once(stack: Stack) {
    let mut punctual = launch(&stack).start().await;
    let row = create(&punctual, json!({"group": "sale", "triggerTime": "2037-03-01T09:00"})).await;
    let api = punctual.api();
    let shift = |by: &str, key: &str| api.post("/api/groups/sale/shift", json!({"by": by})).header(HEADER, key);
    for reply in join_all((0..4).map(|_| shift("1h", "first").into_future())).await {
        assert_eq!(reply.expect(200), json!({"affected": 1}));
    }
    punctual.restart().await;
    let api = Api::new(punctual.url(""));
    let shift = |by: &str, key: &str| api.post("/api/groups/sale/shift", json!({"by": by})).header(HEADER, key);
    assert_eq!(shift("1h", "first").await.expect(200), json!({"affected": 1}));
    problem(shift("2h", "first").await, 409, "key_in_use");
    assert_eq!(api.get(&path(id(&row))).await.json["triggerTime"], "2037-03-01T10:00:00.000Z");

    // A refusal is not kept, so the corrected request can have the same key.
    refused(shift("soon", "second").await, "by", "not a duration");
    shift("1h", "second").await.expect(200);
    assert_eq!(api.get(&path(id(&row))).await.json["triggerTime"], "2037-03-01T11:00:00.000Z");
}

async fn every_other_post_gives_its_first_answer_again(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let schedule = punctual.post("/api/schedules", json!({"content": "Digest", "every": "1d"})).await.expect(201);
    create(&punctual, json!({"group": "sale"})).await;
    let mut answers = Vec::new();
    for (route, body) in [
        ("/api/app/rotate-secret".to_owned(), json!({})),
        ("/api/keys".into(), json!({"app": "shop"})),
        ("/api/tokens".into(), json!({"owner": "ann"})),
        ("/api/groups/sale/cancel".into(), json!({})),
        (format!("/api/schedules/{}/run", id(&schedule)), json!({})),
    ] {
        let first = punctual.post(&route, body.clone()).header(HEADER, "once").await;
        create(&punctual, json!({"group": "sale"})).await;
        let repeat = punctual.post(&route, body).header(HEADER, "once").await;
        assert!(first.status < 300, "{route}: {}", first.text);
        assert_eq!((repeat.status, &repeat.text), (first.status, &first.text), "{route}");
        assert_eq!(repeat.header("location"), first.header("location"));
        answers.push(first.json);
    }
    assert_eq!(punctual.get("/api/app").await.json["webhookSecret"], answers[0]["webhookSecret"]);
    assert_eq!(punctual.get("/api/keys").await.json["items"].as_array().unwrap().len(), 1);
    assert_eq!(list(&punctual, "group=sale&status=PENDING").await.len(), 2);
    assert_eq!(list(&punctual, &format!("scheduleId={}", id(&schedule))).await.len(), 1);

    let shop = punctual.with_key(answers[1]["secret"].as_str().unwrap());
    let own = shop.post("/api/app/rotate-secret", json!({})).header(HEADER, "once").await.expect(200);
    assert_eq!(own["name"], "shop");
    let as_text = if stack.database().is_sqlite() { "hex(answer)" } else { "upper(encode(answer, 'hex'))" };
    let saved = stack.database().texts(&format!("SELECT {as_text} FROM saved_answer")).await.concat();
    let secret: String = answers[1]["secret"].as_str().unwrap().bytes().map(|byte| format!("{byte:02X}")).collect();
    assert!(!saved.is_empty() && !saved.contains(&secret));
}

async fn the_same_put_of_a_delay_makes_a_new_one_unless_it_is_a_retry(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let snooze = || punctual.put(&path("by-key/alarm"), request(json!({"delay": "0s"})));
    let a_minute_passes =
        "UPDATE notification SET create_time = create_time - 60000, replace_time = replace_time - 60000";

    let first = snooze().header(HEADER, "press-1").await.expect(201);
    punctual.wait_for_status(id(&first), "SENT").await;
    assert_eq!(snooze().await.expect(200)["id"], first["id"]);
    stack.database().execute(a_minute_passes).await;
    assert_eq!(snooze().header(HEADER, "press-1").await.expect(200)["id"], first["id"]);

    let second = snooze().await.expect(201);
    punctual.wait_for_status(id(&second), "SENT").await;
    let third = snooze().header(HEADER, "press-3").await.expect(201);
    punctual.wait_for_status(id(&third), "SENT").await;

    // An instant has no other time to ask for.
    let fields = request(json!({"triggerTime": hours_ago(1)}));
    let fixed = punctual.put(&path("by-key/fixed"), fields.clone()).await.expect(201);
    punctual.wait_for_status(id(&fixed), "SENT").await;
    stack.database().execute(a_minute_passes).await;
    assert_eq!(punctual.put(&path("by-key/fixed"), fields).await.expect(200)["id"], fixed["id"]);
}

testbed::on_both_databases!(a_late_retry_of_a_put_undoes_neither_a_later_put_nor_a_cancel);
async fn a_late_retry_of_a_put_undoes_neither_a_later_put_nor_a_cancel(stack: Stack) {
    let (punctual, url) = (launch(&stack).start().await, path("by-key/order"));
    let put = |content, key| punctual.put(&url, request(json!({"content": content}))).header(HEADER, key);
    put("A", "1").await.expect(201);
    put("B", "2").await.expect(200);
    put("B", "3").await.expect(200);
    assert_eq!(put("A", "1").await.expect(200)["content"], "B");
    punctual.delete(&url).await.expect(200);
    for (content, key) in [("A", "1"), ("B", "3")] {
        assert_eq!(put(content, key).await.expect(200)["status"], "CANCELLED");
    }
    problem(put("C", "1").await, 409, "key_in_use");
}

async fn a_put_undoes_an_edit_unless_it_is_a_retry(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let fields = json!({"content": "A", "triggerTime": "2037-03-01T09:00", "group": "sale"});
    let put = || punctual.put(&path("by-key/order"), fields.clone());
    let mut first = put().header(HEADER, "first").await.expect(201);
    punctual.patch(&path(id(&first)), json!({"content": "B"})).await.expect(200);
    first["changedBy"] = "admin".into();
    assert_eq!(put().header(HEADER, "first").await.expect(200)["content"], "B");
    assert_eq!(put().await.expect(200), first);
    punctual.post("/api/groups/sale/shift", json!({"by": "1h"})).await.expect(200);
    assert_eq!(put().await.expect(200), first);
}

testbed::on_both_databases!(repeats_that_overlap_all_get_the_first_answer);
async fn repeats_that_overlap_all_get_the_first_answer(stack: Stack) {
    let first = launch(&stack).start().await;
    let second = if stack.database().is_sqlite() { None } else { Some(launch(&stack).role("producer").start().await) };
    let producers = [&first, second.as_ref().unwrap_or(&first)];
    create_all(&first, json!({"group": "g"}), vec![json!({}); 3]).await;
    for (route, body) in [("/api/groups/g/cancel", json!({})), ("/api/tokens", json!({"owner": "ann"}))] {
        let post =
            |turn: usize| producers[turn % 2].post(route, body.clone()).header("idempotency-key", "once").into_future();
        let replies = futures_util::future::join_all((0..6).map(post)).await;
        assert!(replies.iter().all(|reply| reply.status < 300 && reply.text == replies[0].text), "{route}");
        assert!(replies[0].json["affected"] == 3 || replies[0].json["token"].is_string(), "{}", replies[0].text);
    }
    let retry =
        |body: &'static str| first.request("POST", "/api/failures/retry").header("idempotency-key", "once").body(body);
    retry("{}").await.expect(200);
    problem(retry("{broken").await, 409, "key_in_use");
}
