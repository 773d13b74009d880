//! A crowd of costly requests waits its turn, and leaves the database's connections to the rest.

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};
use testbed::{Proxy, Request, eventually};

use super::*;

/// More than a pool has connections.
const CROWD: usize = 12;

const WAITING: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
const HOLD_UP_BULK_ROWS: &str =
    "CREATE TRIGGER wait BEFORE INSERT ON delivery FOR EACH ROW WHEN (NEW.bulk) EXECUTE FUNCTION wait_row()";

/// `hold_up` makes some statements call `wait()`, which returns only once the connection that this gives is closed.
async fn hold_up_statements(stack: &Stack, hold_up: &str) -> PgConnection {
    let database = stack.database();
    let wait = "CREATE FUNCTION wait() RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 0
                    AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN TRUE; END $$;
                CREATE FUNCTION wait_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM wait(); RETURN NEW; END $$";
    database.execute(&format!("{wait}; {hold_up}")).await;
    let mut held = PgConnection::connect(database.url()).await.unwrap();
    sqlx::raw_sql("SELECT pg_advisory_lock(1)").execute(&mut held).await.unwrap();
    held
}

async fn others_pass_a_crowd(hold_up: &str, costly: impl AsyncFn(&Api, usize)) -> Stack {
    let stack = Stack::table().await;
    let (database, punctual) = (stack.database(), launch(&stack).start().await);
    create_all(&punctual, json!({}), (0..CROWD).map(|group| json!({"group": format!("g{group}")}))).await;
    let held = hold_up_statements(&stack, hold_up).await;

    let crowd = join_all((0..CROWD).map(|index| costly(&punctual, index)));
    let others = async {
        eventually("the crowd waits in the database", async || database.number(WAITING).await >= 4).await;
        for _ in 0..100 {
            let created = create_at_first_try(&punctual).await;
            punctual.get(&path(id(&created))).try_send().await.unwrap().expect(200);
        }
        assert_eq!(database.number(WAITING).await, 4);
        held.close().await.unwrap();
    };
    tokio::join!(crowd, others);
    stack
}

#[tokio::test(flavor = "multi_thread")]
async fn others_pass_a_crowd_of_batches_of_any_size() {
    for size in [499, 2001] {
        let batch = async |api: &Api, _| drop(create_all(api, json!({}), vec![json!({}); size]).await);
        let stack = others_pass_a_crowd(HOLD_UP_BULK_ROWS, batch).await;
        assert_eq!(stack.database().number("SELECT count(*) FROM delivery").await, (CROWD * (size + 1) + 100) as i64);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn others_pass_a_crowd_of_changes_of_groups() {
    let hold_up = "CREATE TRIGGER wait BEFORE UPDATE ON delivery FOR EACH ROW EXECUTE FUNCTION wait_row()";
    others_pass_a_crowd(hold_up, async |api, group| {
        let (change, body) = [("cancel", json!({})), ("shift", json!({"by": "1h"}))][group % 2].clone();
        assert_eq!(api.post(&format!("/api/groups/g{group}/{change}"), body).await.expect(200)["affected"], 1);
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn others_pass_a_crowd_of_lists() {
    // Only lists read in a snapshot.
    let hold_up = "ALTER TABLE notification RENAME TO hidden;
                   CREATE VIEW notification AS SELECT * FROM hidden
                       WHERE (SELECT current_setting('transaction_isolation') <> 'repeatable read' OR wait())";
    others_pass_a_crowd(hold_up, async |api, group| {
        let route = ["", "/export"][group % 2];
        assert_eq!(api.get(&format!("{NOTIFICATIONS}{route}?group=g{group}")).await.status, 200);
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_crowd_that_waits_through_an_outage_is_told_of_the_outage() {
    let stack = Stack::table().await;
    let mut proxy = Proxy::to(stack.database().url()).await;
    let punctual = launch(&stack).set("database_url", proxy.url()).start().await;
    proxy.refuse().await;
    for reply in join_all((0..100).map(|_| punctual.get(NOTIFICATIONS).try_send())).await {
        assert_eq!(reply.unwrap().expect(503)["code"], "database_unavailable");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn singles_pass_a_mixed_crowd_and_nothing_is_armed_again() {
    let stack = Stack::ttl().await;
    let (database, punctual) = (stack.database(), launch(&stack).set("reconcile_every", "30m").start().await);
    create_all(&punctual, json!({}), (0..4).map(|group| json!({"group": format!("g{group}")}))).await;
    let hold_up_shifts = "CREATE TRIGGER wait_too BEFORE UPDATE ON delivery FOR EACH ROW EXECUTE FUNCTION wait_row()";
    let held = hold_up_statements(&stack, &format!("{HOLD_UP_BULK_ROWS}; {hold_up_shifts}")).await;
    let rewinds = "CREATE TABLE rewind (n integer);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO rewind VALUES (1); RETURN NEW; END $$;
        CREATE TRIGGER note BEFORE UPDATE ON mark FOR EACH ROW WHEN (NEW.name = 'armed' AND NEW.value = 0) EXECUTE FUNCTION note()";
    punctual.wait_for_log("consuming from RabbitMQ").await;
    eventually("the start has armed", async || {
        database.number("SELECT value FROM mark WHERE name = 'armed'").await > 0
    })
    .await;
    database.execute(rewinds).await;

    let crowd = (0..4).flat_map(|group| {
        [
            punctual.request("POST", "/api/notifications/import").body("content,delay\nStand up,1d\n"),
            punctual.post(BATCH, json!({"notifications": [request(json!({}))]})),
            punctual.post(&format!("/api/groups/g{group}/shift"), json!({"by": "1h"})),
            punctual.get(&format!("/api/groups/g{group}")),
        ]
    });
    let singles = async {
        eventually("the crowd waits in the database", async || database.number(WAITING).await >= 4).await;
        join_all((0..40).map(|_| create_at_first_try(&punctual))).await;
        held.close().await.unwrap();
    };
    for reply in tokio::join!(join_all(crowd.map(Request::try_send)), singles).0 {
        let reply = reply.unwrap();
        assert!(reply.status < 300 || reply.json["code"] == "overloaded", "{}", reply.text);
    }
    assert_eq!(database.number("SELECT count(*) FROM rewind").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_app_that_waits_for_its_own_import_holds_up_no_other_app() {
    let stack = Stack::table().await;
    let (database, punctual) = (stack.database(), launch(&stack).start().await);
    let held = hold_up_statements(&stack, HOLD_UP_BULK_ROWS).await;
    let import =
        punctual.request("POST", "/api/notifications/import?app=a").body("content,delay,key\nStand up,1d,held\n");
    let post = |app: &str, key: &str| punctual.post(NOTIFICATIONS, request(json!({"key": key}))).query("app", app);

    let meanwhile = async {
        eventually("the import holds its key", async || database.number(WAITING).await == 1).await;
        let others = async {
            let on_key = WAITING.replace("advisory", "transactionid");
            eventually("requests wait for the key", async || database.number(&on_key).await > 0).await;
            for number in 0..50 {
                post("b", &number.to_string()).try_send().await.unwrap().expect(201);
            }
            held.close().await.unwrap();
        };
        tokio::join!(join_all((0..CROWD).map(|_| post("a", "held").into_future())), others).0
    };
    let (imported, repeats) = tokio::join!(import.into_future(), meanwhile);
    imported.expect(201);
    assert!(repeats.iter().any(|reply| reply.status == 200));
    assert_eq!(list(&punctual, "app=a").await.len(), 1);
}
