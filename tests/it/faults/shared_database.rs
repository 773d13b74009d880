//! A PostgreSQL that other programs use too, or that is set up more strictly than by default.

use futures_util::future::join_all;
use serde_json::json;
use sqlx::{Connection, Executor, PgConnection, Row};
use testbed::{Database, PgBouncer, Postgres, Receiver, Stack, Timer};

use super::{launch, schedule, sends_go_on};

const CONNECTIONS: &str =
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'punctual'";

#[tokio::test(flavor = "multi_thread")]
async fn a_table_of_the_same_name_is_left_alone_and_a_schema_of_its_own_mends_the_start() {
    let (stack, receiver) = (Stack::table().await, Receiver::start().await);
    stack.database().execute("CREATE TABLE notification (theirs text)").await;
    let refusal = launch(&stack).run(&["serve"]).await.expect_failure();
    assert!(refusal.contains("notification") && refusal.contains("database_schema"), "{refusal}");
    let in_url = launch(&stack).set("database_url", format!("{}?schema=ours", stack.database().url()));
    assert!(in_url.run(&["serve"]).await.expect_failure().contains("database_schema"));

    sends_go_on(&launch(&stack).set("database_schema", "ours").start().await, &receiver).await;
    let tables = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'";
    assert_eq!(stack.database().texts(tables).await, ["notification"]);
    assert_eq!(stack.database().number("SELECT count(*) FROM ours.notification").await, receiver.count() as i64);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_migrations_of_another_seaorm_program_are_left_as_they_are() {
    let theirs = "INSERT INTO seaql_migrations VALUES ('m20240101_000001_users', 1)";
    let new = "CREATE TABLE seaql_migrations (version varchar PRIMARY KEY, applied_at bigint NOT NULL)";
    for before in [new, include_str!("../../fixtures/m001_schema.postgres.sql")] {
        let stack = Stack::table().await;
        stack.database().execute(before).await;
        stack.database().execute(theirs).await;
        for _ in 0..2 {
            launch(&stack).run(&["migrate"]).await.expect_success();
        }
        assert_eq!(
            stack.database().texts("SELECT version::text FROM seaql_migrations").await,
            ["m20240101_000001_users"]
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_role_that_may_create_nothing_runs_on_a_migrated_database_and_latin1_is_refused() {
    let (postgres, receiver) = (Postgres::start().await.unwrap(), Receiver::start().await);
    let stack = Stack::new(postgres.database(), None, Timer::Table);
    launch(&stack).run(&["migrate"]).await.expect_success();
    let rights = "REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE plain LOGIN PASSWORD 'plain';
                  GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO plain";
    stack.database().execute(rights).await;
    let mut url = url::Url::parse(&postgres.url()).unwrap();
    let mut latin1 = url.clone();
    url.set_username("plain").and(url.set_password(Some("plain"))).unwrap();
    sends_go_on(&launch(&stack).set("database_url", url).start().await, &receiver).await;

    stack.database().execute("CREATE DATABASE latin1 ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0").await;
    latin1.set_path("latin1");
    let launch = launch(&stack).set("database_url", latin1);
    assert!(launch.run(&["serve"]).await.expect_failure().contains("LATIN1"));
    let doctor = launch.run(&["doctor", "--json"]).await.json();
    assert!(doctor["ok"] == false && doctor.to_string().contains("LATIN1"), "{doctor}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_process_keeps_to_its_number_of_connections() {
    let (stack, receiver) = (Stack::table().await, Receiver::start().await);
    let punctual = launch(&stack).set("database_connections", 7).start().await;
    let batch = json!({"defaults": {"content": "Stand up", "delay": "1h"}, "notifications": vec![json!({}); 200]});
    let busy = async |_| {
        punctual.post("/api/notifications/batch", batch.clone()).await.expect(201);
        punctual.get("/api/notifications").await.expect(200);
        schedule(&punctual, &receiver.url("/hook"), 1, "0s").await;
    };
    join_all((0..20).map(busy)).await;
    receiver.wait_for(20).await;
    assert!((3..=7).contains(&stack.database().number(CONNECTIONS).await));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stock_pgbouncer_works_and_no_setting_is_left_on_its_connections() {
    let (database, receiver) = (Database::postgres().await, Receiver::start().await);
    // Without its reset, session mode passes a connection on just as transaction mode does.
    let pgbouncer = PgBouncer::start(database.url(), "server_reset_query =").await.unwrap();
    let stack = Stack::new(database, None, Timer::Table);
    let launch = launch(&stack).set("database_url", pgbouncer.url()).set("database_schema", "ours");
    let mut punctual = launch.set("database_connections", 19).start().await;
    sends_go_on(&punctual, &receiver).await;
    assert!(punctual.stop().await.success());

    let options: sqlx::postgres::PgConnectOptions = pgbouncer.url().parse().unwrap();
    let mut theirs = PgConnection::connect_with(&options.extra_float_digits(None)).await.unwrap();
    // PgBouncer itself sets the two that are left out, for each client anew.
    let state = "SELECT (SELECT count(*) FROM pg_prepared_statements), (SELECT string_agg(name, ' ') FROM pg_settings
                 WHERE source = 'session' AND setting <> reset_val AND name NOT IN ('application_name', 'TimeZone'))";
    let row = theirs.fetch_one(state).await.unwrap();
    assert!(row.get::<i64, _>(0) > 0, "this connection was punctual's");
    assert_eq!(row.get::<Option<String>, _>(1), None);
}
