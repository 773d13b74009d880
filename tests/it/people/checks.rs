//! An app is asked before each attempt.

use serde_json::json;
use standardwebhooks::Webhook;
use testbed::{Answer, Gate, Receiver, Stack, eventually};

use super::*;

testbed::on_both_databases!(
    each_answer_of_a_check_does_what_the_manual_says,
    a_check_may_ask_for_a_delay_up_to_its_limit_and_spends_no_attempt,
    a_cancel_during_the_check_is_obeyed,
    a_check_host_that_is_down_spares_attempts_and_holds_up_nothing_else,
    the_lease_covers_a_slow_check_and_a_slow_send,
);

async fn each_answer_of_a_check_does_what_the_manual_says(stack: Stack) {
    let (api, shop, phone) = (launch(&stack).start().await, Receiver::start().await, Receiver::start().await);
    api.put("/api/templates/owed", json!({"content": "You owe {{ data.total }}"})).await.expect(201);
    let fields = json!({"to": phone.url("/"), "check": shop.url("/unpaid"), "template": "owed", "data": {"total": 5}});
    for (answer, expected) in [
        (Answer::status(204), json!(["SENT", null, "You owe 5"])),
        (Answer::ok().json(json!({"data": {"total": 3}, "id": 1})), json!(["SENT", null, "You owe 3"])),
        (Answer::ok().json(json!({"content": "Last call"})), json!(["SENT", null, "Last call"])),
        (Answer::status(410), json!(["CANCELLED", "check", null])),
        (Answer::ok().json(json!({"paid": true})), json!(["FAILED", "check_bad_answer", null])),
        (Answer::ok().body("OK"), json!(["FAILED", "check_bad_answer", null])),
        (Answer::status(201), json!(["FAILED", "check_http_201", null])),
        (Answer::status(500), json!(["FAILED", "check_http_500", null])),
    ] {
        shop.answer_with(move |_| answer.clone());
        let (before, row) = (phone.count(), ended(&api, &notify(&api, fields.clone()).await).await);
        let cause = if row["reason"].is_null() { &row["lastError"]["code"] } else { &row["reason"] };
        let content = phone.arrivals().get(before).map(|it| it.json()["content"].take());
        assert_eq!(json!([row["status"], cause, content]), expected);
        assert_ne!(row["lastError"]["outcome"], "unknown");
    }
    let (question, webhook) = (&shop.arrivals()[0], &phone.arrivals()[0]);
    let secret = text(&api.get("/api/app").await.json["webhookSecret"]);
    Webhook::new(&secret).unwrap().verify(&question.body, &question.headers).unwrap();
    assert_eq!(question.json()["id"], webhook.json()["id"]);
    assert_ne!(question.header("webhook-id"), webhook.header("webhook-id"));
    refused(api.post(NOTIFICATIONS, for_ann(json!({"check": "http://10.0.0.1/"}))).await, "check", "10.0.0.1");
}

async fn a_check_may_ask_for_a_delay_up_to_its_limit_and_spends_no_attempt(stack: Stack) {
    let api = launch(&stack).start().await;
    let later = || Answer::ok().json(json!({"delay": "1ms"}));
    let shop = Receiver::answering(move |it| if it.index == 3 { Answer::status(204) } else { later() }).await;
    let fields = json!({"channel": "log", "check": shop.url("/")});
    assert_eq!(
        pick(&ended(&api, &notify(&api, fields.clone()).await).await, &["status", "attempts"]),
        json!(["SENT", 1])
    );
    assert_eq!(ended(&api, &notify(&api, fields).await).await["lastError"]["code"], "check_delayed_too_often");
    let ids: std::collections::HashSet<String> =
        shop.arrivals().iter().map(|it| crate::delivery::steps::id_of(it)).collect();
    assert_eq!((shop.count(), ids.len()), (4 + 21, 4 + 21));
}

async fn a_cancel_during_the_check_is_obeyed(stack: Stack) {
    let (api, gate, phone) = (launch(&stack).start().await, Gate::default(), Receiver::start().await);
    let held = gate.clone();
    let shop = Receiver::answering(move |_| Answer::status(204).behind(&held)).await;
    let id = notify(&api, json!({"to": phone.url("/"), "check": shop.url("/")})).await;
    shop.wait_for(1).await;
    problem(api.delete(&path(&id)).await, 409, "being_sent");
    gate.open();
    assert_eq!((text(&ended(&api, &id).await["status"]).as_str(), phone.count()), ("CANCELLED", 0));
}

async fn a_check_host_that_is_down_spares_attempts_and_holds_up_nothing_else(stack: Stack) {
    let (api, phone) = (launch(&stack).start().await, Receiver::start().await);
    let shop = Receiver::answering(|_| Answer::status(503)).await;
    let fields = json!({"to": phone.url("/"), "check": shop.url("/"), "retryDelays": ["1ms"], "maxAttempts": 1000});
    let first = notify(&api, fields.clone()).await;
    api.wait_for_log("a check's host is down").await;
    let others = crate::delivery::steps::create_many(&api, 50, fields).await;
    assert_eq!(ending(&api, json!({"to": phone.url("/")})).await, "SENT");

    let asked = shop.count();
    eventually("a probe has gone", async || shop.count() > asked).await;
    shop.answer_with(|_| Answer::status(204));
    let mut attempts = 0;
    for id in others.iter().chain([&first]) {
        attempts += api.wait_for_status(id, "SENT").await["attempts"].as_u64().unwrap();
    }
    assert!(attempts < 51 + 25, "{attempts} attempts were spent");
}

async fn the_lease_covers_a_slow_check_and_a_slow_send(stack: Stack) {
    let api = launch(&stack).set("lease", "2s").unset("send_timeout").set("reconcile_every", "100ms").start().await;
    let slow = Receiver::answering(|_| Answer::status(204).after(std::time::Duration::from_millis(1500))).await;
    let id = notify(&api, json!({"to": slow.url("/"), "check": slow.url("/"), "timeout": "1m"})).await;
    assert_eq!((pick(&ended(&api, &id).await, &["status", "attempts"]), slow.count()), (json!(["SENT", 1]), 2));
}
