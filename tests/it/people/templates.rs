//! Templates are checked at submission and rendered at sending.

use serde_json::json;
use testbed::{Mailpit, Receiver, Stack, eventually};

use super::*;

testbed::on_both_databases!(
    a_bad_edit_is_retried_and_a_correction_reaches_what_waits,
    a_template_cannot_be_deleted_while_anything_could_use_it,
    one_that_grows_without_end_fails_alone,
);

const VISIT: &str = "/api/templates/visit";

#[tokio::test]
async fn a_mail_is_in_its_contacts_language_and_zone_and_their_data_stays_text() {
    let (stack, mailpit) = (Stack::sqlite().await, Mailpit::start().await.unwrap());
    let api = with_mail(&stack, &mailpit).start().await;
    let german = json!({
        "title": "Hallo {{ contact.data.name }}",
        "content": "Bis {{ event.time | datetime('%A %H:%M') }}",
        "html": "<p>{{ contact.data.name }}</p>",
    });
    api.put(VISIT, json!({"content": "See you", "locales": {"de": german}})).await.expect(201);
    let name = "<b>{{ 7 * 7 }}</b>\r\nBcc: eve@example.com";
    let ann = json!({"to": {"mail": "ann@example.com"}, "timeZone": "Europe/Vienna", "locale": "de-AT", "data": {"name": name}});
    api.put(ANN, ann).await.expect(201);
    let reminder =
        json!({"before": "9000d", "ifPast": "send", "contact": "ann", "channel": "mail", "template": "visit"});
    let event =
        api.put("/api/events/visit", json!({"time": "2037-03-02T09:00Z", "reminders": [reminder]})).await.expect(201);

    let mail = &mailpit.wait_for(1).await[0];
    let subject = text(&mail["Subject"]);
    assert!(
        subject.starts_with("Hallo <b>{{ 7 * 7 }}</b> ") && subject.ends_with(" Bcc: eve@example.com"),
        "{subject}"
    );
    assert_eq!((text(&mail["Text"]).trim(), &mail["Bcc"]), ("Bis Montag 10:00", &json!([])));
    assert!(text(&mail["HTML"]).starts_with("<p>&lt;b&gt;{{ 7 * 7 }}&lt;"), "{mail}");
    let row = ended(&api, &text(&event["notifications"][0]["id"])).await;
    assert_eq!(pick(&row, &["content", "sentTo"]), json!([null, "ann@example.com"]));
    assert!(text(&row["sentTitle"]).starts_with("Hallo <b>"));

    let preview = async |body| api.post("/api/templates/visit/preview", body).await;
    let in_german = preview(json!({"contact": "ann", "triggerTime": "2037-03-03T08:15"})).await.expect(200);
    assert_eq!(pick(&in_german, &["content", "locale"]), json!(["Bis Dienstag 08:15", "de"]));
    assert_eq!(preview(json!({"contact": "ann", "locale": "fr"})).await.expect(200)["content"], "See you");
    assert!(problem(preview(json!({"locale": "de"})).await, 400, "template_error").contains("contact"));
}

#[tokio::test]
async fn what_is_wrong_at_submission_is_refused_by_cause_and_content_is_never_a_template() {
    let (api, phone) = (launch(&Stack::sqlite().await).unset("public_url").start().await, Receiver::start().await);
    for (body, field, cause) in [
        (json!({"title": "Hello"}), "content", "missing"),
        (json!({"content": "{% if %}"}), "content", "line 1"),
        (json!({"content": "x", "locales": {"de": {"content": "{{ dta.x }}"}}}), "locales.de.content", "data"),
        (json!({"content": "x", "locales": {"German": {}}}), "locales.German", "language tag"),
    ] {
        refused(api.put(VISIT, body).await, field, cause);
    }
    api.put(VISIT, json!({"content": "{{ contact.data.name }} owes {{ data.total }}"})).await.expect(201);
    api.put("/api/templates/page", json!({"content": "{{ ackUrl }}"})).await.expect(201);
    for (fields, field, cause) in [
        (json!({"template": "vsit"}), "template", "did you mean \"visit\""),
        (json!({"template": "visit", "data": {"sum": 1}}), "template", "data.total"),
        (json!({"template": "visit", "content": "x"}), "template", "keep one"),
        (json!({"template": "page"}), "template", "PUNCTUAL_PUBLIC_URL"),
        (json!({"then": [{"template": "visit"}]}), "then[0].template", "data.total"),
        (json!({"channel": "inbox", "content": null, "data": {}}), "content", "required"),
    ] {
        refused(api.post(NOTIFICATIONS, for_ann(fields)).await, field, cause);
    }
    refused(
        api.post(NOTIFICATIONS, for_ann(json!({"template": "visit"}))).query("app", "other").await,
        "template",
        "none named",
    );

    assert_eq!(ending(&api, json!({"to": phone.url("/"), "content": "{{ 7 * 7 }}"})).await, "SENT");
    assert_eq!(ending(&api, json!({"to": phone.url("/"), "content": null, "data": {"order": 1}})).await, "SENT");
    let sent: Vec<Value> = phone.arrivals().iter().map(|it| pick(&it.json(), &["content", "data"])).collect();
    assert_eq!(json!(sent), json!([["{{ 7 * 7 }}", null], ["", {"order": 1}]]));
}

