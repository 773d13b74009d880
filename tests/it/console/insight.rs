//! Status, activity, failures, groups and channels.

use serde_json::{Value, json};
use testbed::{Answer, Api, Receiver, Stack, Timer, eventually, eventually_some};

use super::{launch, schedule};

async fn wait_for(api: &Api, path: &str, what: &str, check: impl Fn(&Value) -> bool) -> Value {
    eventually_some(what, async || Some(api.get(path).await.expect(200)).filter(&check)).await
}

fn column(list: &Value, name: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

testbed::on_every_timer!(status_tells_of_each_part_and_of_lateness);
async fn status_tells_of_each_part_and_of_lateness(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(410)).await;
    let punctual = launch(&stack).start().await;
    let idle = punctual.get("/api/status").await.expect(200);
    assert_eq!(idle["lateness"], json!({"p50Ms": null, "p99Ms": null, "maxMs": null, "sample": 0}));
    assert_eq!(idle["overdue"], json!({"count": 0, "capped": false, "oldestMs": 0, "backlogs": [], "moreBacklogs": 0}));

    schedule(&punctual, "", 3, json!({"content": "a", "triggerTime": "now"})).await;
    schedule(&punctual, "", 2, json!({"content": "b", "triggerTime": "now", "to": receiver.url("/gone")})).await;
    let broker = match stack.has_broker() {
        true if stack.timer() == Timer::RocketMq => json!({"state": "connected", "deadLetters": null}),
        true => json!({"state": "connected", "deadLetters": 2}),
        false => json!({"state": "none", "deadLetters": null}),
    };
    let status = wait_for(&punctual, "/api/status", "the sends and the letters show", |status| {
        status["lateness"]["sample"] == 3 && status["consumers"][0]["sent"] == 3 && status["broker"] == broker
    })
    .await;
    let kind = if stack.database().is_sqlite() { "sqlite" } else { "postgres" };
    assert_eq!(status["database"], json!({"kind": kind, "ok": true}));
    assert_eq!(status["timer"], stack.timer().name());
    assert_eq!(status["lateness"]["maxMs"], stack.database().number("SELECT max(lateness) FROM delivery").await);
    assert_eq!(column(&status["consumers"], "alive"), json!([true]));
    assert!(punctual.get("/api/status?deadLetters=false").await.expect(200)["broker"]["deadLetters"].is_null());
}

#[tokio::test]
async fn a_backlog_is_counted_up_to_a_cap_and_a_killed_consumer_is_not_alive() {
    let stack = Stack::table().await;
    let (producer, mut consumer) =
        (launch(&stack).role("producer").start().await, launch(&stack).role("consumer").start().await);
    wait_for(&producer, "/api/status", "the consumer reports", |status| status["consumers"][0]["alive"] == true).await;
    consumer.kill();
    let backlog = async |count| {
        schedule(&producer, "", count, json!({"content": "a", "delay": "1h"})).await;
        stack.database().execute("UPDATE delivery SET due = trigger_time - 3660000").await;
        stack.database().execute("UPDATE consumer SET seen_time = seen_time - 60000").await;
        producer.get("/api/status").await.expect(200)
    };

    let status = backlog(10_000).await;
    assert_eq!((&status["overdue"]["count"], &status["overdue"]["capped"]), (&json!(10_000), &json!(false)));
    assert!(status["overdue"]["oldestMs"].as_i64().unwrap() >= 60_000, "{status}");
    assert_eq!(column(&status["consumers"], "alive"), json!([false]));
    let status = backlog(1).await;
    assert_eq!((&status["overdue"]["count"], &status["overdue"]["capped"]), (&json!(10_000), &json!(true)));
}

