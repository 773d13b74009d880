//! Counting, moving, cancelling and retrying many at once.

use serde_json::{Value, json};
use testbed::{Answer, Api, Receiver, Stack, eventually_some};

use super::*;

testbed::on_both_databases!(
    a_large_group_is_moved_and_cancelled_in_one_call_each,
    a_shift_keeps_each_local_time_and_moves_all_or_none,
    a_group_is_counted_retried_and_cancelled_by_what_became_of_each,
);

async fn act(api: &Api, action: &str) -> Value {
    api.request("POST", &format!("/api/groups/g/{action}")).await.expect(200)
}

async fn wait_for_counts(api: &Api, counts: &[(&str, u64)]) -> Value {
    eventually_some(&format!("the group has {counts:?}"), async || {
        let group = api.get("/api/groups/g").await.expect(200);
        counts.iter().all(|(status, count)| group["counts"][status] == *count).then_some(group)
    })
    .await
}

async fn a_large_group_is_moved_and_cancelled_in_one_call_each(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let fields = json!({"group": "g", "triggerTime": "2037-01-01T12:00"});
    create_all(&punctual, fields.clone(), vec![json!({}); 10_000]).await;
    create(&punctual, fields.clone()).await;
    let bystander = punctual.post("/api/notifications?owner=ann", request(fields)).await.expect(201);

    let shifted = punctual.post("/api/groups/g/shift?owner=", json!({"by": "-2h"})).await.expect(200);
    assert_eq!(shifted, json!({"affected": 10_001}));
    for filter in ["status=PENDING", "channel=log"] {
        assert_eq!(list_ids(&punctual, &format!("{filter}&after=2037-01-01T10:01")).await, [id(&bystander)]);
    }
    assert_eq!(act(&punctual, "cancel?owner=").await, json!({"affected": 10_001}));
    assert_eq!(act(&punctual, "cancel?owner=").await, json!({"affected": 0}));
    assert_eq!(wait_for_counts(&punctual, &[("CANCELLED", 10_001)]).await["total"], 10_001);
    assert_eq!(list(&punctual, "status=PENDING").await, [bystander]);
}

async fn a_shift_keeps_each_local_time_and_moves_all_or_none(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let shift = |by| punctual.post("/api/groups/g/shift", json!({"by": by}));
    let times = async || list(&punctual, "group=g").await.into_iter().map(|row| row["nextAttemptTime"].clone());
    // New York's clocks go forward that night, and London's do not.
    let zones = ["Europe/London", "America/New_York"].map(|zone| json!({"timeZone": zone}));
    create_all(&punctual, json!({"group": "g", "triggerTime": "2037-03-07T09:00"}), zones).await;
    shift("1d").await.expect(200);
    assert_eq!(times().await.collect::<Vec<_>>(), ["2037-03-08T09:00:00.000Z", "2037-03-08T13:00:00.000Z"]);

    let soon = create(&punctual, json!({"group": "g", "delay": "1h", "expiresAfter": "1h"})).await;
    let before = list(&punctual, "group=g").await;
    refused(shift("99 years").await, "by", "nothing was moved");
    assert_eq!(list(&punctual, "group=g").await, before);
    shift("-1h").await.expect(200);
    punctual.wait_for_status(id(&soon), "SENT").await;
    assert_eq!(shift("1h").await.expect(200), json!({"affected": 2}));
}

async fn a_group_is_counted_retried_and_cancelled_by_what_became_of_each(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(400)).await;
    let punctual = launch(&stack).start().await;
    let empty = punctual.get("/api/groups/g").await.expect(200);
    assert_eq!((&empty["total"], &empty["lateness"]), (&json!(0), &Value::Null));
    let items = ["/mended", "/mended", "/broken", "/silent"].map(|path| json!({"to": receiver.url(path)}));
    create_all(&punctual, json!({"group": "g", "delay": "0s", "maxAttempts": 1}), items).await;
    create(&punctual, json!({"group": "g"})).await;
    wait_for_counts(&punctual, &[("FAILED", 4), ("PENDING", 1)]).await;

    receiver.answer_with(|arrival| match arrival.path.as_str() {
        "/mended" => Answer::ok(),
        "/broken" => Answer::status(400),
        _ => Answer::reset(),
    });
    assert_eq!(act(&punctual, "retry").await, json!({"affected": 4}));
    let group = wait_for_counts(&punctual, &[("SENT", 2), ("FAILED", 2), ("PENDING", 1)]).await;
    let lateness = ["p50Ms", "p99Ms", "maxMs"].map(|figure| group["lateness"][figure].as_u64().unwrap());
    assert!(lateness.is_sorted(), "{group}");

    assert_eq!(act(&punctual, "cancel").await, json!({"affected": 2, "uncertain": 1}));
    assert_eq!(act(&punctual, "retry").await, json!({"affected": 0}));
    assert_eq!(wait_for_counts(&punctual, &[("SENT", 2), ("CANCELLED", 3)]).await["total"], 5);
}

#[tokio::test]
async fn each_change_of_a_group_leaves_a_line_in_the_log() {
    let receiver = Receiver::answering(|_| Answer::status(410)).await;
    let punctual = launch(&Stack::sqlite().await).set("log_format", "json").start().await;
    let logged = async |message: &str, affected: u64| {
        let line = eventually_some(&format!("{message}: {affected}"), async || {
            let log = punctual.log();
            let mut lines = log.lines().filter_map(|line| line.parse::<Value>().ok());
            lines.find(|line| line["message"] == message && line["affected"] == affected)
        })
        .await;
        assert_eq!([&line["app"], &line["group"]], ["default", "g"]);
        line
    };
    // The second shift is large enough to go through the journal.
    for (more, total) in [(3, 3), (500, 503)] {
        create_all(&punctual, json!({"group": "g"}), vec![json!({}); more]).await;
        punctual.post("/api/groups/g/shift", json!({"by": "2h"})).await.expect(200);
        assert_eq!(logged("shifted a group", total).await["by"], "2h");
    }
    act(&punctual, "cancel").await;
    logged("cancelled a group", 503).await;

    create(&punctual, json!({"group": "g", "delay": "0s", "to": receiver.url("/gone")})).await;
    wait_for_counts(&punctual, &[("FAILED", 1)]).await;
    act(&punctual, "retry").await;
    logged("retried a group", 1).await;
}
