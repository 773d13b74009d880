//! Forms that say what would happen, do it once, and send back only what was changed.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use testbed::{Answer, Punctual, Receiver, Stack};

use super::{launch, schedule, tab::Tab};

async fn stored(punctual: &Punctual) -> Vec<Value> {
    punctual.get("/api/notifications").await.expect(200)["items"].as_array().unwrap().clone()
}

fn hours_from_now_in_tokyo(hours: i64) -> String {
    let time = Timestamp::now() + SignedDuration::from_hours(hours);
    time.in_tz("Asia/Tokyo").unwrap().strftime("%Y-%m-%dT%H:%M").to_string()
}

#[tokio::test]
async fn a_save_whose_answer_was_lost_is_not_done_twice_and_a_cancelled_key_makes_a_new_one() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let tab = Tab::open(&punctual, "en-US").await;
    for (second_try, outcome) in [("Same", "there is only one"), ("Other", "was carried out after all")] {
        tab.go("new").await;
        tab.fill("[name=content]", "Same").await;
        tab.lose_next_answer().await;
        tab.submit().await;
        tab.reads("[role=alert]", "No answer came").await;
        tab.fill("[name=content]", second_try).await;
        tab.submit().await;
        tab.reads("body", outcome).await;
    }
    assert_eq!(stored(&punctual).await.len(), 2);

    let submit_with_key = async |content: &str| {
        tab.go("new").await;
        tab.fill("[name=content]", content).await;
        tab.pick("[name=key]", "order-7").await;
        tab.submit().await;
    };
    submit_with_key("Pay").await;
    tab.carry_out("cancel").await;
    submit_with_key("Pay").await;
    tab.reads(".verdict", "Will be sent").await;
    assert_eq!(punctual.get("/api/notifications/by-key/order-7").await.expect(200)["status"], "PENDING");
    submit_with_key("Pay").await;
    tab.reads("#toasts .warn", "Nothing new was scheduled").await;
    submit_with_key("Pay up").await;
    tab.reads(".field [role=alert]", "has this key").await;
    assert_eq!(tab.run("document.activeElement.name").await, "key");
    assert_eq!(stored(&punctual).await.len(), 4);
}

#[tokio::test]
async fn a_past_time_is_sent_only_once_its_warning_is_accepted_and_a_refusal_is_in_chinese_at_its_field() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let tab = Tab::open(&punctual, "zh-CN").await;
    tab.go("new?when=triggerTime").await;
    tab.fill("[name=content]", "Late").await;
    tab.pick("[name=expiresAfter]", "soon").await;
    tab.submit().await;
    tab.reads("details .field [role=alert]", "填写有误").await;
    let is_in_view = "((box) => box.top >= 0 && box.bottom <= innerHeight + 1)(document.querySelector('.field [role=alert]').getBoundingClientRect())";
    tab.until(&format!("document.activeElement.name === 'expiresAfter' && {is_in_view}")).await;

    tab.pick("[name=expiresAfter]", "").await;
    for (from, to) in [("08:00", "25:00"), ("", "")] {
        tab.pick("[name='window.from']", from).await;
        tab.pick("[name='window.to']", to).await;
        if !to.is_empty() {
            tab.submit().await;
            tab.until("document.activeElement.matches('[name=\"window.to\"][aria-invalid]')").await;
        }
    }
    tab.pick("[name=triggerTime]", &hours_from_now_in_tokyo(-2)).await;
    tab.submit().await;
    tab.reads(".notice.bad", "尚未执行任何操作").await;
    tab.reads(".notice.warn", "已经过去").await;
    assert_eq!(tab.violations().await, json!([]));
    assert_eq!(stored(&punctual).await.len(), 0);
    tab.click("#accept").await;
    tab.submit().await;
    punctual.wait_for_log("Late").await;
}

