//! A source that is down or misconfigured is shown, and harms nothing else. Nor does a relay harm its source.

use serde_json::{Value, json};
use sqlx::{Connection, PgConnection, Row};
use testbed::{Database, PgBouncer, Port, Proxy, Punctual, Receiver, Stack, eventually};
use url::Url;

use super::{
    BINARY, by_key, later,
    shop::{Shop, put},
};

on_both_sources!(
    a_source_that_hangs_is_shown_and_is_relayed_when_it_is_back,
    doctor_names_a_missing_privilege_and_refused_rows,
);

async fn wait_for_states(punctual: &Punctual, expected: Value) {
    let states = async || {
        let status = punctual.get("/api/status").await.expect(200);
        let sources = status["sources"].as_array().unwrap().iter();
        Value::Object(sources.map(|it| (it["name"].as_str().unwrap().into(), it["state"].clone())).collect())
    };
    eventually(&format!("the sources are {expected}"), async || states().await == expected).await;
}

async fn finding(punctual: &Punctual, source: &str) -> Value {
    let report = punctual.run(&["doctor", "--json"]).await.json();
    report["checks"].as_array().unwrap().iter().find(|it| it["check"] == format!("source {source}")).unwrap().clone()
}

async fn a_source_that_hangs_is_shown_and_is_relayed_when_it_is_back(shop: Shop) {
    let (mut proxy, receiver) = (Proxy::to(shop.url()).await, Receiver::start().await);
    let mut punctual = shop.relay(&Stack::sqlite().await).env("SHOP_DATABASE_URL", proxy.url()).start().await;
    wait_for_states(&punctual, json!({"shop": "working"})).await;

    proxy.silence();
    shop.write(&[put("a", later("Hi"))]).await;
    let request = json!({"content": "Hi", "triggerTime": "now", "to": receiver.url("/hook")});
    punctual.post("/api/notifications", request).await.expect(201);
    receiver.wait_for(1).await;
    wait_for_states(&punctual, json!({"shop": "unavailable"})).await;
    assert!(punctual.stop().await.success());

    punctual.restart().await;
    proxy.restore().await;
    shop.drained().await;
    wait_for_states(&punctual, json!({"shop": "working"})).await;
    let metrics = punctual.get("/metrics").await.text;
    assert!(metrics.contains(r#"punctual_outbox_rows_total{source="shop",outcome="applied"} 1"#), "{metrics}");
}

#[tokio::test]
async fn each_broken_source_is_named_without_its_password_and_the_others_work() {
    let (shop, bare) = (Shop::open(Database::postgres().await).await, Database::postgres().await);
    let closed = Port::reserve().unwrap();
    let sources = [
        ("shop", json!(shop.url()).to_string(), "working", "has its outbox"),
        ("bare", json!(bare.url()).to_string(), "misconfigured", "punctual_outbox"),
        ("down", format!("'mysql://app:hunter2@{}/shop'", closed.address()), "unavailable", "MySQL at"),
        ("typo", "'mysql://app:hunter2@127.0.0.1:port/shop'".into(), "misconfigured", "`url` is malformed"),
        ("unset", "{ env = 'NO_SUCH_URL' }".into(), "misconfigured", "NO_SUCH_URL is not set"),
    ];
    let tables = sources.iter().map(|(name, url, ..)| format!("[sources.{name}]\nurl = {url}\napp = 'shop'\n"));
    let launch = Stack::sqlite().await.punctual(BINARY).set("log_level", "debug").config(tables.collect::<String>());
    let punctual = launch.start().await;
    shop.write(&[put("a", later("Hi"))]).await;
    shop.drained().await;
    wait_for_states(&punctual, sources.iter().map(|(name, _, state, _)| (*name, *state)).collect()).await;

    let (metrics, status) = (punctual.get("/metrics").await.text, punctual.run(&["status"]).await.expect_success());
    assert!(status.starts_with("An outbox is not relayed: the source bare is misconfigured"), "{status}");
    let mut shown = [punctual.log(), status, metrics.clone()].concat();
    for (name, _, state, detail) in sources {
        let (finding, is_away) = (finding(&punctual, name).await, state != "working");
        assert_eq!(finding["verdict"], if is_away { "problem" } else { "ok" });
        assert!(finding["detail"].as_str().unwrap().contains(detail), "{finding}");
        assert!(metrics.contains(&format!("punctual_source_away{{source=\"{name}\"}} {}", u8::from(is_away))));
        shown += &finding.to_string();
    }
    assert!(!shown.contains("hunter2"), "{shown}");
}

async fn doctor_names_a_missing_privilege_and_refused_rows(shop: Shop) {
    let mut url = Url::parse(shop.url()).unwrap();
    let user = url.path().trim_start_matches('/').to_owned();
    let password = if shop.is_mysql() { "IDENTIFIED BY" } else { "PASSWORD" };
    shop.execute(&format!("CREATE USER {user} {password} 'hunter2'")).await;
    shop.execute(&format!("GRANT SELECT, UPDATE ON punctual_outbox TO {user}")).await;
    url.set_username(&user).and(url.set_password(Some("hunter2"))).unwrap();
    shop.write(&[put("a", later("Hi")), put("b", json!({}))]).await;
    let punctual = shop.relay(&Stack::sqlite().await).env("SHOP_DATABASE_URL", url).start().await;
    wait_for_states(&punctual, json!({"shop": "misconfigured"})).await;
    assert!(finding(&punctual, "shop").await["detail"].as_str().unwrap().contains("denied"));

    shop.execute(&format!("GRANT DELETE ON punctual_outbox TO {user}")).await;
    shop.drained().await;
    assert!(finding(&punctual, "shop").await["detail"].as_str().unwrap().ends_with("has 1 refused row"));
    shop.execute(&format!("DROP TABLE punctual_outbox; DROP USER {user}")).await;
}

#[tokio::test]
async fn nothing_is_left_on_a_session_that_a_pooler_shares_with_the_application() {
    let shop = Shop::open(Database::postgres().await).await;
    let pooler = PgBouncer::start(shop.url(), "pool_mode = transaction\ndefault_pool_size = 1").await.unwrap();
    let punctual = shop.relay(&Stack::sqlite().await).env("SHOP_DATABASE_URL", pooler.url()).start().await;
    shop.write(&[put("a", later("Hi")), put("b", json!({}))]).await;
    shop.drained().await;
    assert_eq!(by_key(&punctual, "a").await["status"], "PENDING");

    let options: sqlx::postgres::PgConnectOptions = pooler.url().parse().unwrap();
    let mut application = PgConnection::connect_with(&options.extra_float_digits(None)).await.unwrap();
    // The pooler itself sets the last four for each client.
    let left = "SELECT name FROM pg_prepared_statements UNION ALL SELECT name FROM pg_settings WHERE source = 'session'
        AND name NOT IN ('application_name', 'client_encoding', 'DateStyle', 'TimeZone')";
    let left = sqlx::raw_sql(left).fetch_all(&mut application).await.unwrap();
    assert_eq!(left.iter().map(|row| row.get(0)).collect::<Vec<String>>(), [""; 0]);
}