testbed::on_both_databases!(activity_counts_each_row_in_the_bucket_of_its_time);
async fn activity_counts_each_row_in_the_bucket_of_its_time(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(410)).await;
    let punctual = launch(&stack).start().await;
    schedule(&punctual, "", 3, json!({"content": "a", "triggerTime": "now"})).await;
    schedule(&punctual, "", 2, json!({"content": "b", "triggerTime": "now", "to": receiver.url("/gone")})).await;
    let later = schedule(&punctual, "", 5, json!({"content": "c", "delay": "5h"})).await;
    schedule(&punctual, "", 7, json!({"content": "beyond the chart", "delay": "30h"})).await;
    let cancelled = punctual.delete(&format!("/api/notifications/{}", later[0])).await.expect(200);

    let sum = |activity: &Value, name: &str| -> i64 {
        activity["buckets"].as_array().unwrap().iter().map(|bucket| bucket[name].as_i64().unwrap()).sum()
    };
    let activity = wait_for(&punctual, "/api/activity?stepSeconds=3600", "all are counted", |activity| {
        ["sent", "failed", "coming"].map(|name| sum(activity, name)) == [3, 2, 4]
    })
    .await;
    let hour = |time: &Value| time.as_str().unwrap()[..13].to_owned();
    let buckets = activity["buckets"].as_array().unwrap();
    let coming = buckets.iter().find(|bucket| bucket["coming"] == 4).unwrap();
    assert_eq!(hour(&coming["startTime"]), hour(&cancelled["triggerTime"]));
    assert_eq!((buckets.len(), hour(&buckets[40]["startTime"])), (60, hour(&activity["time"])));
    assert!(buckets.iter().all(|bucket| bucket["capped"] == false));
    assert_eq!(punctual.get("/api/activity?stepSeconds=0").await.expect(400)["field"], "stepSeconds");
}

testbed::on_both_databases!(activity_marks_the_buckets_that_it_did_not_finish_counting);
async fn activity_marks_the_buckets_that_it_did_not_finish_counting(stack: Stack) {
    let punctual = launch(&stack).start().await;
    schedule(&punctual, "", 1, json!({"content": "a", "delay": "5h"})).await;
    let id = if stack.database().is_sqlite() { "randomblob(16)" } else { "lpad(to_hex(n), 32, '0')::uuid" };
    let copies = format!(
        "WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 200000)
         INSERT INTO delivery (id, destination, trigger_time, due, bulk, app, channel, lane_target, lane_app)
         SELECT {id}, destination, trigger_time, due, bulk, app, channel, lane_target, lane_app FROM delivery, copies"
    );
    stack.database().execute(&copies).await;

    let activity = punctual.get("/api/activity?stepSeconds=3600").await.expect(200);
    let buckets = activity["buckets"].as_array().unwrap();
    let full = buckets.iter().position(|bucket| bucket["coming"] == 200_000).unwrap();
    assert_eq!(column(&activity["buckets"], "capped"), (0..60).map(|index| index >= full).collect::<Value>());
}

testbed::on_both_databases!(failures_are_grouped_and_one_group_is_retried_alone);
async fn failures_are_grouped_and_one_group_is_retried_alone(stack: Stack) {
    let receiver = Receiver::answering(|_| Answer::status(410)).await;
    let other = Receiver::answering(|arrival| Answer::status(if arrival.index < 3 { 403 } else { 200 })).await;
    let punctual = launch(&stack).start().await;
    let to = |url: String| json!({"content": "a", "triggerTime": "now", "to": url});
    schedule(&punctual, "", 1100, to(receiver.url("/orders"))).await;
    schedule(&punctual, "", 2, to(receiver.url("/hook/Ab12Cd34Ef56?token=s3cret"))).await;
    let shops = schedule(&punctual, "?app=shop", 3, to(other.url("/orders"))).await;

    let failures = wait_for(&punctual, "/api/failures", "all have failed", |found| found["total"] == 1105).await;
    let items = &failures["items"];
    assert_eq!(column(items, "count"), json!([1100, 3, 2]));
    assert_eq!(column(items, "code"), json!(["http_410", "http_403", "http_410"]));
    assert_eq!(column(items, "to"), json!([receiver.url("/orders"), other.url("/orders"), receiver.url("/hook/…")]));
    assert_eq!(failures["capped"], false);
    assert_eq!(column(&punctual.get("/api/failures?app=shop").await.expect(200)["items"], "count"), json!([3]));
    assert_eq!(punctual.get("/api/failures?owner=nobody").await.expect(200)["total"], 0);

    let retry = async |query: &str, filter: Value| {
        punctual.post(&format!("/api/failures/retry{query}"), filter).await.expect(200)["affected"].clone()
    };
    assert_eq!(retry("?app=shop", json!({"code": "http_410"})).await, 0);
    assert_eq!(retry("?owner=nobody", json!({})).await, 0);
    assert_eq!(retry("", json!({"code": "http_403", "destination": items[1]["destination"]})).await, 3);
    for id in shops {
        punctual.wait_for_status(&id, "SENT").await;
    }
    assert_eq!(retry("", json!({"channel": "webhook", "destination": items[0]["destination"]})).await, 1100);
    let twice = "SELECT count(*) FROM delivery WHERE status = 'FAILED' AND attempts = 2";
    eventually("they have failed once more", async || stack.database().number(twice).await == 1100).await;
    assert_eq!(retry("", json!({})).await, 1102);

    for (filter, field) in [(json!({"cause": "x"}), "cause"), (json!({"destination": "nowhere"}), "destination")] {
        assert_eq!(punctual.post("/api/failures/retry", filter).await.expect(400)["field"], field);
    }
}