#[tokio::test]
async fn what_is_left_alone_in_a_move_or_an_edit_stays_as_it_was() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    // The second 02:30 of that night in Berlin.
    let time = "2037-10-25T01:30:00.000Z";
    let body =
        format!(r#"{{"content": "a\r\nb", "triggerTime": "{time}", "data": {{"order": 12345678901234567891}}}}"#);
    let made = punctual.request("POST", "/api/notifications").body(body).await.expect(201);
    let path = format!("/api/notifications/{}", made["id"].as_str().unwrap());
    let tab = Tab::open_in("Europe/Berlin", &punctual, "en-US").await;
    tab.go(&path["/api/".len()..]).await;
    tab.carry_out("move").await;
    tab.reads("#toasts", "Nothing was changed").await;

    tab.click("[data-key=edit]").await;
    tab.fill("[name=title]", "New").await;
    let data = tab.run("document.querySelector('[name=data]').value").await;
    tab.pick("[name=data]", &data.as_str().unwrap().replace('{', r#"{"paid": true,"#)).await;
    tab.confirm().await;
    let edited = punctual.get(&path).await;
    assert!(edited.text.contains(r#"{"paid":true,"order":12345678901234567891}"#), "{}", edited.text);
    assert_eq!(["title", "content", "triggerTime"].map(|name| edited.json[name].clone()), ["New", "a\r\nb", time]);
}

#[tokio::test]
async fn a_failed_one_is_edited_and_retried_and_an_expired_one_can_only_be_dismissed() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::start().await);
    receiver.answer_with(|arrival| Answer::status(if arrival.parameter("right").is_some() { 200 } else { 410 }));
    let punctual = launch(&stack).start().await;
    let failing = json!({"content": "Old", "delay": "0s", "to": receiver.url("/a"), "expiresAfter": "1h"});
    let ids = schedule(&punctual, "", 2, failing).await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go(&format!("notifications/{}", ids[0])).await;
    tab.click("[data-key=editAndRetry]").await;
    tab.fill("[name=to]", &receiver.url("/a?right=1")).await;
    tab.fill("[name=content]", "Mended").await;
    tab.confirm().await;
    tab.reads(".verdict", "That took 2 attempts").await;
    tab.reads(".facts", "Last changed by\nadmin").await;
    assert_eq!(receiver.wait_for(3).await[2].json()["content"], "Mended");

    punctual.wait_for_status(&ids[1], "FAILED").await;
    stack.database().execute("UPDATE delivery SET expire_time = trigger_time WHERE status = 'FAILED'").await;
    tab.go(&format!("notifications/{}", ids[1])).await;
    tab.reads(".verdict", "cannot be retried").await;
    assert_eq!(tab.reads(".verdict button", "").await, "Dismiss");
    tab.carry_out("dismiss").await;
    tab.reads(".verdict", "Cancelled").await;
}

#[tokio::test]
async fn a_file_is_refused_by_line_corrected_foreseen_and_saved_once() {
    let (stack, folder) = (Stack::sqlite().await, tempfile::tempdir().unwrap());
    let punctual = launch(&stack).start().await;
    let (tab, file) = (Tab::open(&punctual, "en-US").await, folder.path().join("rows.csv"));
    let choose = async |time: &str| {
        let later = "你好;2037-03-01 09:00\n".repeat(20);
        fs::write(&file, format!("\u{feff}Content;Trigger Time\n{later}{}", format!("Hello;{time}\n").repeat(10)))
            .unwrap();
        tab.choose_file(&file).await;
    };
    tab.go("import").await;
    choose("03/04/2037 09:00").await;
    tab.reads(".preview li", "Line 22").await;
    choose(&hours_from_now_in_tokyo(-1)).await;
    tab.reads(".preview", "the last for Sun, Mar 1, 2037, 09:00:00 (Asia/Tokyo)").await;
    tab.reads(".notice.warn", "10 have times that have passed").await;
    assert_eq!(tab.violations().await, json!([]));
    tab.submit().await;
    tab.reads(".notice.bad", "Nothing has been done yet").await;
    assert_eq!(stored(&punctual).await.len(), 0);

    choose("2037-04-03 09:00").await;
    tab.reads(".preview", "Apr 3, 2037").await;
    tab.lose_next_answer().await;
    tab.fill("[name=group]", "march").await;
    tab.click("main .form [type=submit]").await;
    tab.reads(".notice.bad", "No answer came").await;
    tab.submit().await;
    tab.reads("#toasts", "earlier try had got through").await;
    tab.reads(".campaign", "Pending\n30").await;
    let saved = stored(&punctual).await;
    assert_eq!((saved.len(), &saved[0]["triggerTime"]), (30, &json!("2037-03-01T00:00:00.000Z")));
}

#[tokio::test]
async fn a_file_in_a_legacy_encoding_is_previewed_once_that_is_chosen() {
    let (punctual, folder) = (launch(&Stack::sqlite().await).start().await, tempfile::tempdir().unwrap());
    let (tab, file) = (Tab::open(&punctual, "en-US").await, folder.path().join("gbk.csv"));
    fs::write(&file, encoding_rs::GBK.encode("content,delay\n提醒,1h\n").0).unwrap();
    tab.go("import").await;
    tab.choose_file(&file).await;
    tab.reads(".preview li", "Line 2").await;
    tab.pick("[name=encoding]", "gbk").await;
    tab.reads("tbody", "提醒").await;
}

#[tokio::test]
async fn an_edit_that_would_move_a_local_time_into_the_past_is_warned_of() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    for (id, zone) in [("west", "UTC"), ("east", "Asia/Tokyo")] {
        punctual.put(&format!("/api/contacts/{id}"), json!({"timeZone": zone})).await.expect(201);
    }
    // On a clock in UTC, that reading is still seven hours away.
    let request =
        json!({"content": "a", "contact": "west", "channel": "log", "triggerTime": hours_from_now_in_tokyo(-2)});
    let id = schedule(&punctual, "", 1, request).await.remove(0);
    let before = stored(&punctual).await;
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go(&format!("notifications/{id}")).await;
    tab.click("[data-key=edit]").await;
    tab.fill("[name=contact]", "east").await;
    tab.enter("").await;
    tab.reads("dialog", "Nothing has been done yet").await;
    tab.reads("dialog .warn", "has passed, so it would be sent at once").await;
    assert_eq!(stored(&punctual).await, before);
}
