use std::collections::HashSet;

use serde_json::json;
use testbed::{Receiver, Stack};

use super::{BINARY, import, keyed_rows, stored};

testbed::on_every_timer!(imported_rows_are_sent_once_each_and_not_early);
async fn imported_rows_are_sent_once_each_and_not_early(stack: Stack) {
    let receiver = Receiver::start().await;
    // Without the reconciler, only the import's own alarms can bring them.
    let punctual = stack.punctual(BINARY).set("reconcile_every", "30m").start().await;
    let post = |file: String| import(&punctual, file).query("to", &receiver.url("/hook")).query("delay", "1s");

    let small = post("content\nsmall\n".into()).await.expect(201);
    assert_eq!(small, json!({"created": 1}));
    receiver.wait_for(1).await;

    let far = "far,2037-03-01 09:00\n".repeat(10_000);
    assert_eq!(post(format!("content,triggerTime\n{far}a,\nb,\n")).await.expect(201)["created"], 10_002);
    let mut contents = HashSet::new();
    for arrival in receiver.wait_for(3).await {
        let body = arrival.json();
        let id = body["id"].as_str().unwrap();
        let sent = punctual.wait_for_status(id, "SENT").await;
        assert!(sent["sentTime"].as_str() >= sent["triggerTime"].as_str(), "{sent}");
        contents.insert(body["content"].as_str().unwrap().to_owned());
    }
    assert_eq!((contents, receiver.count()), (["small", "a", "b"].map(String::from).into(), 3));
}

testbed::on_both_databases!(
    one_bad_row_saves_nothing,
    a_key_in_use_is_skipped_and_counted,
    imports_that_share_keys_make_each_row_once,
);

async fn one_bad_row_saves_nothing(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    let problem = import(&punctual, keyed_rows(2500) + "Late,soon,a\nFine,1h,b\n,1h,c\n").await.expect(400);
    let errors = problem["errors"].as_array().unwrap().iter();
    let places: Vec<_> = errors.map(|error| json!([error["line"], error["field"]])).collect();
    assert_eq!(json!(places), json!([[2502, "delay"], [2504, "content"]]));
    assert_eq!(stored(&stack).await, 0);
}

#[tokio::test]
async fn a_write_that_fails_midway_saves_nothing() {
    let stack = Stack::table().await;
    let punctual = stack.punctual(BINARY).start().await;
    stack.database().execute("CREATE UNIQUE INDEX trap ON notification (content)").await;
    let file = (0..2500).fold("content\n".to_owned(), |file, index| file + &format!("Row {index}\n"));
    import(&punctual, file.clone() + "Row 0\n").query("delay", "2d").await.expect(500);
    assert_eq!(stored(&stack).await, 0);
    assert_eq!(import(&punctual, file).query("delay", "2d").await.expect(201)["created"], 2500);
}

async fn a_key_in_use_is_skipped_and_counted(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    import(&punctual, keyed_rows(2)).await.expect(201);
    let file = keyed_rows(2100) + "Again,1h,k5\nAgain,1h,k2099\n";
    let answer = import(&punctual, file).query("onConflict", "skip").await.expect(201);
    assert_eq!(answer, json!({"created": 2098, "skipped": 4}));
    assert_eq!(punctual.get("/api/notifications/by-key/k2099").await.expect(200)["content"], "Row 2099");

    let repeatable = || import(&punctual, "content,delay\na,1h\na,1h\n").header("idempotency-key", "march");
    assert_eq!(repeatable().await.expect(201), json!({"created": 2}));
    assert_eq!(repeatable().await.expect(201), json!({"created": 0, "skipped": 2}));
    assert_eq!(stack.database().number("SELECT count(*) FROM delivery WHERE bulk").await, 2102);
}

async fn imports_that_share_keys_make_each_row_once(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    let forward = keyed_rows(4100);
    let backward: String = forward.split_inclusive('\n').skip(1).collect::<Vec<_>>().into_iter().rev().collect();
    let (a, b) = tokio::join!(import(&punctual, forward), import(&punctual, keyed_rows(0) + &backward));
    let created = [a, b].map(|reply| reply.expect(201)["created"].as_i64().unwrap());
    assert_eq!((created[0] + created[1], stored(&stack).await), (4100, 4100));
}

#[tokio::test]
async fn a_dry_run_shows_the_rows_with_their_defaults_and_saves_nothing() {
    let stack = Stack::sqlite().await;
    let punctual = stack.punctual(BINARY).start().await;
    let file = format!("Content;Time Zone;Notes\r\nCafé für zwei;Asia/Shanghai;x\r\n{}", "b;;\r\n".repeat(20));
    let request = import(&punctual, encoding_rs::WINDOWS_1252.encode(&file).0).query("dryRun", "true");
    let request = request.query("triggerTime", "01.03.2037 09:00").query("dateOrder", "dmy").query("timeZone", "UTC");
    let answer = request.query("encoding", "windows-1252").await.expect(200);

    assert_eq!(
        json!([answer["created"], answer["encoding"], answer["ignoredColumns"]]),
        json!([21, "windows-1252", ["Notes"]])
    );
    let preview = answer["preview"].as_array().unwrap();
    assert_eq!((preview.len(), preview[0]["content"].as_str()), (10, Some("Café für zwei")));
    assert_eq!(preview[0]["triggerTime"], "2037-03-01T01:00:00.000Z");
    assert_eq!(preview[1]["triggerTime"], "2037-03-01T09:00:00.000Z");
    assert_eq!(stored(&stack).await, 0);
}

#[tokio::test]
async fn a_wrong_option_is_refused_by_name() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    let wrong =
        [("dryRun", "maybe"), ("dryrun", "true"), ("dateOrder", "x"), ("encoding", "x"), ("delay", "5"), ("key", "k")];
    for (name, value) in wrong {
        assert_eq!(import(&punctual, keyed_rows(1)).query(name, value).await.expect(400)["field"], name);
    }
}
