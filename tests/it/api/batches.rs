//! Many notifications in one request.

use futures_util::future::join_all;
use serde_json::json;
use testbed::Stack;

use super::*;

testbed::on_both_databases!(a_batch_is_saved_whole_and_once_or_not_at_all);
async fn a_batch_is_saved_whole_and_once_or_not_at_all(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let items = json!([{}, {"delay": "soon"}, {}, {"titel": "x"}, 7]);
    let reply = punctual.post(BATCH, json!({"defaults": request(json!({})), "notifications": items})).await;
    let errors = reply.json["errors"].as_array().unwrap().iter();
    let blamed: Vec<_> = errors.map(|error| json!([error["index"], error["field"]])).collect();
    assert_eq!(json!(blamed), json!([[1, "delay"], [3, "titel"], [4, "item"]]));
    assert!(problem(reply, 400, "invalid_items").contains("3 of 5"));
    assert!(list(&punctual, "").await.is_empty());

    let keyed = |keys: Vec<i32>| create_all(&punctual, json!({}), keys.into_iter().map(|key| json!({"key": key})));
    let (forward, mut backward) = tokio::join!(keyed((0..200).collect()), keyed((0..200).rev().collect()));
    backward.reverse();
    assert_eq!(forward, backward);
    let overlapping = keyed(vec![7, 200, 200]).await;
    assert_eq!((&overlapping[0], &overlapping[1]), (&forward[7], &overlapping[2]));
    assert_eq!(punctual.get(&path(&forward[7])).await.expect(200)["key"], "7");

    let batch = json!({"defaults": request(json!({})), "notifications": [{}, {}]});
    let repeat = async |_| punctual.post(BATCH, batch.clone()).header("idempotency-key", "run").await.expect(201);
    let answers = join_all((0..5).map(repeat)).await;
    assert!(answers.iter().all(|answer| answer["ids"] == answers[0]["ids"]), "{answers:?}");
    assert_eq!(answers.iter().map(|answer| answer["created"].as_u64().unwrap()).sum::<u64>(), 2);
    assert_eq!(list(&punctual, "").await.len(), 203);
}

#[tokio::test]
async fn a_campaign_reaches_everyone_at_their_own_eight_o_clock() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let expected = [
        ("Pacific/Auckland", "2037-01-03T19:00:00.000Z"),
        ("Asia/Kathmandu", "2037-01-04T02:15:00.000Z"),
        ("Europe/Berlin", "2037-01-04T07:00:00.000Z"),
        ("America/Los_Angeles", "2037-01-04T16:00:00.000Z"),
    ];
    let defaults = json!({"triggerTime": "2037-01-04T08:00", "group": "briefing"});
    let ids = create_all(&punctual, defaults.clone(), expected.map(|(zone, _)| json!({"timeZone": zone}))).await;
    for (id, (zone, time)) in ids.iter().zip(expected) {
        let row = punctual.get(&path(id)).await.expect(200);
        assert_eq!([&row["timeZone"], &row["triggerTime"], &row["group"]], [zone, time, "briefing"]);
    }

    let own = create_all(&punctual, defaults, [json!({"delay": "1h", "content": "Own words"})]).await;
    let row = punctual.get(&path(&own[0])).await.expect(200);
    assert_eq!(millis(&row["triggerTime"]) - millis(&row["createTime"]), 3_600_000);
    assert_eq!(row["content"], "Own words");
}

#[tokio::test]
async fn a_large_batch_keeps_its_order_in_its_ids_and_its_errors() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let item = |index: usize| json!({"content": index.to_string()});
    let ids = create_all(&punctual, json!({}), (0..1001).map(item)).await;
    assert!(ids.is_sorted());
    for index in [0, 500, 501, 1000] {
        assert_eq!(punctual.get(&path(&ids[index])).await.expect(200)["content"], index.to_string());
    }

    let items: Vec<_> = (0..1001).map(|index| if index % 500 == 0 { json!(7) } else { item(index) }).collect();
    let problem = punctual.post(BATCH, json!({"defaults": request(json!({})), "notifications": items})).await;
    let blamed: Vec<_> =
        problem.expect(400)["errors"].as_array().unwrap().iter().map(|it| it["index"].clone()).collect();
    assert_eq!(blamed, [0, 500, 1000]);
}

#[tokio::test]
async fn a_batch_past_a_limit_is_refused() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let post = |defaults, count| {
        punctual.post(BATCH, json!({"defaults": request(defaults), "notifications": vec![json!({}); count]}))
    };
    refused(post(json!({}), 10_001).await, "notifications", "limit of 10000");
    refused(post(json!({"key": "k"}), 2).await, "defaults.key", "on an item");
    let swollen = post(json!({"content": "x".repeat(65_536)}), 513).await;
    assert!(problem(swollen, 413, "too_large").contains("32 MiB"));
    let all_wrong = post(json!({"channel": "nowhere"}), 150).await;
    assert_eq!(all_wrong.expect(400)["errors"].as_array().unwrap().len(), 100);
    assert!(list(&punctual, "").await.is_empty());
}
