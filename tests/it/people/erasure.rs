//! One call erases a person. Everything of theirs here has the word `annika` in it, and nothing else does.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack, Timer, eventually};

use super::*;
use crate::delivery::steps::{DEAD, until_count};

testbed::on_every_timer!(nothing_of_an_erased_person_remains_and_counts_stay_right);
testbed::on_both_databases!(a_send_that_is_under_way_writes_nothing_back);

const ANNIKA: &str = "/api/contacts/annika";

/// Searches every column of every table, every message in the broker and every log.
pub async fn traces(stack: &Stack, pool: &Pool) -> Vec<String> {
    let mut texts = stack.database().dump().await;
    if stack.timer() == Timer::RocketMq {
        for topic in ["due", "due-bulk", "dead"].map(|suffix| stack.topics().name(suffix)) {
            texts
                .extend(stack.topics().read(&topic).await.iter().map(|it| format!("{topic}: {} {}", it.head, it.body)));
        }
    } else if stack.has_broker() {
        // A probe's queue is exclusive to its process, and holds no notification.
        for queue in stack.broker().queues().await.into_iter().filter(|name| !name.contains(".probe.")) {
            let messages = stack.broker().peek(&queue, 1000).await;
            texts.extend(messages.iter().map(|it| format!("{queue}: {} {} {}", it.body, it.headers, it.properties)));
        }
    }
    for process in pool.consumers().iter().chain([pool.producer()]) {
        texts.extend(process.log().lines().map(String::from));
    }
    texts.into_iter().filter(|text| text.to_lowercase().contains("annika")).collect()
}

fn hers(fields: Value) -> Value {
    let mut request = json!({"contact": "annika", "title": "For Annika", "data": {"about": "annika"}, "group": "sale"});
    request.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    for_ann(request)
}

async fn nothing_of_an_erased_person_remains_and_counts_stay_right(stack: Stack) {
    let phone =
        Receiver::answering(
            |it| if it.query == "refuse" { Answer::status(400).body("no annika") } else { Answer::ok() },
        )
        .await;
    let pool = Pool::start(&stack, launch(&stack).set("log_level", "debug"), 1).await;
    let (api, url) = (pool.producer(), phone.url("/annika"));
    api.patch("/api/app", json!({"callbackUrl": phone.url("/outcomes"), "caps": {"ads": "9/7d"}})).await.expect(200);
    api.put("/api/templates/hello", json!({"title": "{{ contact.data.name }}", "content": "Hi {{ contact.id }}"}))
        .await
        .expect(201);
    api.put(ANNIKA, json!({"to": {"webhook": url}, "data": {"name": "Annika"}})).await.expect(201);
    let post = async |route: &str, body: Value| text(&api.post(route, body).await.expect(201)["id"]);

    let sent =
        post(NOTIFICATIONS, hers(json!({"template": "hello", "title": null, "key": "annika-1", "category": "ads"})))
            .await;
    post(
        NOTIFICATIONS,
        hers(json!({"channel": "inbox", "template": "hello", "then": [{"after": "1h", "contact": "boss"}]})),
    )
    .await;
    post(NOTIFICATIONS, hers(json!({"to": format!("{url}?refuse")}))).await;
    post(NOTIFICATIONS, hers(json!({"digest": "annika", "delay": "1d", "check": url}))).await;
    until_count(&stack, "SENT", 5).await;
    let snooze = async || {
        api.post(&format!("{}/snooze", path(&sent)), json!({"delay": "1h"})).header("Idempotency-Key", "1").await
    };
    snooze().await.expect(201);
    let browser = token(api, json!({"owner": "annika", "to": url})).await;
    let own = browser
        .post(NOTIFICATIONS, json!({"content": "Annika's own", "delay": "1d", "group": "annika"}))
        .await
        .expect(201);
    browser.delete(&path(&text(&own["id"]))).await.expect(200);
    let daily = json!({"content": "Annika", "every": "1d", "to": url});
    post("/api/schedules?owner=annika", daily).await;
    post("/api/schedules", hers(json!({"triggerTime": null, "every": "1d"}))).await;
    let reminder = |contact: &str| json!({"before": "1d", "contact": contact, "channel": "webhook", "content": format!("Come, {contact}")});
    let event = |reminders: Value| json!({"time": "2037-03-02T09:00", "reminders": reminders});
    api.put("/api/events/annikas-visit", event(json!([reminder("annika")]))).await.expect(201);
    let mut meeting = event(json!([reminder("annika"), reminder("bob")]));
    meeting["defaults"] = json!({"contact": "annika", "then": [{"to": url}]});
    meeting["reminders"][1]["then"] = json!([]);
    api.put("/api/events/meeting", meeting.clone()).await.expect(201);
    let escalation = json!([{"contact": "annika", "title": "Annika, wake up"}, {"contact": "cy"}]);
    let bobs = notify(api, json!({"contact": "bob", "delay": "1d", "then": escalation})).await;
    post("/api/schedules", for_ann(json!({"contact": "bob", "triggerTime": null, "every": "1d", "then": escalation})))
        .await;
    if stack.timer() == Timer::RocketMq {
        let dead = stack.topics().name("dead");
        eventually("the dead letter is there", async || stack.topics().read(&dead).await.len() == 1).await;
    } else if stack.has_broker() {
        eventually("the dead letter is there", async || stack.broker().depth(DEAD).await == 1).await;
    }
    assert!(traces(&stack, &pool).await.len() > 15);

    let erased = api.delete(ANNIKA).header("Actor", "privacy desk").await.expect(200);
    assert_eq!(traces(&stack, &pool).await, [""; 0]);
    assert_eq!(erased, json!({"app": "default", "contact": true, "notifications": 12, "cancelled": 6, "uncertain": 0}));
    let counts = api.get("/api/groups/sale").await.json["counts"].take();
    assert_eq!(pick(&counts, &["SENT", "CANCELLED", "PENDING", "FAILED"]), json!([2, 4, 0, 0]));
    let cancelled = list(api, "group=sale&status=CANCELLED").await;
    assert!(
        cancelled
            .iter()
            .all(|row| pick(row, &["reason", "cancelledBy"]) == json!(["erased", "admin for privacy desk"]))
    );
    assert_eq!(pick(&read(api, &bobs).await, &["status", "then"]), json!(["PENDING", [{"contact": "cy"}]]));
    assert_eq!(api.get("/api/events/meeting").await.json["reminders"], json!([meeting["reminders"][1]]));
    assert_eq!(api.get("/api/schedules").await.json["items"].as_array().unwrap().len(), 1);
    assert!(problem(snooze().await, 409, "key_in_use").contains("erased"));
    assert_eq!(api.delete(ANNIKA).await.expect(200)["notifications"], 0);
}

