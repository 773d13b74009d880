//! A crowd of costly requests waits its turn, and leaves the database's connections to the rest.

use futures_util::future::join_all;
use sqlx::{Connection, PgConnection};
use testbed::{Proxy, eventually};

use super::*;

/// More than a pool has connections.
const CROWD: usize = 12;

/// `hold_up` makes the statements of `costly` call `wait()`, which returns only once the other requests are through.
async fn others_pass_a_crowd(hold_up: &str, costly: impl AsyncFn(&Api, usize)) -> Stack {
    let stack = Stack::table().await;
    let (database, punctual) = (stack.database(), launch(&stack).start().await);
    create_all(&punctual, json!({}), (0..CROWD).map(|group| json!({"group": format!("g{group}")}))).await;
    let wait = "CREATE FUNCTION wait() RETURNS boolean LANGUAGE plpgsql SET lock_timeout = 0
                    AS $$ BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN TRUE; END $$;
                CREATE FUNCTION wait_row() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM wait(); RETURN NEW; END $$";
    database.execute(&format!("{wait}; {hold_up}")).await;
    let mut held = PgConnection::connect(database.url()).await.unwrap();
    sqlx::raw_sql("SELECT pg_advisory_lock(1)").execute(&mut held).await.unwrap();

    let crowd = join_all((0..CROWD).map(|index| costly(&punctual, index)));
    let others = async {
        let waiting =
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
        eventually("the crowd waits in the database", async || database.number(waiting).await >= 4).await;
        for _ in 0..100 {
            punctual.get(&path(id(&create(&punctual, json!({})).await))).await.expect(200);
        }
        assert_eq!(database.number(waiting).await, 4);
        held.close().await.unwrap();
    };
    tokio::join!(crowd, others);
    stack
}

#[tokio::test(flavor = "multi_thread")]
async fn others_pass_a_crowd_of_batches_of_any_size() {
    let hold_up =
        "CREATE TRIGGER wait BEFORE INSERT ON delivery FOR EACH ROW WHEN (NEW.bulk) EXECUTE FUNCTION wait_row()";
    for size in [499, 2001] {
        let batch = async |api: &Api, _| drop(create_all(api, json!({}), vec![json!({}); size]).await);
        let stack = others_pass_a_crowd(hold_up, batch).await;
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
    for reply in join_all((0..100).map(|_| punctual.get(NOTIFICATIONS).into_future())).await {
        assert_eq!(reply.expect(503)["code"], "database_unavailable");
    }
}
