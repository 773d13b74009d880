//! What an operator does in the console. The browser is in Tokyo, and the server is not.

use fantoccini::{Locator, key::Key};
use serde_json::json;
use testbed::{Answer, Proxy, Receiver, Stack};

use super::{ADMIN_KEY, launch, schedule, tab::Tab};

#[tokio::test]
async fn a_key_signs_in_and_an_app_sees_only_its_own_until_its_key_is_revoked() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).start().await;
    let key = punctual.post("/api/keys", json!({"app": "shop"})).await.expect(201);
    schedule(&punctual, "", 1, json!({"content": "Another app's", "delay": "1h"})).await;
    schedule(&punctual, "?app=shop", 1, json!({"content": "The shop's own", "delay": "1h"})).await;

    let tab = Tab::open(&punctual, "en-US").await;
    assert_eq!(tab.violations().await, json!([]));
    tab.enter("a guess").await;
    tab.reads("[role=alert]", "That key is not valid").await;
    tab.enter(ADMIN_KEY).await;
    tab.reads("main", "Nothing is overdue").await;
    tab.click("#sign-out").await;
    assert_eq!(tab.run("sessionStorage.length + localStorage.length").await, 0);

    tab.enter(key["secret"].as_str().unwrap()).await;
    assert!(!tab.reads("body", "The shop's own").await.contains("Another app's"));
    assert!(!tab.reads("nav", "Failures").await.contains("Overview"));
    punctual.delete(&format!("/api/keys/{}", key["id"].as_str().unwrap())).await;
    tab.reads("main", "mistyped or revoked").await;
}

#[tokio::test]
async fn the_overview_follows_the_consumers_the_backlog_the_database_and_the_server() {
    let stack = Stack::table().await;
    let mut proxy = Proxy::to(stack.database().url()).await;
    let mut producer = launch(&stack).role("producer").set("database_url", proxy.url()).start().await;
    let tab = Tab::open(&producer, "en-US").await;
    tab.reads(".verdict", "No consumer is running").await;
    schedule(&producer, "", 7, json!({"content": "a", "triggerTime": "now"})).await;
    tab.reads(".figures", "Overdue now\n7").await;

    let _consumer = launch(&stack).role("consumer").start().await;
    tab.reads(".legend", "Sent\n7").await;
    for (lateness, verdict, figure) in [(4, "Everything is on time", "4 ms"), (2500, "recent sends were late", "2.5 s")]
    {
        stack.database().execute(&format!("UPDATE delivery SET lateness = {lateness}")).await;
        tab.reads(".verdict", &format!("{verdict}\n\n99% of the last 7 sends started within {figure}")).await;
    }
    tab.reads(".rows", "7 sent").await;
    tab.run("document.querySelector('.plot').focus()").await;
    tab.press(&Key::Home).await;
    tab.reads(".legend", "Sent\n0").await;

    proxy.refuse().await;
    tab.reads(".verdict", "The database does not answer").await;
    producer.kill();
    tab.reads("[role=alert]", "punctual does not answer").await;
}

#[tokio::test]
async fn a_failed_one_is_found_by_keyboard_explained_and_retried() {
    let stack = Stack::sqlite().await;
    let receiver = Receiver::answering(|arrival| Answer::status([503, 410, 200][arrival.index])).await;
    let punctual = launch(&stack).set("retry_delays", "1s").start().await;
    let request =
        json!({"content": "Pay now", "triggerTime": "now", "key": "order/42", "to": receiver.url("/a?t=s3cret")});
    let id = &schedule(&punctual, "", 1, request).await[0];
    schedule(&punctual, "", 60, json!({"content": "Other", "delay": "1h"})).await;
    punctual.wait_for_status(id, "FAILED").await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("notifications").await;
    tab.click("#next-page").await;
    tab.until("document.querySelectorAll('tbody tr').length === 11").await;
    for wanted in [id, &receiver.url("/a?t=s3cret"), "order/42"] {
        tab.go("failures").await;
        tab.press("/").await;
        tab.enter(wanted).await;
        assert!(!tab.reads("tbody", "Pay now").await.contains("Other"));
    }
    for _ in 0..20 {
        if tab.run("document.activeElement.innerText").await != "Pay now" {
            tab.press(&Key::Tab).await;
        }
    }
    tab.enter("").await;
    tab.reads(".verdict", "Failed after 2 attempts\n\nThe receiver has nothing at this URL").await;
    let story = tab.reads(".timeline", "Attempt 2 failed").await;
    assert!(story.find("http_503").unwrap() < story.find("http_410").unwrap(), "{story}");
    assert!(!tab.reads("main", "order/42").await.contains("s3cret"));

    tab.click("#retry").await;
    tab.reads(".verdict", "That took 3 attempts").await;
}

#[tokio::test]
async fn one_is_scheduled_moved_and_cancelled_in_the_browsers_zone() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).set("time_zone", "America/New_York").start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("notifications").await;
    tab.reads("main", "No notifications yet").await;
    tab.go("new").await;
    tab.fill("[name=content]", "Stand up").await;
    tab.fill("[name=delay]", "soon").await;
    tab.enter("").await;
    tab.reads("[role=alert]", "delay").await;
    assert_eq!(tab.run("document.activeElement.matches('[name=delay][aria-invalid]')").await, true);

    // The keys of a date picker differ by locale, so its value is set whole.
    let pick =
        async |time: &str| tab.run(&format!("document.querySelector('[name=triggerTime]').value = '{time}'")).await;
    tab.click("[value=triggerTime]").await;
    pick("2037-03-01T09:00").await;
    tab.click("main button.primary").await;
    tab.reads(".verdict", "Mar 1, 2037, 09:00:00").await;
    let stored = async || punctual.get("/api/notifications").await.expect(200)["items"][0].clone();
    assert_eq!(stored().await["triggerTime"], "2037-03-01T00:00:00.000Z");

    tab.click("#move").await;
    pick("2037-03-02T18:30").await;
    tab.confirm().await;
    assert_eq!(stored().await["triggerTime"], "2037-03-02T09:30:00.000Z");
    tab.click("#cancel").await;
    tab.press(&Key::Escape).await;
    tab.until("!document.querySelector('dialog') && document.activeElement.id === 'cancel'").await;
    assert_eq!(stored().await["status"], "PENDING");
    tab.click("#cancel").await;
    tab.confirm().await;
    tab.reads(".verdict", "Cancelled").await;
    assert_eq!(stored().await["status"], "CANCELLED");
}