testbed::on_both_databases!(failures_are_counted_up_to_a_bound_and_a_flood_hides_no_other_channel);
async fn failures_are_counted_up_to_a_bound_and_a_flood_hides_no_other_channel(stack: Stack) {
    let receiver = Receiver::start().await;
    let punctual = launch(&stack).start().await;
    schedule(&punctual, "", 3, json!({"content": "a", "delay": "1h", "to": receiver.url("/hook")})).await;
    for (counts, capped) in [([7000, 3], false), ([14_000, 3], false), ([19_997, 3], true)] {
        schedule(&punctual, "", 7000, json!({"content": "a", "delay": "2h"})).await;
        let fail = "UPDATE delivery SET status = 'FAILED', stage = 'FAILED', due = NULL, finish_time = trigger_time
                    WHERE status = 'PENDING'";
        stack.database().execute(fail).await;
        let failures = punctual.get("/api/failures").await.expect(200);
        assert_eq!((column(&failures["items"], "count"), &failures["capped"]), (json!(counts), &json!(capped)));
    }
}

testbed::on_both_databases!(groups_are_listed_nearest_first_and_a_new_one_is_found_among_many);
async fn groups_are_listed_nearest_first_and_a_new_one_is_found_among_many(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let grouped = |group: &str, delay: &str| json!({"content": "a", "group": group, "delay": delay});
    schedule(&punctual, "", 2, grouped("advent", "9h")).await;
    schedule(&punctual, "?app=shop", 2, grouped("sale", "3h")).await;
    schedule(&punctual, "", 2, grouped("sale", "1h")).await;
    schedule(&punctual, "", 1200, grouped("sale", "20h")).await;

    let found = punctual.get("/api/groups").await.expect(200);
    assert_eq!(column(&found["items"], "group"), json!(["sale", "sale", "advent"]));
    assert_eq!(column(&found["items"], "app"), json!(["default", "shop", "default"]));
    assert!(found["items"][0]["lastTriggerTime"].as_str() > found["items"][2]["lastTriggerTime"].as_str());
    assert_eq!(found["capped"], false);
    assert_eq!(column(&punctual.get("/api/groups?app=shop").await.expect(200)["items"], "app"), json!(["shop"]));

    let many: Vec<Value> = (0..1100).map(|number| grouped(&format!("user-{number}"), "40h")).collect();
    punctual.post("/api/notifications/batch", json!({"notifications": many})).await.expect(201);
    schedule(&punctual, "", 1, grouped("zebra", "30m")).await;
    let found = punctual.get("/api/groups?limit=2").await.expect(200);
    assert_eq!((column(&found["items"], "group"), &found["capped"]), (json!(["zebra", "sale"]), &json!(true)));
}

#[tokio::test]
async fn channels_are_listed_with_their_limits_and_without_their_secrets() {
    let stack = Stack::sqlite().await;
    let receiver = Receiver::start().await;
    let config = format!("[channels.team]\nkind = 'slack'\nurl = '{}'\nrate = '20/m'", receiver.url("/s3cret"));
    let punctual = launch(&stack).config(config).start().await;
    let reply = punctual.get("/api/channels").await;
    assert_eq!(column(&reply.json["items"], "name"), json!(["log", "team", "webhook"]));
    assert_eq!(column(&reply.json["items"], "kind"), json!(["log", "slack", "webhook"]));
    assert_eq!(reply.json["items"][1]["limits"]["rate"], "20/m");
    assert!(!reply.text.contains("s3cret"));
}
