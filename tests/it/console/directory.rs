//! Contacts, templates, channels and keys.

use serde_json::json;
use testbed::{Answer, Receiver, Stack};

use super::{ADMIN_KEY, launch, tab::Tab};

#[tokio::test]
async fn a_contact_is_made_written_to_by_a_previewed_template_and_erased() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::start().await);
    let punctual = launch(&stack).start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    for is_repeat in [false, true] {
        tab.go("contacts").await;
        tab.click("[data-key=new]").await;
        tab.fill("dialog [name=id]", "ann/1?").await;
        tab.fill("[name='to.webhook']", &receiver.url("/ann")).await;
        tab.fill("[name=locale]", "de-AT").await;
        tab.fill("[name=timeZone]", "Europe/Vienna").await;
        tab.pick("[name=data]", if is_repeat { "" } else { r#"{"name": "Ann"}"# }).await;
        tab.click("dialog [type=submit]").await;
        tab.reads("body", if is_repeat { "with this name already" } else { "Their notifications" }).await;
    }

    tab.go("new-template").await;
    tab.fill("[name=name]", "hello").await;
    tab.fill("[name=content]", "Hello {{ contact.data.name").await;
    tab.reads(".preview .bad", "Content: ").await;
    tab.press(" }}.").await;
    tab.fill("#new-language", "de").await;
    tab.enter("").await;
    tab.fill("[name='locales.de.content']", "Hallo {{ contact.data.name }}.").await;
    tab.fill("[name=contact]", "ann/1?").await;
    tab.reads(".preview", "In de\n\nHallo Ann.").await;
    assert_eq!(punctual.get("/api/templates").await.expect(200)["items"], json!([]));
    tab.submit().await;
    tab.reads("tbody", "hello").await;

    tab.go("new").await;
    tab.fill("[name=contact]", "ann/1?").await;
    tab.pick("[name=channel]", "webhook").await;
    tab.pick("[name=template]", "hello").await;
    tab.fill("[name=delay]", "0s").await;
    tab.submit().await;
    assert_eq!(receiver.wait_for(1).await[0].json()["content"], "Hallo Ann.");
    tab.reads(".facts", "Europe/Vienna").await;
    tab.click(".facts a[href*=contacts]").await;
    tab.reads("tbody", "Sent").await;

    tab.click("[data-key=erase]").await;
    tab.fill("dialog [name=id]", "bob").await;
    tab.enter("").await;
    tab.reads("dialog", "Nothing was erased").await;
    tab.fill("dialog [name=id]", "ann/1?").await;
    tab.confirm().await;
    tab.reads("#toasts", "Erased, with 1 notification").await;
    tab.reads("main", "No contact is stored").await;
}

#[tokio::test]
async fn a_key_is_made_for_a_new_app_whose_channel_is_made_and_tested_and_then_the_key_is_revoked() {
    let stack = Stack::sqlite().await;
    let receiver = Receiver::answering(|arrival| Answer::status([403, 200][arrival.index])).await;
    let settings =
        launch(&stack).set("admin_key", ADMIN_KEY).set("secret_key", "a-secret-key-of-the-console-tests-0123");
    let punctual = settings.start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.enter(ADMIN_KEY).await;
    tab.click("nav a[href='#/keys']").await;
    tab.click("[data-key=new]").await;
    tab.fill("dialog [name=app]", "shop").await;
    tab.enter("").await;
    tab.reads("dialog", "Copy it now").await;
    assert_eq!(tab.violations().await, json!([]));
    let shop = punctual.with_key(tab.run("document.querySelector('[name=secret]').value").await.as_str().unwrap());

    tab.go("channels").await;
    tab.pick("[name=app]", "shop").await;
    tab.click("[data-key=new]").await;
    tab.fill("[name=name]", "orders").await;
    tab.fill("[name=settings]", &json!({"url": receiver.url("/orders"), "rate": "50/s"}).to_string()).await;
    tab.confirm().await;
    tab.reads("[data-key=orders]", "50/s").await;
    for outcome in ["The test failed. The receiver refused the request's credentials", "accepted the test"] {
        tab.click("[data-key=orders] [data-key=test]").await;
        tab.confirm().await;
        tab.reads("#toasts", outcome).await;
    }
    tab.click("[data-key=log] [data-key=test]").await;
    tab.confirm().await;
    punctual.wait_for_log("A test from punctual").await;
    assert_eq!(shop.post("/api/channels/log/test", json!({})).await.expect(409)["code"], "not_own");

    tab.go("keys").await;
    tab.carry_out("revoke").await;
    tab.reads("main", "No keys yet").await;
    shop.get("/api/channels").await.expect(401);

    let reference = tab.run("document.querySelector('nav a:last-child').href").await;
    tab.browser.goto(reference.as_str().unwrap()).await.unwrap();
    tab.reads(".info", "Authorization: Bearer KEY").await;
}

#[tokio::test]
async fn an_edit_keeps_what_others_changed_meanwhile_and_brings_no_erased_person_back() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let ann = json!({"to": {"webhook": "https://example.com/old"}, "data": {"plan": "free", "name": "Ann"}});
    punctual.put("/api/contacts/ann", ann).await.expect(201);
    let waiting = json!({"content": "a", "contact": "ann", "channel": "log", "delay": "5h"});
    punctual.post("/api/notifications", waiting).await.expect(201);
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("contacts/ann").await;
    tab.click("[data-key=edit]").await;
    tab.pick("[name=data]", r#"{"plan": "free", "name": "Anna"}"#).await;
    let meanwhile = json!({"to": {"webhook": "https://example.com/new"}, "data": {"plan": "pro"}});
    punctual.patch("/api/contacts/ann", meanwhile.clone()).await.expect(200);
    tab.pick("[name=timeZone]", "Asia/Tokyo").await;
    tab.reads("dialog .warn", "may move into the past").await;
    tab.click("#accept").await;
    tab.confirm().await;
    let stored = punctual.get("/api/contacts/ann").await.expect(200);
    assert_eq!([&stored["to"], &stored["data"]], [&meanwhile["to"], &json!({"plan": "pro", "name": "Anna"})]);

    tab.click("[data-key=edit]").await;
    tab.fill("[name=locale]", "de").await;
    punctual.delete("/api/contacts/ann").await.expect(200);
    tab.enter("").await;
    tab.reads("dialog", "It no longer exists").await;
    punctual.get("/api/contacts/ann").await.expect(404);

    let mut template = json!({"content": "a\r\nb", "locales": {"fr": {"content": "c"}, "it": {"content": "d"}}});
    punctual.put("/api/templates/hello", template.clone()).await.expect(201);
    tab.go("templates/hello").await;
    tab.fill("[name='locales.fr.content']", "Salut").await;
    tab.pick("[name='locales.it.content']", "").await;
    template["locales"]["es"] = json!({"content": "Hola"});
    punctual.put("/api/templates/hello", template).await.expect(200);
    tab.submit().await;
    assert_eq!(tab.reads("tbody td:nth-child(2)", "fr").await, "es, fr");
    let stored = punctual.get("/api/templates/hello").await.expect(200);
    assert_eq!([&stored["content"], &stored["locales"]["fr"]["content"]], ["a\r\nb", "Salut"]);
}
