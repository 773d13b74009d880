//! Fallback, and escalation until someone acknowledges.

use serde_json::json;
use testbed::{Answer, Gate, Punctual, Receiver, Stack, eventually};

use super::*;

testbed::on_both_databases!(
    each_ending_leads_to_the_next_step_as_the_manual_says,
    an_ack_during_the_send_or_after_it_stops_the_chain,
    a_late_success_cancels_the_step_that_stood_in_for_it,
    a_bounce_starts_the_next_step_once,
    cancelling_what_was_sent_or_its_event_stops_the_chain,
    pausing_or_deleting_a_schedule_stops_the_chains_of_its_firings,
    a_cancel_is_no_success_once_a_fallback_has_gone_out,
    a_notification_is_kept_for_as_long_as_its_step,
    a_chain_goes_on_past_a_person_who_is_erased,
);

/// It answers with the status in the path.
async fn start(stack: &Stack) -> (Punctual, Receiver) {
    (launch(stack).start().await, Receiver::answering(|it| Answer::status(it.path[1..].parse().unwrap())).await)
}

async fn each_ending_leads_to_the_next_step_as_the_manual_says(stack: Stack) {
    let (api, phone) = start(&stack).await;
    api.put(ANN, json!({"muted": ["news"]})).await.expect(201);
    let (ok, refusing) = (phone.url("/200"), phone.url("/400"));
    for (mut fields, after, wait) in [
        (json!({"to": refusing}), json!("30m"), Some(0)),
        (json!({}), json!("30m"), Some(0)),
        (json!({"to": ok}), json!("30m"), Some(30)),
        (json!({"to": ok}), json!(null), None),
        (json!({"to": ok, "category": "news"}), json!("30m"), None),
        (json!({"to": ok, "check": phone.url("/410")}), json!("30m"), None),
        (json!({"to": ok, "triggerTime": "2020-01-01T00:00Z", "expiresAfter": "1h"}), json!("30m"), None),
    ] {
        fields["then"] = json!([{"after": after, "channel": "inbox"}]);
        let first = ended(&api, &notify(&api, fields.clone()).await).await;
        let step = step_after(&api, &text(&first["id"])).await;
        let minutes = |step: Value| {
            (crate::api::millis(&step["triggerTime"]) - crate::api::millis(&first["finishTime"])) / 60_000
        };
        assert_eq!(step.map(minutes), wait, "{fields}");
    }

    let steps = json!([{"channel": "backup"}, {"to": ok, "title": "Last call"}]);
    let id =
        notify(&api, json!({"to": refusing, "key": "call", "group": "calls", "data": {"n": 1}, "then": steps})).await;
    ended(&api, &id).await;
    let second = ended(&api, &text(&step_after(&api, &id).await.unwrap()["id"])).await;
    assert_eq!(pick(&second, &["reason", "to", "key"]), json!(["no_address", null, null]));
    let third = ended(&api, &text(&step_after(&api, &text(&second["id"])).await.unwrap()["id"])).await;
    let fields = ["status", "channel", "title", "content", "group", "data", "then"];
    assert_eq!(pick(&third, &fields), json!(["SENT", "backup", "Last call", "Stand up", "calls", {"n": 1}, null]));
}

#[tokio::test]
async fn a_wrong_step_is_refused_by_its_place() {
    let api = launch(&Stack::sqlite().await).start().await;
    for (then, field, cause) in [
        (json!(vec![json!({}); 6]), "then", "5"),
        (json!({"channel": "inbox"}), "then", "list"),
        (json!([{}, {"channel": "pigeon"}]), "then[1].channel", "pigeon"),
        (json!([{"to": "http://10.0.0.1/"}]), "then[0].to", "10.0.0.1"),
        (json!([{"delay": "1h"}]), "then[0].delay", "give after"),
        (json!([{"after": "-1h"}]), "then[0].after", "negative"),
        (json!([{"aftr": "1h"}]), "then[0].aftr", "after"),
        (json!([{"then": []}]), "then[0].then", "no place"),
    ] {
        refused(api.post(NOTIFICATIONS, for_ann(json!({"then": then}))).await, field, cause);
    }
}

