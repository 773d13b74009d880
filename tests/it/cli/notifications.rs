use serde_json::json;
use testbed::{Answer, Launch, Receiver, Stack};

use super::{ADMIN_KEY, BINARY, assert_has, json_of, say};

#[tokio::test]
async fn a_notification_is_scheduled_listed_shown_and_cancelled() {
    let launch = Stack::sqlite().await.punctual(BINARY).set("admin_key", ADMIN_KEY).set("time_zone", "Europe/Berlin");
    let punctual = launch.start().await;
    let (data, key) = (r#"{"n":12345678901234567890123}"#, "visit/42 ?#%");
    let send =
        ["send", "Stand up", "--at", "2037-03-01 09:00", "--time-zone", "Asia/Shanghai", "--key", key, "--data", data];
    let made = json_of(&punctual, &send).await;
    let id = made["id"].as_str().unwrap();
    assert_eq!(made["triggerTime"], "2037-03-01T01:00:00.000Z");

    assert_has(&say(&punctual, &["list"]).await, &["STATUS", id, "PENDING", "2037-03-01 02:00:00+01:00", "Stand up"]);
    assert_has(&say(&punctual, &["show", id]).await, &["Stand up", key]);
    assert_has(&say(&punctual, &["show", "--key", key, "--json"]).await, &[data]);
    assert_eq!(say(&punctual, &["cancel", "--key", key]).await, format!("Cancelled {id}.\n"));
    assert_eq!(json_of(&punctual, &["list", "--status", "pending"]).await["items"], json!([]));
    assert_has(&punctual.run(&["retry", id]).await.expect_failure(), &["it is CANCELLED"]);
    assert_has(&punctual.run(&["send", "a", "--in", "5"]).await.expect_failure(), &["delay", "has no unit"]);
}

#[tokio::test]
async fn a_failure_is_explained_and_retried() {
    let receiver = Receiver::answering(|arrival| Answer::status(if arrival.index == 0 { 403 } else { 200 })).await;
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    let made = json_of(&punctual, &["send", "Now", "--to", &receiver.url("/hook?token=S3CRET"), "--key", "k"]).await;
    let id = made["id"].as_str().unwrap();
    punctual.wait_for_status(id, "FAILED").await;

    assert_has(&say(&punctual, &["show", id]).await, &["FAILED", "ATTEMPT", "http_403", "refused"]);
    let listed = say(&punctual, &["list"]).await;
    assert_has(&listed, &["CAUSE", "http_403", &receiver.url("/hook")]);
    assert!(!listed.contains("S3CRET"), "{listed}");
    say(&punctual, &["retry", "--key", "k"]).await;
    punctual.wait_for_status(id, "SENT").await;
}

#[tokio::test]
async fn a_file_is_checked_imported_paged_exported_and_cancelled() {
    let file = "Content;Trigger Time;Notes\r\nFirst;03.04.2037 09:00;x\r\nSecond;04.04.2037 09:00;y\r\n";
    let launch = Stack::sqlite().await.punctual(BINARY).set("time_zone", "UTC");
    let punctual = launch.file("march.csv", file).start().await;
    let error = punctual.run(&["import", "march.csv"]).await.expect_failure();
    assert_has(&error, &["line 3", "--date-order dmy", "2 rows are wrong"]);
    assert_eq!(error.matches("line 2").count(), 1, "{error}");
    assert_has(&punctual.run(&["import", "april.csv"]).await.expect_failure(), &["cannot read april.csv"]);

    let import = ["import", "march.csv", "--date-order", "dmy", "--group", "march"];
    let checked = say(&punctual, &[&import[..], &["--dry-run"]].concat()).await;
    assert_has(&checked, &["2037-04-03 09:00:00+00:00", "Checked 2 rows", "not read: Notes"]);
    assert_has(&say(&punctual, &import).await, &["Scheduled 2 notifications."]);

    let first = json_of(&punctual, &["list", "--limit", "1"]).await;
    let rest = json_of(&punctual, &["list", "--cursor", first["next"].as_str().unwrap()]).await;
    assert_eq!(json!([rest["items"][0]["content"], rest["items"][1]]), json!(["Second", null]));
    assert_eq!(say(&punctual, &["export", "--group", "march"]).await.lines().count(), 3);
    assert_eq!(say(&punctual, &["cancel", "--group", "march"]).await, "Cancelled 2 notifications.\n");
    assert_has(
        &say(&punctual, &["cancel", "--group", "marhc"]).await,
        &["Cancelled 0", "`punctual list` with the same --group"],
    );
}

#[tokio::test]
async fn one_that_is_overdue_says_so_and_why() {
    let stack = Stack::table().await;
    let producer = stack.punctual(BINARY).role("producer").start().await;
    say(&producer, &["send", "a", "--in", "1h", "--key", "k"]).await;
    assert!(!say(&producer, &["show", "--key", "k"]).await.contains("overdue"));

    stack.database().execute("UPDATE delivery SET due = due - 7200000").await;
    assert_has(&say(&producer, &["show", "--key", "k"]).await, &["overdue       by 3", "no consumer is running"]);
    let status = producer.run(&["status"]).await;
    assert!(status.stdout.starts_with("Nothing is being sent"), "{}", status.stdout);
    status.expect_failure();
}

#[tokio::test]
async fn a_service_that_is_away_or_is_not_punctual_is_named() {
    assert_has(
        &Launch::new(BINARY).run(&["list"]).await.expect_failure(),
        &["cannot reach http://127.0.0.1:", "--url"],
    );
    let other = Receiver::answering(|_| Answer::status(502).body("<html>")).await;
    let error = Launch::new(BINARY).run(&["list", "--url", &other.url("/behind/")]).await.expect_failure();
    assert_has(&error, &["502", "not as punctual does"]);
    assert_eq!(other.arrivals()[0].path, "/behind/api/notifications");
}
