//! A field that asks for something is carried out or refused, and never dropped.

use super::*;

testbed::on_both_databases!(
    a_notifications_read_only_field_names_the_route_that_changes_it,
    so_does_that_of_a_schedule_an_event_and_an_app,
    a_route_that_takes_no_body_refuses_fields,
);

async fn a_notifications_read_only_field_names_the_route_that_changes_it(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let row = create(&punctual, json!({"group": "sale"})).await;
    for (field, value, advice) in [
        ("status", json!("CANCELLED"), "DELETE /api/notifications/{id}"),
        ("nextAttemptTime", json!("2037-03-01T09:00:00.000Z"), "triggerTime"),
        ("attempts", json!(3), "maxAttempts"),
    ] {
        let mut copy = row.clone();
        copy[field] = value.clone();
        refused(punctual.patch(&path(id(&row)), copy).await, field, advice);
        refused(punctual.patch(&path(id(&row)), json!({field: value})).await, field, advice);
        refused(punctual.post(NOTIFICATIONS, request(json!({field: value}))).await, field, advice);
        let batch = json!({"notifications": [request(json!({field: value}))]});
        assert_eq!(bad_items(punctual.post(BATCH, batch).await, 400, "invalid_items"), json!([[0, field]]));
    }
    refused(punctual.post(NOTIFICATIONS, request(json!({"id": "order-42"}))).await, "id", "key");
    refused(punctual.patch(&path(id(&row)), json!({"triggerTime": null})).await, "triggerTime", "DELETE");
    assert_eq!(list(&punctual, "").await, std::slice::from_ref(&row));

    // A copy from before a move has an outdated `nextAttemptTime`, and asks for nothing by it.
    punctual.post("/api/groups/sale/shift", json!({"by": "1h"})).await.expect(200);
    let mut restored = punctual.patch(&path(id(&row)), row.clone()).await.expect(200);
    assert_eq!((restored["changedBy"].take(), &restored), (json!("admin"), &row));
    let cancelled = punctual.delete(&path(id(&row))).await.expect(200);
    refused(punctual.post(NOTIFICATIONS, cancelled).await, "status", "leave it out");
}

async fn so_does_that_of_a_schedule_an_event_and_an_app(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let fields = json!({"content": "Digest", "every": "1d"});
    let schedule = punctual.post("/api/schedules", fields.clone()).await.expect(201);
    let (place, mut paused) = (format!("/api/schedules/{}", id(&schedule)), schedule.clone());
    paused["status"] = json!("PAUSED");
    refused(punctual.patch(&place, paused.clone()).await, "status", "/pause");
    refused(punctual.post("/api/schedules", paused).await, "status", "/pause");
    refused(punctual.patch(&place, json!({"description": "Daily"})).await, "description", "read-only");
    refused(punctual.patch(&place, json!({"every": null})).await, "cron", "is required");
    assert_eq!(punctual.patch(&place, schedule.clone()).await.expect(200), schedule);

    let event = json!({"time": "2037-06-01T10:30", "reminders": [{"before": "1d", "content": "Visit"}]});
    let booked = punctual.put("/api/events/visit", event).await.expect(201);
    assert_eq!(punctual.put("/api/events/visit", booked.clone()).await.expect(200), booked);
    refused(punctual.put("/api/events/other", booked).await, "key", "the path");
    let cancelled = punctual.delete("/api/events/visit").await.expect(200);
    refused(punctual.put("/api/events/visit", cancelled.clone()).await, "status", "DELETE /api/events/{key}");
    assert_eq!(punctual.get("/api/events/visit").await.expect(200), cancelled);

    let app = punctual.get("/api/app").await.expect(200);
    refused(
        punctual.patch("/api/app", json!({"webhookSecret": "whsec_bWluZQ=="})).await,
        "webhookSecret",
        "rotate-secret",
    );
    assert_eq!(punctual.patch("/api/app", app.clone()).await.expect(200), app);
}

async fn a_route_that_takes_no_body_refuses_fields(stack: Stack) {
    let punctual = launch(&stack).start().await;
    let row = create(&punctual, json!({"group": "sale"})).await;
    refused(punctual.post("/api/groups/sale/cancel", json!({"to": "ann"})).await, "to", "is not a known field");
    refused(punctual.delete(&path(id(&row))).json(&json!({"version": 2})).await, "version", "is not a known field");
    assert_eq!(punctual.post("/api/groups/sale/cancel", json!({})).await.expect(200), json!({"affected": 1}));
}
