//! A default never overrides what a request says, and a likely slip sends nothing.

use testbed::Receiver;

use super::*;

testbed::on_both_databases!(
    a_defaulted_channel_follows_a_new_recipient_and_a_chosen_one_stays,
    an_item_without_a_recipient_beside_others_with_one_is_refused,
    a_written_zone_is_the_zone_of_the_window,
    a_time_long_past_is_refused_unless_the_request_says_what_to_do,
    the_repeat_of_a_live_key_passes_however_old_its_time_is,
);

async fn a_defaulted_channel_follows_a_new_recipient_and_a_chosen_one_stays(stack: Stack) {
    let (punctual, receiver) = (launch(&stack).start().await, Receiver::start().await);
    let now = json!({"to": receiver.url("/"), "delay": "0s"});

    let plain = create(&punctual, json!({})).await;
    punctual.patch(&path(id(&plain)), json!({"title": "Edited first"})).await.expect(200);
    assert_eq!(punctual.patch(&path(id(&plain)), now.clone()).await.expect(200)["channel"], "webhook");
    assert_eq!(receiver.wait_for(1).await[0].json()["id"], plain["id"]);

    let mut copy = create(&punctual, json!({})).await;
    copy["to"] = json!(receiver.url("/"));
    assert_eq!(punctual.patch(&path(id(&copy)), copy.clone()).await.expect(200)["channel"], "webhook");
    refused(punctual.patch(&path(id(&copy)), json!({"to": null})).await, "to", "is required");

    let unaddressed = create(&punctual, json!({})).await;
    refused(punctual.patch(&path(id(&unaddressed)), json!({"to": "ann@example.com"})).await, "channel", "is required");
    let chosen = create(&punctual, json!({"channel": "log"})).await;
    assert_eq!(punctual.patch(&path(id(&chosen)), now).await.expect(200)["channel"], "log");

    let schedule = punctual.post("/api/schedules", json!({"content": "Digest", "every": "1d"})).await.expect(201);
    let edit = punctual.patch(&format!("/api/schedules/{}", id(&schedule)), json!({"to": receiver.url("/")}));
    assert_eq!(edit.await.expect(200)["channel"], "webhook");
}

async fn an_item_without_a_recipient_beside_others_with_one_is_refused(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let items = json!([{"to": "https://example.com/"}, {}, {"channel": "log"}, {"to": null}]);
    let reply = punctual.post(BATCH, json!({"defaults": request(json!({})), "notifications": items})).await;
    assert_eq!(bad_items(reply, 400, "invalid_items"), json!([[1, "to"], [3, "to"]]));

    let reminders = json!([{"before": "1d", "to": "https://example.com/"}, {"before": "1h"}]);
    let event = json!({"time": "2037-06-01T10:30", "defaults": {"content": "Visit"}, "reminders": reminders});
    refused(punctual.put("/api/events/visit", event).await, "reminders[1].to", "is missing");
    assert!(list(&punctual, "").await.is_empty());
}

