use serde_json::Value;
use testbed::{Launch, Port, Stack, Timer, eventually};

use super::{BINARY, assert_has};

fn finding<'a>(report: &'a Value, check: &str) -> &'a Value {
    let found = report["checks"].as_array().unwrap().iter().find(|finding| finding["check"] == check);
    found.unwrap_or_else(|| panic!("no {check} in {report:#}"))
}

testbed::on_every_timer!(a_healthy_installation_has_nothing_to_fix);
async fn a_healthy_installation_has_nothing_to_fix(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    let examine = async || punctual.run(&["doctor", "--json"]).await.json();
    eventually("a consumer has reported", async || finding(&examine().await, "service")["verdict"] == "ok").await;
    eventually("it has reached any broker", async || {
        punctual.get("/api/status").await.expect(200)["broker"]["state"] != "away"
    })
    .await;
    let report = examine().await;
    assert!(report["checks"].as_array().unwrap().iter().all(|finding| finding["verdict"] == "ok"), "{report:#}");
    if stack.timer() == Timer::Plugin {
        assert_eq!(finding(&report, "plugin")["detail"], "the delayed-message plugin is enabled");
    }
}

#[tokio::test]
async fn each_fault_is_named_with_its_fix_and_without_its_password() {
    let closed = Port::reserve().unwrap();
    let at = closed.address();
    let launch = Launch::new(BINARY)
        .set("database_url", format!("postgres://app:hunter2@{at}/punctual"))
        .set("amqp_url", format!("amqp://app:hunter2@{at}"))
        .set("alert_channel", "pager")
        .config(format!("[channels.mail]\nkind = \"email\"\nurl = \"smtp://{at}\"\nfrom = \"a@example.com\""));
    let finished = launch.run(&["doctor", "--json"]).await;
    for check in ["database", "broker", "channel mail", "alerts"] {
        let found = finding(&finished.json(), check).clone();
        assert!(found["verdict"] == "problem" && found["fix"].is_string(), "{found}");
    }
    assert!(!finished.stdout.contains("hunter2"), "{}", finished.stdout);
    assert_has(&finished.expect_failure(), &["found 4 problems"]);

    let finished = Launch::new(BINARY).set("lease", "soon").run(&["doctor"]).await;
    assert_has(&finished.stdout, &["PROBLEM", "PUNCTUAL_LEASE", "fix:"]);
}

#[tokio::test]
async fn an_open_address_without_a_key_is_a_problem_as_it_stops_a_start() {
    let closed = Port::reserve().unwrap();
    let launch = Stack::sqlite().await.punctual(BINARY).set("url", format!("http://{}", closed.address()));
    let finished = launch.run(&["doctor", "--json", "--listen", "0.0.0.0:8080"]).await;
    assert_eq!(finding(&finished.json(), "settings")["verdict"], "problem");
    assert_has(&finished.expect_failure(), &["found 1 problem"]);
}

#[tokio::test]
async fn before_a_first_start_it_changes_nothing() {
    let stack = Stack::sqlite().await;
    assert_has(&stack.punctual(BINARY).run(&["doctor"]).await.expect_success(), &["will be made"]);
    assert!(!stack.database().file().unwrap().exists());

    let stack = Stack::table().await;
    assert_has(&stack.punctual(BINARY).run(&["doctor"]).await.expect_success(), &["punctual migrate"]);
    assert_eq!(stack.database().number("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").await, 0);
}

#[tokio::test]
async fn a_producer_that_no_consumer_hears_is_a_problem() {
    let launch = Stack::ttl().await.punctual(BINARY);
    let producer = launch.clone().role("producer").start().await;
    let examine = async || producer.run(&["doctor"]).await.stdout;
    assert_has(&examine().await, &["PROBLEM", "no consumer is alive"]);

    let _consumer = launch.role("consumer").unset("amqp_url").set("timer", "table").start().await;
    eventually("its missing broker is noticed", async || examine().await.contains("no consumer listens")).await;
}