async fn a_bad_edit_is_retried_and_a_correction_reaches_what_waits(stack: Stack) {
    let (pool, phone) =
        (Pool::start(&stack, launch(&stack).set("retry_delays", "1h"), 2).await, Receiver::start().await);
    let api = pool.producer();
    api.put(VISIT, json!({"content": "Helo {{ data.name }}"})).await.expect(201);
    let fields = json!({"to": phone.url("/"), "template": "visit", "data": {"name": "Ann"}});
    assert_eq!(ending(api, fields.clone()).await, "SENT");
    let mut later = fields;
    later["delay"] = json!("1h");
    let id = notify(api, later).await;

    api.put(VISIT, json!({"content": "Hello {{ data.nme }}"})).await.expect(200);
    api.patch(&path(&id), json!({"triggerTime": "now"})).await.expect(200);
    eventually("it waits for a retry", async || read(api, &id).await["waitingFor"] == "retry").await;
    let error = read(api, &id).await["lastError"].take();
    assert!(error["code"] == "template_error" && text(&error["message"]).contains("data.nme"), "{error}");

    api.put(VISIT, json!({"content": "Hello {{ data.name }}"})).await.expect(200);
    api.patch(&path(&id), json!({"triggerTime": "now"})).await.expect(200);
    let contents: Vec<Value> = phone.wait_for(2).await.iter().map(|it| it.json()["content"].take()).collect();
    assert_eq!(contents, ["Helo Ann", "Hello Ann"]);
}

async fn a_template_cannot_be_deleted_while_anything_could_use_it(stack: Stack) {
    let api = launch(&stack).start().await;
    api.put(VISIT, json!({"content": "See you"})).await.expect(201);
    assert_eq!(api.get("/api/templates").await.json["items"][0]["name"], "visit");
    for (route, fields) in [
        (NOTIFICATIONS, json!({"template": "visit", "delay": "1d"})),
        (NOTIFICATIONS, json!({"then": [{"template": "visit"}], "delay": "1d"})),
        ("/api/schedules", json!({"template": "visit", "triggerTime": null, "every": "1d"})),
    ] {
        let user = api.post(route, for_ann(fields)).await.expect(201);
        problem(api.delete(VISIT).await, 409, "in_use");
        api.delete(&format!("{route}/{}", text(&user["id"]))).await.expect(200);
    }
    api.delete(VISIT).await.expect(200);
    problem(api.get(VISIT).await, 404, "not_found");
}

async fn one_that_grows_without_end_fails_alone(stack: Stack) {
    let api = launch(&stack).start().await;
    let doubling = format!("{{% set s = contact.data.name %}}{}{{{{ s }}}}", "{% set s = s ~ s %}".repeat(60));
    let looping = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}x";
    api.put(VISIT, json!({"content": "Harmless"})).await.expect(201);
    api.put(ANN, json!({"data": {"name": "Ann"}})).await.expect(201);
    for source in [doubling.as_str(), looping] {
        api.put(VISIT, json!({"content": "Harmless"})).await.expect(200);
        let id = notify(&api, json!({"channel": "inbox", "template": "visit", "delay": "1d"})).await;
        api.put(VISIT, json!({"content": source})).await.expect(200);
        api.patch(&path(&id), json!({"triggerTime": "now"})).await.expect(200);
        assert_eq!(ending(&api, json!({"channel": "inbox"})).await, "SENT");
        assert_eq!(ended(&api, &id).await["lastError"]["code"], "template_error");
    }
    assert_eq!(api.post(NOTIFICATIONS, for_ann(json!({"template": "visit"}))).await.expect(400)["field"], "template");
}
