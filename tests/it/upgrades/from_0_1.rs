//! What the migrations make of the databases of 0.1.0, and of what it left in the broker.

use sqlx::{Connection, PgConnection};
use testbed::eventually;

use super::*;
use crate::api;

testbed::on_both_databases!(
    owners_and_calendars_of_the_first_release_are_migrated,
    a_migration_that_is_killed_halfway_changes_nothing_and_can_be_run_again,
    stored_rows_get_the_lanes_and_searched_recipients_that_new_ones_would,
);
testbed::on_broker_timers!(what_the_first_release_left_in_the_broker_still_works);

async fn owners_and_calendars_of_the_first_release_are_migrated(stack: Stack) {
    load_recording(&stack, "m001_schema.calendars").await;
    let punctual = launch(&stack).set("retention", "36500d").set("time_zone", "Europe/Berlin").start().await;

    let token = punctual.post("/api/tokens", json!({"owner": "ann"})).await.expect(201);
    let ann = punctual.with_key(&text(&token["token"]));
    let reachable = api::list(&ann, "").await;
    assert!(reachable.iter().map(|row| &row["content"]).eq(["Visit", "Mine"]));
    ann.patch(&path("by-key/of-ann"), json!({"content": "Still mine"})).await.expect(200);

    let event = json!({"time": "2099-01-01T09:00", "version": 1, "reminders": [{"before": "1d", "content": "Visit"}]});
    punctual.put("/api/events/visit?owner=ann", event.clone()).await.expect(200);
    let mut reworded = event;
    (reworded["version"], reworded["reminders"][0]["content"]) = (json!(2), json!("Your visit"));
    let booked = punctual.put("/api/events/visit?owner=ann", reworded).await.expect(200);
    assert_eq!(booked["notifications"][0]["id"], reachable[0]["id"]);

    // The odd days of January 2099, and Monday the 12th.
    let digest = punctual.get("/api/schedules?key=digest").await.expect(200)["items"][0].take();
    let preview = json!({"cron": digest["cron"], "after": "2099-01-08T00:00", "count": 4});
    let times = ["09", "11", "12", "13"].map(|day| format!("2099-01-{day}T08:00:00.000Z"));
    assert_eq!(punctual.post("/api/schedules/preview", preview).await.expect(200)["times"], json!(times));
    assert_eq!(punctual.post("/api/groups/digests/cancel", json!({})).await.expect(200)["schedules"][0], digest["id"]);

    let addressed = json!({"to": "https://example.com/"});
    for place in [path("by-key/unaddressed"), format!("/api/schedules/{}", text(&digest["id"]))] {
        assert_eq!(punctual.patch(&place, addressed.clone()).await.expect(200)["channel"], "webhook");
    }
    api::problem(punctual.delete(&path("by-key/answered-500")).await, 409, "may_have_been_sent");
    let replayable = api::list(&punctual, "channel=retired&status=FAILED").await;
    assert!(replayable.iter().map(|row| &row["key"]).eq(["failed"]), "{replayable:?}");
    assert_eq!(api::list(&punctual, "channel=retired&status=CANCELLED").await.len(), 3);
}