async fn a_send_that_is_under_way_writes_nothing_back(stack: Stack) {
    let gate = Gate::default();
    let held = gate.clone();
    let phone = Receiver::answering(move |it| {
        Answer::status(it.json()["key"].as_str().unwrap().parse().unwrap()).body("annika").behind(&held)
    })
    .await;
    let pool = Pool::start(&stack, launch(&stack).set("log_level", "debug").set("retry_delays", "1ms"), 1).await;
    let api = pool.producer();
    api.patch("/api/app", json!({"callbackUrl": phone.url("/outcomes")})).await.expect(200);
    api.put("/api/templates/hello", json!({"title": "{{ contact.id }}", "content": "Hi"})).await.expect(201);
    api.put(ANNIKA, json!({"to": {"webhook": phone.url("/annika")}})).await.expect(201);
    let mut ids = Vec::new();
    for status in ["200", "400", "500"] {
        let fields = hers(
            json!({"key": status, "template": "hello", "title": null, "then": [{"after": "0s", "channel": "inbox"}]}),
        );
        ids.push(text(&api.post(NOTIFICATIONS, fields).await.expect(201)["id"]));
    }
    phone.wait_for(3).await;
    assert_eq!(
        api.delete(ANNIKA).await.expect(200),
        json!({"app": "default", "contact": true, "notifications": 3, "cancelled": 0, "uncertain": 3})
    );
    gate.open();

    for (id, expected) in
        ids.iter().zip([json!(["SENT", null]), json!(["CANCELLED", "erased"]), json!(["CANCELLED", "erased"])])
    {
        assert_eq!(pick(&ended(api, id).await, &["status", "reason"]), expected);
    }
    assert_eq!((traces(&stack, &pool).await, phone.count()), (Vec::new(), 3));
    assert_eq!(stack.database().number("SELECT count(*) FROM notification").await, 3);
}