async fn an_ack_during_the_send_or_after_it_stops_the_chain(stack: Stack) {
    let (api, gate) = (launch(&stack).start().await, Gate::default());
    let held = gate.clone();
    let phone = Receiver::answering(move |_| Answer::ok().behind(&held)).await;
    api.put("/api/templates/page", json!({"content": "{{ ackUrl }}"})).await.expect(201);
    let page = json!({"to": phone.url("/"), "template": "page", "then": [{"after": "1h"}]});

    let early = notify(&api, page.clone()).await;
    phone.wait_for(1).await;
    let first_ack = act(&api, &early, "ack", json!({})).await.expect(200)["ackTime"].take();
    gate.open();
    assert_eq!(ended(&api, &early).await["status"], "SENT");
    assert_eq!(act(&api, &early, "ack", json!({})).await.expect(200)["ackTime"], first_ack);
    act(&api, &early, "bounce", json!({"error": "gone"})).await.expect(200);
    assert_eq!(step_after(&api, &early).await, None);

    let late = notify(&api, page).await;
    ended(&api, &late).await;
    let link = text(&phone.arrivals()[1].json()["content"]).replace(PUBLIC_URL, "");
    assert!(api.get(&link).await.text.contains("<button>"));
    assert_eq!(step_after(&api, &late).await.unwrap()["status"], "PENDING");
    assert_eq!(api.request("POST", &format!("{link}x")).await.status, 404);
    assert_eq!(api.request("POST", &link).await.status, 200);
    assert_eq!(pick(&step_after(&api, &late).await.unwrap(), &["reason", "cancelledBy"]), json!(["acked", "link"]));
}

async fn a_late_success_cancels_the_step_that_stood_in_for_it(stack: Stack) {
    let api = launch(&stack).start().await;
    let phone = Receiver::answering(|it| Answer::status([400, 400, 200][it.index])).await;
    let backup = Receiver::answering(|_| Answer::status(501)).await;
    let steps = json!([{"to": backup.url("/"), "retryDelays": ["1h"]}]);
    let id = notify(&api, json!({"to": phone.url("/"), "then": steps})).await;
    backup.wait_for(1).await;
    for status in ["FAILED", "SENT"] {
        act(&api, &id, "retry", json!({})).await.expect(200);
        assert_eq!(ended(&api, &id).await["status"], status);
    }
    let step = ended(&api, &text(&step_after(&api, &id).await.unwrap()["id"])).await;
    assert_eq!(pick(&step, &["status", "cancelledBy"]), json!(["CANCELLED", "punctual"]));
}

async fn a_bounce_starts_the_next_step_once(stack: Stack) {
    let (api, phone) = start(&stack).await;
    for after in [json!(null), json!("1d")] {
        let id = notify(&api, json!({"to": phone.url("/200"), "then": [{"after": after, "channel": "inbox"}]})).await;
        ended(&api, &id).await;
        for error in ["mailbox full", "again"] {
            let row = act(&api, &id, "bounce", json!({"error": error})).await.expect(200);
            assert_eq!(
                (&row["status"], pick(&row["lastError"], &["code", "message"])),
                (&json!("SENT"), json!(["bounced", "mailbox full"]))
            );
        }
        assert_eq!(ended(&api, &text(&step_after(&api, &id).await.unwrap()["id"])).await["status"], "SENT");
    }
    assert_eq!(list(&api, "cause=bounced").await.len(), 2);
    problem(
        act(&api, &notify(&api, json!({"delay": "1d"})).await, "bounce", json!({"error": "x"})).await,
        409,
        "not_sent",
    );
}