async fn a_written_zone_is_the_zone_of_the_window(stack: Stack) {
    const EIGHT_IN_TOKYO: &str = "2037-02-28T23:00:00.000Z";
    let punctual = launch(&stack).start().await;
    let window = json!({"from": "08:00", "to": "21:00"});
    for (time, zone) in [
        ("2037-03-01T03:00+09:00", "+09:00"),
        ("2037-03-01T03:00[Asia/Tokyo]", "Asia/Tokyo"),
        ("2037-03-01T03:00+09:00[Asia/Tokyo]", "Asia/Tokyo"),
    ] {
        let made = create(&punctual, json!({"triggerTime": time, "window": window})).await;
        let stored = punctual.get(&path(id(&made))).await.expect(200);
        assert_eq!((&stored["timeZone"], &stored["nextAttemptTime"]), (&json!(zone), &json!(EIGHT_IN_TOKYO)));
        assert_eq!(punctual.patch(&path(id(&made)), stored.clone()).await.expect(200), stored);

        let moved = create(&punctual, json!({"window": window})).await;
        let moved = punctual.patch(&path(id(&moved)), json!({"triggerTime": time})).await.expect(200);
        assert_eq!(moved["nextAttemptTime"], EIGHT_IN_TOKYO);

        let defaults = json!({"timeZone": "Europe/Berlin", "window": window});
        let item = create_all(&punctual, defaults, [json!({"triggerTime": time})]).await.remove(0);
        assert_eq!(punctual.get(&path(&item)).await.json["nextAttemptTime"], EIGHT_IN_TOKYO);

        let schedule = json!({"content": "Digest", "cron": "0 8 * * *", "startTime": time});
        assert_eq!(punctual.post("/api/schedules", schedule).await.expect(201)["nextTimes"][0], EIGHT_IN_TOKYO);
    }

    let chosen = create(&punctual, json!({"timeZone": "UTC", "window": window})).await;
    let moved = punctual.patch(&path(id(&chosen)), json!({"triggerTime": "2037-03-01T03:00+09:00"})).await.expect(200);
    assert_eq!(moved["nextAttemptTime"], "2037-02-28T18:00:00.000Z");

    for (key, time, zone) in
        [("a", "2037-03-01T10:00", json!("Asia/Tokyo")), ("b", "2037-03-01T10:00+09:00", json!(null))]
    {
        let defaults = json!({"content": "Visit", "timeZone": zone, "window": window});
        let event = json!({"time": time, "defaults": defaults, "reminders": [{"before": "7h"}]});
        let event = punctual.put(&format!("/api/events/{key}"), event).await.expect(201);
        assert_eq!(event["time"], "2037-03-01T01:00:00.000Z");
        assert_eq!(event["notifications"][0]["nextAttemptTime"], EIGHT_IN_TOKYO);
    }
}

async fn a_time_long_past_is_refused_unless_the_request_says_what_to_do(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let long_past = request(json!({"triggerTime": hours_ago(25)}));
    let waiting = create(&punctual, json!({"key": "waiting", "group": "sale", "delay": "1h"})).await;
    for reply in [
        punctual.post(NOTIFICATIONS, long_past.clone()).await,
        punctual.post(NOTIFICATIONS, long_past.clone()).header("idempotency-key", "new").await,
        punctual.put(&path("by-key/new"), long_past.clone()).await,
        punctual.put(&path("by-key/waiting"), long_past.clone()).await,
        punctual.patch(&path(id(&waiting)), long_past.clone()).await,
    ] {
        refused(reply, "triggerTime", "\"now\"");
    }
    refused(punctual.post("/api/groups/sale/shift", json!({"by": "-2d"})).await, "by", "\"now\"");
    for item in [json!({}), json!({"key": "new"}), json!({"key": "waiting"})] {
        let batch = json!({"defaults": long_past, "notifications": [{"delay": "1d"}, item], "onConflict": "replace"});
        assert_eq!(bad_items(punctual.post(BATCH, batch).await, 400, "invalid_items"), json!([[1, "triggerTime"]]));
    }
    assert_eq!(list(&punctual, "").await, [waiting]);

    let recent = create(&punctual, json!({"triggerTime": hours_ago(23)})).await;
    punctual.wait_for_status(id(&recent), "SENT").await;
    for (lifetime, ending) in [("1h", "EXPIRED"), ("7d", "SENT")] {
        let row = create(&punctual, json!({"triggerTime": hours_ago(48), "expiresAfter": lifetime})).await;
        punctual.wait_for_status(id(&row), ending).await;
    }
}

async fn the_repeat_of_a_live_key_passes_however_old_its_time_is(stack: Stack) {
    let punctual = launch(&stack).start().await;
    // Made five seconds before its time is 24 hours past.
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_secs(24 * 3600 - 5);
    let fields = json!({"triggerTime": time.to_string(), "content": "Stand up"});
    let first = punctual.put(&path("by-key/order-42"), fields.clone()).await.expect(201);
    testbed::eventually("the time is too old for a new one", async || {
        punctual.post(NOTIFICATIONS, fields.clone()).await.status == 400
    })
    .await;

    let repeat = punctual.post(NOTIFICATIONS, fields.clone()).header("idempotency-key", "order-42");
    assert_eq!(repeat.await.expect(200)["id"], first["id"]);
    assert_eq!(punctual.put(&path("by-key/order-42"), fields.clone()).await.expect(200)["id"], first["id"]);
    let batch = json!({"defaults": fields, "notifications": [{"key": "order-42"}]});
    assert_eq!(
        punctual.post(BATCH, batch).await.expect(201),
        json!({"ids": [first["id"]], "created": 0, "existing": [0]})
    );
}
