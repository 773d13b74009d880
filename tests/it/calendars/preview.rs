use serde_json::{Value, json};
use testbed::Stack;

use super::launch;

#[tokio::test]
async fn the_preview_lists_firings_across_clock_changes() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let preview = async |cron: &str, zone: &str, after: &str, count: usize| {
        let request = json!({"cron": cron, "timeZone": zone, "after": after, "count": count});
        punctual.post("/api/schedules/preview", request).await.expect(200)
    };
    for (cron, zone, after, times) in [
        ("30 2 * * *", "America/New_York", "2027-03-13T12:00Z", ["2027-03-14T07:30", "2027-03-15T06:30"]),
        ("30 1 * * *", "America/New_York", "2027-11-06T12:00Z", ["2027-11-07T05:30", "2027-11-08T06:30"]),
        ("0 7 * * 1-5", "Asia/Taipei", "2027-05-08T00:00Z", ["2027-05-09T23:00", "2027-05-10T23:00"]),
        ("0 */1 * * * ?", "UTC", "2027-05-08T00:00Z", ["2027-05-08T00:01", "2027-05-08T00:02"]),
    ] {
        let times = times.map(|time| format!("{time}:00.000Z"));
        assert_eq!(preview(cron, zone, after, 2).await["times"], json!(times), "{cron}");
    }

    let repeated_hour = preview("* * * * *", "Europe/London", "2027-10-31T00:30Z", 120).await;
    let minutes: Vec<Value> =
        (31..151).map(|n| json!(format!("2027-10-31T{:02}:{:02}:00.000Z", n / 60, n % 60))).collect();
    assert_eq!(repeated_hour, json!({"times": minutes, "description": "Every minute."}));
}

#[tokio::test]
async fn a_day_field_that_begins_with_a_star_must_match_together_with_the_other() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let request = json!({"cron": "0 9 */2 * MON", "timeZone": "UTC", "after": "2037-01-01T00:00", "count": 4});
    let odd_mondays = ["01-05", "01-19", "02-09", "02-23"].map(|day| format!("2037-{day}T09:00:00.000Z"));
    assert_eq!(punctual.post("/api/schedules/preview", request).await.expect(200)["times"], json!(odd_mondays));
}

#[tokio::test]
async fn a_bad_schedule_is_refused_by_field_and_cause() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    for (mut request, field, cause) in [
        (json!({"cron": "0 0 30 2 *"}), "cron", "never fires"),
        (json!({"cron": "0 0 9 ? * 2-6"}), "dialect", "Sunday in Quartz"),
        (json!({"cron": "0 0 9 * * ? 2005"}), "cron", "no firing"),
        (json!({}), "cron", "unless every"),
        (json!({"cron": "@daily", "every": "1d"}), "cron", "keep one"),
        (json!({"crom": "@daily"}), "crom", "did you mean \"cron\""),
        (json!({"every": "500ms"}), "every", "less than a second"),
        (json!({"every": "-1d"}), "every", "less than a second"),
        (json!({"every": 60}), "every", "no unit"),
        (json!({"every": "1h", "delay": "5s"}), "delay", "no place"),
        (json!({"every": "1h", "endTime": "2020-01-01T00:00"}), "endTime", "no firing"),
        (json!({"every": "1h", "skipDates": ["25/12/2027"]}), "skipDates", "2027-12-25"),
        (json!({"every": "1h", "misfire": "twice"}), "misfire", "once, skip or all"),
        (json!({"every": "1h", "channel": "pigeon"}), "channel", "pigeon"),
    ] {
        request["content"] = json!("Tick");
        let problem = punctual.post("/api/schedules", request).await.expect(400);
        assert!(problem["field"] == field && problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(punctual.get("/api/schedules").await.expect(200), json!({"items": [], "next": null}));
}