async fn a_migration_that_is_killed_halfway_changes_nothing_and_can_be_run_again(stack: Stack) {
    let database = stack.database();
    load_recording(&stack, "m001_schema").await;
    // The migration updates `mark` after it has changed other tables, and is held up there.
    let (hold_up, let_go) = match database.is_sqlite() {
        true => (
            "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
             CREATE TRIGGER wait BEFORE UPDATE ON mark BEGIN SELECT count(*) FROM endless; END",
            "DROP TRIGGER wait",
        ),
        false => (
            "CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END $$;
             CREATE TRIGGER wait BEFORE UPDATE ON mark FOR EACH ROW EXECUTE FUNCTION wait()",
            "DROP TRIGGER wait ON mark",
        ),
    };
    database.execute(hold_up).await;
    let mut holder = None;
    if !database.is_sqlite() {
        let connection = holder.insert(PgConnection::connect(database.url()).await.unwrap());
        sqlx::raw_sql("SELECT pg_advisory_lock(1)").execute(connection).await.unwrap();
    }
    let mut punctual = launch(&stack).spawn();
    punctual.wait_for_log("applying m002_safe_defaults").await;
    punctual.kill();
    drop(holder);

    database.execute(let_go).await;
    assert_eq!(database.texts("SELECT version FROM seaql_migrations").await, ["m001_schema"]);
    assert_eq!(database.number("SELECT count(*) FROM app WHERE previous_until IS NULL").await, 1);
    carry_on(&stack).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_that_the_first_release_left_half_committed_is_cleared_away() {
    let stack = Stack::table().await;
    load_recording(&stack, "m001_schema").await;
    let leave_half = "
        INSERT INTO unfinished_batch (id, create_time, ids)
            SELECT id, 0, json_build_array(id)::text FROM notification WHERE caller_key = 'pending';
        DELETE FROM delivery WHERE id IN (SELECT id FROM unfinished_batch)";
    stack.database().execute(leave_half).await;
    launch(&stack).run(&["migrate"]).await.expect_success();
    let kept = stack.database().texts("SELECT caller_key FROM notification ORDER BY 1").await;
    assert_eq!(kept, ["cancelled", "expired", "failed", "overdue", "sending", "sent"]);
}

async fn what_the_first_release_left_in_the_broker_still_works(stack: Stack) {
    load_recording(&stack, "m001_schema").await;
    let (database, receiver) = (stack.database(), Receiver::start().await);
    let channel = |name| format!("[channels.{name}]\nkind = 'webhook'\nurl = '{}'\n", receiver.url("/"));
    let punctual =
        launch(&stack).config(channel("shop") + &channel("retired")).set("retention", "36500d").start().await;
    until_consuming(&punctual).await;
    let ids = database.texts("SELECT id::text FROM notification ORDER BY caller_key").await;
    let [cancelled, expired, failed, _, pending, _, sent] = &ids[..] else { panic!("{ids:?}") };

    let destination = database.number("SELECT min(destination) FROM delivery").await;
    let rows = [cancelled, expired, pending, sent].map(|id| json!({"id": id, "due": 1, "destination": destination}));
    stack.broker().publish(DUE, json!({"bulk": false, "rows": rows}).to_string()).await;
    let letter = json!({
        "id": failed, "app": "default", "channel": "retired", "to": null, "content": "Grüße, 你好", "attempts": 1,
        "lastError": {"code": "channel_not_configured", "message": "there is no such channel", "outcome": "refused"},
        "createTime": "2026-12-25T22:14:44.621Z", "triggerTime": "2099-01-01T08:00:00.000Z", "failTime": "2026-12-25T22:14:47.196Z",
    });
    stack.broker().publish(DUE, serde_json::to_vec_pretty(&letter).unwrap()).await;

    punctual.wait_for_status(failed, "SENT").await;
    eventually("every message is taken", async || stack.broker().depth(DUE).await == 0).await;
    assert!(receiver.arrivals().iter().all(|arrival| ![cancelled, expired, pending, sent].contains(&&id_of(arrival))));
    assert_eq!(
        (read(&punctual, pending).await["status"].as_str(), stack.broker().depth(DEAD).await),
        (Some("PENDING"), 0)
    );
}

async fn stored_rows_get_the_lanes_and_searched_recipients_that_new_ones_would(stack: Stack) {
    let database = stack.database();
    load_recording(&stack, "m001_schema").await;
    let recipients =
        [("pending", "Ann <Ann@Example.com>"), ("sent", "ANN@example.com"), ("failed", "http://Ann@Example.com/")];
    for (key, to) in recipients {
        database.execute(&format!("UPDATE notification SET recipient = '{to}' WHERE caller_key = '{key}'")).await;
    }
    database.execute("UPDATE delivery SET bulk = TRUE").await;
    let punctual = launch(&stack).set("retention", "36500d").start().await;

    assert_eq!(api::list(&punctual, "to=ann@example.com").await.len(), 2);
    assert_eq!(api::list(&punctual, "to=http://Ann@Example.com/").await.len(), 1);
    let [app, group] = ["default", "visits"].map(|name| punctual_shared::domain::NameHash::of(name).0);
    let in_lane = format!("lane_target = destination AND lane_app = {app} AND lane_group = {group}");
    let pending = "SELECT count(*) FROM delivery WHERE id = (SELECT id FROM notification WHERE caller_key = 'pending')";
    assert_eq!(database.number(&format!("{pending} AND {in_lane}")).await, 1);
}
