//! What programs write by default is read, and what has two readings is refused by cause.

use serde_json::json;
use testbed::{Mailpit, Stack};

use super::*;

#[tokio::test]
async fn a_time_may_be_jacksons_list_or_phps_object_and_a_zone_windows_or_javas_name() {
    let api = launch(&Stack::sqlite().await).start().await;
    let php = |kind, zone| json!({"date": "2037-03-01 09:00:00.000000", "timezone_type": kind, "timezone": zone});
    for (time, zone) in [
        (json!([2037, 3, 1, 9, 0]), "China Standard Time"),
        (json!([2037, 3, 1, 8, 59, 59, 999_000_001]), "GMT+08:00"),
        (php(3, "Asia/Shanghai"), "UTC"),
        (php(1, "+08:00"), "UTC"),
    ] {
        let row = create(&api, json!({"triggerTime": time, "timeZone": zone})).await;
        assert_eq!(row["triggerTime"], "2037-03-01T01:00:00.000Z", "{time}");
    }
    for (time, cause) in [
        (json!([2037, 3, 1]), "hour and minute"),
        (json!([2037, 13, 1, 9, 0]), "not a day"),
        (json!({"year": 2037}), "not an object"),
        (php(2, "CST"), "more than one offset"),
    ] {
        refused(api.post(NOTIFICATIONS, request(json!({"triggerTime": time}))).await, "triggerTime", cause);
    }

    let file = "content,triggerTime,data\nA,\"[2037,3,1,9,0]\",[]\nB,2037年3月1日 9:00,\nC,1 Mar 2037 09:00,\n";
    let import = api.request("POST", "/api/notifications/import?group=file").header("content-type", "text/csv");
    import.body(file).await.expect(201);
    let rows = list(&api, "group=file").await;
    assert!(rows.len() == 3 && rows.iter().all(|row| row["triggerTime"] == "2037-03-01T09:00:00.000Z"), "{rows:?}");
}

#[tokio::test]
async fn a_cron_expression_may_name_its_zone_or_be_a_period() {
    let api = launch(&Stack::sqlite().await).start().await;
    for (cron, times) in [
        ("CRON_TZ=Asia/Tokyo 0 9 * * *", ["03-03T00:00", "03-04T00:00"]),
        ("@every 1h30m", ["03-02T13:30", "03-02T15:00"]),
        ("0 9 * * FRI-MON", ["03-06T09:00", "03-07T09:00"]),
    ] {
        let preview = json!({"cron": cron, "after": "2037-03-02T12:00Z", "count": 2});
        let preview = api.post("/api/schedules/preview", preview).await.expect(200);
        assert_eq!(preview["times"], json!(times.map(|time| format!("2037-{time}:00.000Z"))), "{cron}");
    }
    let mut body = json!({"content": "Run", "cron": "TZ=Asia/Tokyo @every 1h30m"});
    let first = api.put("/api/schedules/by-key/job", body.clone()).await.expect(201);
    assert_eq!([&first["every"], &first["timeZone"]], ["1h30m", "Asia/Tokyo"]);
    assert_eq!(api.put("/api/schedules/by-key/job", body.clone()).await.expect(200)["nextTimes"], first["nextTimes"]);
    body["timeZone"] = json!("Europe/Berlin");
    refused(api.post("/api/schedules", body).await, "cron", "another zone");
}

#[tokio::test]
async fn phps_empty_map_a_spaced_number_and_a_repeated_filter_are_read() {
    let api = launch(&Stack::sqlite().await).start().await;
    let row = create(&api, json!({"data": [], "options": [], "channel": "log", "to": "+1 (415) 555-0123"})).await;
    assert_eq!([&row["data"], &row["to"]], [&json!(null), &json!("+14155550123")]);
    assert_eq!(create(&api, json!({"channel": "log", "to": "+44 (0)20 7946 0000"})).await["to"], "+44 (0)20 7946 0000");
    api.put("/api/contacts/ann", json!({"to": [], "data": []})).await.expect(201);
    refused(api.post(NOTIFICATIONS, request(json!({"data": [1]}))).await, "data", "JSON object");

    api.delete(&path(id(&row))).await.expect(200);
    for query in [
        "status=PENDING&status=CANCELLED",
        "status[]=PENDING&status[]=CANCELLED",
        "status[0]=PENDING&status[1]=CANCELLED",
    ] {
        assert_eq!(list(&api, query).await.len(), 2, "{query}");
    }
}

#[tokio::test]
async fn a_name_with_a_comma_or_brackets_is_one_recipient() {
    let mailpit = Mailpit::start().await.unwrap();
    let config = format!(
        "[channels.mail]\nkind = 'email'\nurl = '{}'\nfrom = 'Shop (Sales) <shop@example.com>'",
        mailpit.smtp_url()
    );
    let api = launch(&Stack::sqlite().await).config(config).start().await;
    create(&api, json!({"channel": "mail", "to": "Lee, Ann <ann@example.com>", "triggerTime": "now"})).await;
    let mail = &mailpit.wait_for(1).await[0];
    assert_eq!(mail["To"], json!([{"Name": "Lee, Ann", "Address": "ann@example.com"}]));
    assert_eq!(mail["From"]["Name"], "Shop (Sales)");
}