async fn cancelling_what_was_sent_or_its_event_stops_the_chain(stack: Stack) {
    let (api, phone) = start(&stack).await;
    let id = notify(&api, json!({"to": phone.url("/200"), "then": [{"after": "30m"}]})).await;
    ended(&api, &id).await;
    problem(api.delete(&path(&id)).await, 409, "already_sent");
    assert_eq!(step_after(&api, &id).await.unwrap()["status"], "CANCELLED");

    let reminder = json!({"before": "1d", "ifPast": "send", "content": "Soon", "to": phone.url("/200"), "then": [{"after": "30m"}]});
    let event = json!({"time": crate::api::hours_ago(-2), "reminders": [reminder]});
    let id = text(&api.put("/api/events/visit", event).await.expect(201)["notifications"][0]["id"]);
    ended(&api, &id).await;
    api.delete("/api/events/visit").await.expect(200);
    assert_eq!(step_after(&api, &id).await.unwrap()["status"], "CANCELLED");
}

async fn pausing_or_deleting_a_schedule_stops_the_chains_of_its_firings(stack: Stack) {
    let api = launch(&stack).start().await;
    for (method, action) in [("POST", "/pause"), ("DELETE", "")] {
        let schedule = json!({"content": "Check in", "every": "1d", "then": [{"after": "1h"}]});
        let schedule =
            format!("/api/schedules/{}", text(&api.post("/api/schedules", schedule).await.expect(201)["id"]));
        let id = text(&api.post(&format!("{schedule}/run"), json!({})).await.expect(201)["id"]);
        ended(&api, &id).await;
        api.request(method, &format!("{schedule}{action}")).await.expect(200);
        assert_eq!(step_after(&api, &id).await.unwrap()["status"], "CANCELLED", "{method}");
    }
}

async fn a_cancel_is_no_success_once_a_fallback_has_gone_out(stack: Stack) {
    let (api, phone) = start(&stack).await;
    for to in [json!(phone.url("/400")), json!(null)] {
        let id = notify(&api, json!({"to": to, "then": [{"channel": "inbox"}]})).await;
        ended(&api, &id).await;
        ended(&api, &text(&step_after(&api, &id).await.unwrap()["id"])).await;
        problem(api.delete(&path(&id)).await, 409, "may_have_been_sent");
    }
}

async fn a_notification_is_kept_for_as_long_as_its_step(stack: Stack) {
    let api = launch(&stack).set("reconcile_every", "100ms").start().await;
    api.patch("/api/app", json!({"retention": "1s"})).await.expect(200);
    let id = notify(&api, json!({"channel": "inbox", "then": [{"after": "1h"}]})).await;
    ended(&api, &id).await;
    let without_a_step = notify(&api, json!({"channel": "inbox"})).await;
    eventually("a later one is pruned", async || api.get(&path(&without_a_step)).await.status == 404).await;
    act(&api, &id, "ack", json!({})).await.expect(200);
    eventually("both are pruned", async || list(&api, "").await.is_empty()).await;
}

async fn a_chain_goes_on_past_a_person_who_is_erased(stack: Stack) {
    let api = launch(&stack).start().await;
    let steps = json!([{"after": "1h", "contact": "bob", "title": "For Bob"}, {"after": "1h", "contact": "cy"}]);
    let id = notify(&api, json!({"channel": "inbox", "then": steps})).await;
    ended(&api, &id).await;
    let bobs = step_after(&api, &id).await.unwrap();
    api.delete("/api/contacts/bob").await.expect(200);
    let cys = step_after(&api, &text(&bobs["id"])).await.unwrap();
    assert_eq!(pick(&cys, &["contact", "title", "triggerTime"]), json!(["cy", null, bobs["triggerTime"]]));
    act(&api, &id, "ack", json!({})).await.expect(200);
    assert_eq!(read(&api, &text(&cys["id"])).await["reason"], "acked");
}
