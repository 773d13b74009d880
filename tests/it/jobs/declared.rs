//! A deployment declares its schedules each time it starts.

use futures_util::future::join_all;
use serde_json::json;
use testbed::Stack;

use super::*;

testbed::on_both_databases!(the_same_put_changes_nothing_and_another_replaces_all_but_a_pause);

async fn the_same_put_changes_nothing_and_another_replaces_all_but_a_pause(stack: Stack) {
    let api = launch(&stack).start().await;
    let first = json!({"content": "Run", "title": "Old", "every": "1h", "startTime": "now"});
    let replies = join_all((0..8).map(async |_| api.put(JOB, first.clone()).await)).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 1);
    let made = api.get(JOB).await.expect(200);
    assert!(replies.iter().all(|reply| reply.json["id"] == made["id"]));
    eventually("it has fired", async || list(&api, "status=SENT").await.len() == 1).await;

    for _ in 0..2 {
        let changed =
            api.put(JOB, json!({"content": "Run again", "every": "1h", "startTime": "now"})).await.expect(200);
        assert_eq!((&changed["title"], &changed["nextTimes"]), (&json!(null), &made["nextTimes"]));
    }
    assert_eq!(list(&api, "").await.len(), 1);

    api.post(&format!("/api/schedules/{}/pause", text(&made["id"])), json!({})).await.expect(200);
    let cron = api.put(JOB, json!({"content": "Run", "cron": "0 9 * * *"})).await.expect(200);
    assert_eq!((&cron["status"], &cron["every"]), (&json!("PAUSED"), &json!(null)));
    assert_eq!(api.put(JOB, cron.clone()).await.expect(200), cron);
    assert_eq!(api.patch(JOB, json!({"fixedDelay": "5m"})).await.expect(200)["cron"], json!(null));
    problem(api.get(JOB).query("app", "other").await, 404, "not_found");
    api.delete(JOB).await.expect(200);
    problem(api.patch(JOB, json!({})).await, 404, "not_found");
}

#[tokio::test]
async fn fields_that_do_not_fit_together_are_refused() {
    let api = launch(&Stack::sqlite().await).start().await;
    for (mut body, field, cause) in [
        (json!({"every": "1h", "key": "other"}), "key", "path"),
        (json!({"every": "1h", "fixedDelay": "1h"}), "fixedDelay", "keep one"),
        (json!({"fixedDelay": "10ms"}), "fixedDelay", "less than a second"),
        (json!({"fixedDelay": "1h", "skipDates": ["2037-12-25"]}), "fixedDelay", "skipDates"),
        (json!({"every": "1h", "overlap": "queue"}), "overlap", "allow, skip or wait"),
        (json!({"every": "1h", "completeWithin": "1h"}), "completeWithin", "webhook"),
        (json!({"every": "1h", "completeWithin": "8d", "to": "https://example.com"}), "completeWithin", "7 days"),
    ] {
        body["content"] = json!("Run");
        refused(api.put(JOB, body).await, field, cause);
    }
}
