//! No row of a file is dropped, doubled or misread behind a success.

use serde_json::{Value, json};
use testbed::{Receiver, Stack};

use super::{import, stored};
use crate::api::{bad_items, create, hours_ago, id, launch, list, path};

testbed::on_both_databases!(
    a_row_whose_recipient_is_missing_or_unread_is_refused_by_line,
    a_correction_is_refused_by_line_unless_on_conflict_says_what_to_do,
    an_export_that_is_imported_again_sends_nothing_twice,
    a_legacy_encoding_is_refused_by_line_until_it_is_named,
    an_edit_of_an_export_that_no_import_can_make_is_refused,
);

async fn a_row_whose_recipient_is_missing_or_unread_is_refused_by_line(stack: Stack) {
    let punctual = launch(&stack).start().await;
    for (file, errors) in [
        ("content,delay,to\nAnn,0s,https://example.com/\nBob,0s,\n".to_owned(), json!([[3, "to"]])),
        ("content,delay,channel\nAnn,0s,log\nBob,0s,\n".into(), json!([[3, "channel"]])),
        ("content,delay,Webhook URL\nAnn,0s,https://example.com/\n".into(), json!([[2, "to"]])),
        ("content,delay,收件人\nAnn,0s,13800138000\n".into(), json!([[2, "to"]])),
        ("content,triggerTime,时区\nAnn,2037-03-01 09:00,Asia/Tokyo\n".into(), json!([[2, "timeZone"]])),
        ("content,triggerTime,Zeit\nAnn,2037-03-01 09:00,+08:00\n".into(), json!([[2, "timeZone"]])),
        ("content,delay,Kontakt\nAnn,0s,4155550123\n".into(), json!([[2, "to"]])),
        ("content,delay,status\nAnn,0s,canceled\n".into(), json!([[2, "status"]])),
        (format!("content,triggerTime,key\nAnn,now,a\nBob,{},b\n", hours_ago(25)), json!([[3, "triggerTime"]])),
    ] {
        assert_eq!(bad_items(import(&punctual, file.as_str()).await, 400, "invalid_rows"), errors, "{file}");
    }
    let overruled = import(&punctual, "content,delay,Webhook URL\nAnn,0s,https://example.com/ann\n");
    assert_eq!(bad_items(overruled.query("to", "https://example.com/").await, 400, "invalid_rows"), json!([[2, "to"]]));
    assert_eq!(stored(&stack).await, 0);
    for (option, value) in [("ignore", "收件人"), ("channel", "log")] {
        import(&punctual, "content,delay,收件人\nAnn,1d,ann@example.com\n").query(option, value).await.expect(201);
    }
}

async fn a_correction_is_refused_by_line_unless_on_conflict_says_what_to_do(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let contents =
        async || -> Vec<Value> { list(&punctual, "").await.iter().map(|row| row["content"].clone()).collect() };
    import(&punctual, "content,delay,key\nAnn,1d,a\nBob,2d,b\n").await.expect(201);
    let corrected = "content,delay,key\nAnn,1d,a\nRobert,2d,b\nCy,3d,c\n";
    for dry_run in ["true", "false"] {
        let reply = import(&punctual, corrected).query("dryRun", dry_run).await;
        assert_eq!(bad_items(reply, 409, "key_in_use"), json!([[3, "key"]]));
        let reply = import(&punctual, "content,delay,key\nDee,1d,d\nDora,1d,d\n").query("dryRun", dry_run).await;
        assert_eq!(bad_items(reply, 409, "key_in_use"), json!([[3, "key"]]));
    }
    let trial = import(&punctual, corrected).query("onConflict", "replace").query("dryRun", "true").await.expect(200);
    assert_eq!([&trial["created"], &trial["skipped"], &trial["replaced"]], [1, 1, 1]);
    assert_eq!(contents().await, ["Ann", "Bob"]);

    let skipping = import(&punctual, corrected).query("onConflict", "skip");
    assert_eq!(skipping.await.expect(201), json!({"created": 1, "skipped": 2}));
    assert_eq!(contents().await, ["Ann", "Bob", "Cy"]);
    let replacing = import(&punctual, corrected).query("onConflict", "replace");
    assert_eq!(replacing.await.expect(201), json!({"created": 0, "skipped": 2, "replaced": 1}));
    assert_eq!(contents().await, ["Ann", "Robert", "Cy"]);
}

async fn an_export_that_is_imported_again_sends_nothing_twice(stack: Stack) {
    let (punctual, receiver) = (launch(&stack).start().await, Receiver::start().await);
    let sent = create(&punctual, json!({"to": receiver.url("/"), "delay": "0s"})).await;
    punctual.wait_for_status(id(&sent), "SENT").await;
    let cancelled = create(&punctual, json!({})).await;
    punctual.delete(&path(id(&cancelled))).await.expect(200);
    create(&punctual, json!({"content": "Waits", "key": "waits"})).await;
    let cancelled_later = create(&punctual, json!({"key": "later"})).await;
    let file = punctual.get("/api/notifications/export").await.text;
    punctual.delete(&path(id(&cancelled_later))).await.expect(200);

    let again = import(&punctual, file.as_str()).await.expect(201);
    assert_eq!(again, json!({"created": 0, "skipped": 4, "finished": 2, "known": 2}));
    let corrected = import(&punctual, file.replace("Waits", "Corrected")).query("onConflict", "replace");
    assert_eq!(
        corrected.await.expect(201),
        json!({"created": 0, "skipped": 3, "finished": 2, "known": 1, "replaced": 1})
    );
    assert_eq!(punctual.get(&path("by-key/waits")).await.json["content"], "Corrected");
    assert_eq!(stored(&stack).await, 4);

    let elsewhere = launch(&Stack::sqlite().await).start().await;
    assert_eq!(import(&elsewhere, file).await.expect(201), json!({"created": 2, "skipped": 2, "finished": 2}));
    assert_eq!(receiver.count(), 1);
}

async fn a_legacy_encoding_is_refused_by_line_until_it_is_named(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let gbk = b"content,delay\r\n\xcc\xe1\xd0\xd1,1d\r\n";
    let reply = import(&punctual, gbk).await;
    assert!(reply.text.contains("encoding=gbk"), "{}", reply.text);
    assert_eq!(bad_items(reply, 400, "invalid_rows"), json!([[2, "content"]]));
    assert_eq!(import(&punctual, gbk).query("encoding", "gbk").await.expect(201)["encoding"], "GBK");
    let declared =
        punctual.request("POST", "/api/notifications/import").header("content-type", "text/csv; charset=gbk");
    declared.body(gbk.to_vec()).await.expect(201);
    assert!(list(&punctual, "").await.iter().map(|row| &row["content"]).eq(["提醒"; 2]));
}

async fn an_edit_of_an_export_that_no_import_can_make_is_refused(stack: Stack) {
    let punctual = launch(&stack).start().await;
    create(&punctual, json!({"content": "Sael"})).await;
    let file = punctual.get("/api/notifications/export").await.text;
    let cancelling = import(&punctual, file.replace("PENDING", "CANCELLED")).await;
    assert_eq!(bad_items(cancelling, 400, "invalid_rows"), json!([[2, "status"]]));
    let correcting = import(&punctual, file.replace("Sael", "Sale")).query("onConflict", "replace").await;
    assert_eq!(bad_items(correcting, 400, "invalid_rows"), json!([[2, "key"]]));
}
