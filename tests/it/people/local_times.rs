//! A local time stays local when its contact moves.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use testbed::{Receiver, Stack};

use super::*;

testbed::on_both_databases!(
    only_a_local_time_without_its_own_zone_follows_the_contact,
    one_that_moves_into_the_past_goes_now,
    a_contacts_window_holds_back_what_has_none_until_it_is_lifted,
    a_daily_schedule_neither_repeats_nor_loses_a_firing,
    an_events_time_stays_and_its_time_of_day_follows,
);

async fn move_to(api: &Api, zone: &str) {
    api.patch(ANN, json!({"timeZone": zone})).await.expect(200);
}

/// What the clocks in UTC show in this many hours, written in `format`.
fn in_hours(hours: i64, format: &str) -> String {
    (Timestamp::now() + SignedDuration::from_hours(hours)).strftime(format).to_string()
}

async fn only_a_local_time_without_its_own_zone_follows_the_contact(stack: Stack) {
    let api = launch(&stack).start().await;
    let local = json!({"triggerTime": "2037-03-01T09:00", "key": "local"});
    let before_the_contact = notify(&api, json!({"triggerTime": "2037-03-01T09:00"})).await;
    api.put(ANN, json!({"timeZone": "Europe/Berlin"})).await.expect(201);
    let made = api.post(NOTIFICATIONS, for_ann(local.clone())).await.expect(201);
    assert_eq!(pick(&made, &["triggerTime", "timeZone"]), json!(["2037-03-01T08:00:00.000Z", "Europe/Berlin"]));
    let instant = notify(&api, json!({"triggerTime": "2037-03-01T09:00+01:00"})).await;
    let own_zone = notify(&api, json!({"triggerTime": "2037-03-01T09:00", "timeZone": "Europe/Berlin"})).await;
    let reworded = notify(&api, json!({"triggerTime": "2037-03-01T09:00", "group": "later"})).await;
    let mut copy = read(&api, &reworded).await;
    copy["content"] = json!("Sit down");
    api.patch(&path(&reworded), copy).await.expect(200);
    api.post("/api/groups/later/shift", json!({"by": "1h"})).await.expect(200);

    move_to(&api, "Asia/Tokyo").await;
    for (id, hour) in
        [(text(&made["id"]), "00"), (before_the_contact, "00"), (reworded, "01"), (instant, "08"), (own_zone, "08")]
    {
        let time = format!("2037-03-01T{hour}:00:00.000Z");
        assert_eq!(pick(&read(&api, &id).await, &["triggerTime", "nextAttemptTime"]), json!([time, time]), "{id}");
    }
    assert_eq!(api.post(NOTIFICATIONS, for_ann(local)).await.expect(200)["id"], made["id"]);
}

async fn one_that_moves_into_the_past_goes_now(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}})).await.expect(201);
    let id = notify(&api, json!({"triggerTime": in_hours(2, "%FT%R"), "expiresAfter": "10m"})).await;
    move_to(&api, "Asia/Tokyo").await;
    assert_eq!(ended(&api, &id).await["status"], "SENT");
}

async fn a_contacts_window_holds_back_what_has_none_until_it_is_lifted(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    let closed = json!({"from": in_hours(3, "%R"), "to": in_hours(4, "%R")});
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}, "window": closed})).await.expect(201);
    let held = notify(&api, json!({})).await;
    assert_eq!(ending(&api, json!({"window": {"from": in_hours(-1, "%R"), "to": in_hours(1, "%R")}})).await, "SENT");
    assert_eq!(api.patch(&path(&held), json!({"title": "Psst"})).await.expect(200)["waitingFor"], "window");

    api.patch(ANN, json!({"window": null})).await.expect(200);
    assert_eq!(pick(&ended(&api, &held).await, &["status", "window"]), json!(["SENT", null]));
}

async fn a_daily_schedule_neither_repeats_nor_loses_a_firing(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    api.put(ANN, json!({"to": {"webhook": phone.url("/")}, "timeZone": "UTC"})).await.expect(201);
    let schedule = for_ann(json!({"triggerTime": null, "cron": in_hours(2, "%M %H * * *")}));
    let made = api.post("/api/schedules", schedule).await.expect(201);
    let next = async || api.get(&format!("/api/schedules/{}", text(&made["id"]))).await.json["nextTimes"][0].take();
    let hours_later = |time: &Value| (crate::api::millis(time) - crate::api::millis(&made["nextTimes"][0])) / 3_600_000;

    move_to(&api, "-05:00").await;
    assert_eq!(hours_later(&next().await), 5);
    move_to(&api, "+05:00").await;
    phone.wait_for(1).await;
    assert_eq!(hours_later(&next().await), 19);
    for (zone, hours) in [("UTC", 24), ("-05:00", 29)] {
        move_to(&api, zone).await;
        api.patch(&format!("/api/schedules/{}", text(&made["id"])), json!({"title": zone})).await.expect(200);
        assert_eq!(hours_later(&next().await), hours, "{zone}");
    }
    assert_eq!(list(&api, "").await.len(), 1);
}

async fn an_events_time_stays_and_its_time_of_day_follows(stack: Stack) {
    let api = launch(&stack).start().await;
    api.put(ANN, json!({"timeZone": "Europe/Berlin"})).await.expect(201);
    let defaults = json!({"contact": "ann", "channel": "webhook", "content": "Soon"});
    let reminders = json!([{"before": "1d", "at": "18:00"}, {"before": "1h"}]);
    let event = json!({"time": "2037-03-02T10:00", "version": 1, "defaults": defaults, "reminders": reminders});
    let times = |event: Value| {
        json!([event["time"], event["notifications"][0]["triggerTime"], event["notifications"][1]["triggerTime"]])
    };
    let booked = api.put("/api/events/visit", event.clone()).await.expect(201);
    assert_eq!(
        times(booked),
        json!(["2037-03-02T09:00:00.000Z", "2037-03-01T17:00:00.000Z", "2037-03-02T08:00:00.000Z"])
    );

    move_to(&api, "Asia/Tokyo").await;
    let moved = json!(["2037-03-02T09:00:00.000Z", "2037-03-01T09:00:00.000Z", "2037-03-02T08:00:00.000Z"]);
    for version in [1, 2] {
        let mut again = event.clone();
        again["version"] = json!(version);
        assert_eq!(times(api.put("/api/events/visit", again).await.expect(200)), moved);
    }
}

#[tokio::test]
async fn a_reminder_keeps_to_its_events_own_zone_and_never_moves_past_the_event() {
    let api = launch(&Stack::sqlite().await).start().await;
    api.put(ANN, json!({"timeZone": "Europe/Berlin"})).await.expect(201);
    let cases = [
        ("own", json!("Europe/Berlin"), "1d", "2037-03-01T07:00:00.000Z"),
        ("near", json!(null), "0d", "2037-03-02T07:00:00.000Z"),
    ];
    for (key, zone, before, _) in &cases {
        let reminder =
            json!({"before": before, "at": "08:00", "contact": "ann", "channel": "inbox", "content": "Soon"});
        let event = json!({"time": "2037-03-02T10:00", "timeZone": zone, "reminders": [reminder]});
        api.put(&format!("/api/events/{key}"), event).await.expect(201);
    }
    move_to(&api, "America/New_York").await;
    for (key, _, _, time) in cases {
        assert_eq!(api.get(&format!("/api/events/{key}")).await.json["notifications"][0]["nextAttemptTime"], time);
    }
}
