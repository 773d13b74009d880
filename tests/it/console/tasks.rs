//! What an operator does in the console. The browser is in Tokyo, and the server is not.

use fantoccini::key::Key;
use serde_json::json;
use testbed::{Answer, Proxy, Receiver, Stack};

use super::{ADMIN_KEY, closed_window, launch, schedule, tab::Tab};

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
    let token = punctual.post("/api/tokens", json!({"owner": "ann", "channel": "log"})).await.expect(201);
    tab.enter(token["token"].as_str().unwrap()).await;
    tab.reads("[role=alert]", "That is a browser token").await;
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
    let is_second_page = "document.querySelectorAll('tbody tr').length === 11";
    tab.until(is_second_page).await;
    for go_back in ["history.back()", "document.querySelector('.back').click()"] {
        tab.click("tbody a").await;
        tab.reads("h1", "Notification").await;
        tab.until("document.querySelector('.verdict')").await;
        tab.run(go_back).await;
        tab.until(is_second_page).await;
    }
    let as_shown = format!("{}/a?…", receiver.address());
    for wanted in [id, &receiver.url("/a?t=s3cret"), &as_shown, "order/42"] {
        tab.go("failures").await;
        tab.press("/").await;
        tab.enter(wanted).await;
        assert!(!tab.reads("tbody", "Pay now").await.contains("Other"));
    }
    for _ in 0..30 {
        if tab.run("document.activeElement.innerText").await != "Pay now" {
            tab.press(&Key::Tab).await;
        }
    }
    tab.enter("").await;
    tab.reads(".verdict", "Failed after 2 attempts\n\nThe receiver has nothing at this URL").await;
    let story = tab.reads(".timeline", "Attempt 2 failed").await;
    assert!(story.find("http_503").unwrap() < story.find("http_410").unwrap(), "{story}");
    assert!(!tab.reads("main", "order/42").await.contains("s3cret"));

    tab.click("[data-key=retry]").await;
    tab.lose_next_answer().await;
    tab.click("dialog [type=submit]").await;
    tab.reads("dialog", "No answer came").await;
    tab.confirm().await;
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
    tab.reads(".field [role=alert]", "Delay: ").await;
    assert_eq!(tab.run("document.activeElement.matches('[name=delay][aria-invalid]')").await, true);

    let pick = async |time: &str| tab.pick("[name=triggerTime]", time).await;
    tab.click("[value=triggerTime]").await;
    pick("2037-03-01T09:00").await;
    tab.submit().await;
    tab.reads(".verdict", "Mar 1, 2037, 09:00:00").await;
    let stored = async || punctual.get("/api/notifications").await.expect(200)["items"][0].clone();
    assert_eq!(stored().await["triggerTime"], "2037-03-01T00:00:00.000Z");

    tab.click("[data-key=move]").await;
    pick("2037-03-02T18:30").await;
    tab.confirm().await;
    assert_eq!(stored().await["triggerTime"], "2037-03-02T09:30:00.000Z");
    tab.click("[data-key=cancel]").await;
    tab.press(&Key::Escape).await;
    tab.until("!document.querySelector('dialog') && document.activeElement.dataset.key === 'cancel'").await;
    assert_eq!(stored().await["status"], "PENDING");
    tab.click("[data-key=cancel]").await;
    tab.confirm().await;
    tab.reads(".verdict", "Cancelled").await;
    tab.reads(".timeline", "Was scheduled for\nMar 2, 2037, 18:30:00").await;
    tab.reads(".facts", "Cancelled by\nadmin").await;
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
    tab.reads("#toasts", "4 notifications were moved").await;
    assert_eq!(punctual.wait_for_status(&later[0], "PENDING").await["triggerTime"], "2037-03-01T07:00:00.000Z");
    tab.click("[data-key=cancel]").await;
    tab.reads("dialog", "Cancel 5 unsent").await;
    tab.confirm().await;
    tab.reads(".campaign", "Cancelled\n5\n100% of 8 finished").await;
}

#[tokio::test]
async fn a_schedule_is_made_by_days_and_a_time_edited_paused_and_deleted() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("new?when=repeat").await;
    tab.fill("[name=content]", "Stand up").await;
    for day in ["tue", "wed", "thu"] {
        tab.click(&format!("[name=days][value={day}]")).await;
    }
    tab.pick("[name=at]", "07:30").await;
    let preview = tab.reads(".preview", "Mon and Fri at 07:30").await;
    assert!(preview.contains("Fri, ") && preview.contains("07:30:00 (Asia/Tokyo)"), "{preview}");
    tab.submit().await;
    tab.reads("tbody", "default\nMon and Fri at 07:30\nAsia/Tokyo").await;
    let stored = async || punctual.get("/api/schedules").await.expect(200)["items"][0].clone();
    assert_eq!(stored().await["cron"], "30 7 * * mon,fri");

    tab.click("[data-key=edit]").await;
    tab.click("[name=repeat][value=every]").await;
    tab.fill("[name=content]", "Stretch").await;
    tab.fill("[name=every]", "6h").await;
    tab.reads(".preview", "in 6 hr").await;
    assert_eq!(stored().await["every"], json!(null));
    tab.submit().await;
    tab.reads("tbody", "Stretch").await;
    assert_eq!([&stored().await["cron"], &stored().await["every"]], [&json!(null), &json!("6h")]);

    // The second click lands where Pause was.
    tab.click("tbody .actions button").await;
    tab.reads("tbody", "Resume").await;
    tab.click("tbody .actions button").await;
    tab.reads("dialog", "Resume this schedule?").await;
    assert_eq!(stored().await["status"], "PAUSED");
    tab.press(&Key::Escape).await;
    tab.carry_out("delete").await;
    tab.reads("main", "No schedules yet").await;
}

#[tokio::test]
async fn run_now_says_when_it_will_go_if_the_window_is_closed() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let window = closed_window();
    let request = json!({"content": "a", "every": "7d", "timeZone": "UTC", "window": window});
    punctual.post("/api/schedules", request).await.expect(201);
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("schedules").await;
    tab.reads("tbody", &format!("Window {}–", window["from"].as_str().unwrap())).await;
    tab.carry_out("run").await;
    tab.reads("#toasts .warn", "Its window is closed, so it will go").await;
    tab.click("#toasts a").await;
    tab.reads(".verdict", "outside its window").await;
    tab.go("schedules").await;
    tab.click("[data-key=pause-schedule]").await;
    tab.reads("dialog", "1 firing that is still to be sent is cancelled").await;
}
