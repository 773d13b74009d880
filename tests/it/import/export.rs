use std::collections::HashSet;

use serde_json::json;
use testbed::Stack;

use super::{BINARY, import, keyed_rows};

const EXPORT: &str = "/api/notifications/export";

testbed::on_both_databases!(an_export_holds_no_formula_and_imports_again, an_export_has_each_matching_row_once);

async fn an_export_holds_no_formula_and_imports_again(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    let fields = json!({
        "content": "=SUM(A1), \"twice\";@here\r\n- 中文 ", "title": "+1", "key": "-7", "group": "'=g", "to": "@ops",
        "channel": "log", "triggerTime": "2037-03-01T09:00:00.123", "timeZone": "Asia/Shanghai", "data": {"a": [1, "=b"]},
        "expiresAfter": "2d", "maxAttempts": 3, "window": {"from": "08:00", "to": "21:00", "days": ["mon"]},
    });
    let made = punctual.post("/api/notifications", fields.clone()).await.expect(201);

    let export = punctual.get(EXPORT).await;
    assert_eq!(export.header("content-type"), Some("text/csv; charset=utf-8"));
    assert!(export.text.starts_with("\u{feff}id,status,"));
    for guarded in ["\"'=SUM(A1), \"\"twice\"\";'@here\r\n'- 中文 \"", "\"'+1\"", "\"'-7\"", "\"'@ops\""] {
        assert!(export.text.contains(guarded), "{guarded} is not in {}", export.text);
    }

    assert_eq!(
        import(&punctual, export.text.clone()).await.expect(201),
        json!({"created": 0, "skipped": 1, "known": 1})
    );
    import(&punctual, export.text).query("app", "copy").query("ignore", "app").await.expect(201);
    let copy = punctual.get("/api/notifications/by-key/-7?app=copy").await.expect(200);
    for field in fields.as_object().unwrap().keys() {
        assert_eq!(copy[field], made[field], "{field}");
    }
}

async fn an_export_has_each_matching_row_once(stack: Stack) {
    let punctual = stack.punctual(BINARY).start().await;
    import(&punctual, keyed_rows(1100)).query("group", "march").await.expect(201);
    import(&punctual, "content,delay\nOther,1h\n").await.expect(201);

    let text = punctual.get(EXPORT).query("group", "march").await.text;
    assert_eq!((text.lines().count(), text.lines().collect::<HashSet<_>>().len()), (1101, 1101));
    assert!(!text.contains("Other"));
    assert_eq!(punctual.get(EXPORT).query("status", "sent").await.text.lines().count(), 1);
    assert_eq!(punctual.get(EXPORT).query("status", "lost").await.expect(400)["field"], "status");
}

#[tokio::test]
async fn an_app_exports_only_its_own_rows() {
    let punctual = Stack::sqlite().await.punctual(BINARY).set("admin_key", "a".repeat(32)).start().await;
    let key = punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    let shop = punctual.with_key(key["secret"].as_str().unwrap());
    import(&punctual, "content,delay\nTheirs,1h\n").await.expect(201);
    import(&shop, "content,delay\nOurs,1h\n").await.expect(201);
    assert_eq!(import(&shop, "content,delay,app\nPlanted,1h,default\n").await.expect(400)["errors"][0]["field"], "app");

    let text = shop.get(EXPORT).await.text;
    assert!(text.contains("Ours") && !text.contains("Theirs"), "{text}");
}