#[tokio::test]
async fn a_group_of_failures_is_replayed_and_the_rest_of_a_campaign_is_moved_and_cancelled() {
    let stack = Stack::sqlite().await;
    let mended = Receiver::answering(|arrival| Answer::status(if arrival.index < 3 { 403 } else { 200 })).await;
    let gone = Receiver::answering(|_| Answer::status(410)).await;
    let punctual = launch(&stack).start().await;
    let sale = |to: String, time: &str| json!({"content": "a", "group": "sale/50%", "triggerTime": time, "to": to});
    schedule(&punctual, "?app=shop", 3, sale(mended.url("/a"), "now")).await;
    schedule(&punctual, "?app=shop", 1, sale(gone.url("/a"), "now")).await;
    let later = schedule(&punctual, "?app=shop", 4, sale(gone.url("/a"), "2037-03-01T09:00Z")).await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("failures").await;
    tab.reads("main", "4 notifications have failed").await;
    tab.click(".failure button").await;
    tab.reads("dialog", "Retry 3 notifications?").await;
    tab.confirm().await;
    mended.wait_for(6).await;
    assert!(!tab.reads("main", "1 notification has failed").await.contains("http_403"));

    tab.go("campaigns").await;
    tab.reads(".campaign", "Sent\n3\nFailed\n1\nPending\n4\n50% of 8 finished").await;
    tab.click("[data-key=shift]").await;
    tab.enter("-2h").await;
    tab.reads("#toasts", "4 notifications were changed").await;
    assert_eq!(punctual.wait_for_status(&later[0], "PENDING").await["triggerTime"], "2037-03-01T07:00:00.000Z");
    tab.click("[data-key=cancel]").await;
    tab.reads("dialog", "Cancel 5 unsent").await;
    tab.confirm().await;
    tab.reads(".campaign", "Cancelled\n5\n100% of 8 finished").await;
}

#[tokio::test]
async fn a_schedule_is_previewed_made_paused_and_deleted() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("new?when=cron").await;
    tab.fill("[name=content]", "Happy new year").await;
    tab.fill("[name=cron]", "30 7 1 1 *").await;
    tab.reads(".preview", "07:30:00").await;
    tab.enter("").await;
    tab.reads("tbody .firings", "Jan 1").await;
    let stored = async || punctual.get("/api/schedules").await.expect(200)["items"][0].clone();
    assert!(stored().await["nextTimes"][0].as_str().unwrap().ends_with("-12-31T22:30:00.000Z"));

    tab.click("[data-action=pause]").await;
    tab.reads("tbody", "Resume").await;
    assert_eq!(stored().await["status"], "PAUSED");
    tab.click("[data-action=delete]").await;
    tab.confirm().await;
    tab.reads("main", "No schedules yet").await;
}

#[tokio::test]
async fn a_file_is_refused_by_line_or_previewed_before_anything_is_saved() {
    let (stack, folder) = (Stack::sqlite().await, tempfile::tempdir().unwrap());
    let punctual = launch(&stack).start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    let choose = async |name: &str, time: &str| {
        let file = folder.path().join(name);
        std::fs::write(&file, format!("\u{feff}Content;Trigger Time\n你好;2037-03-01 09:00\nHello;{time}\n")).unwrap();
        let picker = tab.browser.find(Locator::Css("[type=file]")).await.unwrap();
        picker.send_keys(file.to_str().unwrap()).await.unwrap();
    };
    tab.go("import").await;
    choose("bad.csv", "03/04/2037 09:00").await;
    tab.reads(".notice li", "Line 3").await;
    choose("good.csv", "2037-04-03 09:00").await;
    assert!(tab.reads("tbody", "你好").await.contains("Mar 1, 2037, 09:00:00"));
    assert_eq!(tab.violations().await, json!([]));
    assert_eq!(stack.database().number("SELECT count(*) FROM notification").await, 0);

    tab.click("#import").await;
    tab.reads("#toasts", "2 notifications were scheduled").await;
    let saved = punctual.get("/api/notifications").await.expect(200);
    assert_eq!(saved["items"][0]["triggerTime"], "2037-03-01T00:00:00.000Z");
}

#[tokio::test]
async fn a_file_in_a_legacy_encoding_is_previewed_once_that_is_chosen() {
    let (punctual, folder) = (launch(&Stack::sqlite().await).start().await, tempfile::tempdir().unwrap());
    let (tab, file) = (Tab::open(&punctual, "en-US").await, folder.path().join("gbk.csv"));
    std::fs::write(&file, encoding_rs::GBK.encode("content,delay\n提醒,1h\n").0).unwrap();
    tab.go("import").await;
    tab.browser.find(Locator::Css("[type=file]")).await.unwrap().send_keys(file.to_str().unwrap()).await.unwrap();
    tab.reads(".notice li", "Line 2").await;
    tab.browser.find(Locator::Css("[name=encoding]")).await.unwrap().select_by_value("gbk").await.unwrap();
    tab.reads("tbody", "提醒").await;
}
