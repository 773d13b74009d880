//! Steering a campaign from its card.

use serde_json::json;
use testbed::{Answer, Gate, Receiver, Stack};

use super::{launch, schedule, tab::Tab};

#[tokio::test]
async fn any_campaign_is_reached_paused_corrected_paced_moved_with_a_warning_and_resumed() {
    let (stack, receiver) = (Stack::sqlite().await, Receiver::start().await);
    let punctual = launch(&stack).start().await;
    let near: Vec<_> =
        (10..35).map(|n| json!({"content": "a", "delay": "30m", "group": format!("near-{n}")})).collect();
    punctual.post("/api/notifications/batch", json!({"notifications": near})).await.expect(201);
    schedule(&punctual, "", 3, json!({"content": "Old", "delay": "1h", "group": "sale", "to": receiver.url("/a")}))
        .await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("campaigns").await;
    assert!(!tab.reads("main", "See all by name").await.contains("sale"));
    tab.click("a[href*='order=name']").await;
    tab.click("#next-page").await;
    tab.reads("main", "sale").await;
    tab.go("campaigns?search=sa").await;
    tab.click("[data-key=pause]").await;
    tab.reads(".campaign .badge", "Paused").await;
    for (button, field, text) in [("correct", "content", "New"), ("pace", "rate", "50/s")] {
        tab.click(&format!("[data-key={button}]")).await;
        tab.fill(&format!("dialog [name={field}]"), text).await;
        assert_eq!(tab.violations().await, json!([]));
        tab.confirm().await;
    }
    tab.reads(".campaign", "At most 50/s").await;

    tab.click("[data-key=shift]").await;
    tab.fill("[name=by]", "-2h").await;
    tab.enter("").await;
    tab.reads("dialog", "Nothing has been done yet").await;
    tab.reads("dialog .warn", "3 have times that have passed").await;
    tab.click("#accept").await;
    tab.confirm().await;
    tab.click(".legend a").await;
    tab.click("tbody a").await;
    tab.reads(".verdict", "Its campaign is paused").await;
    assert_eq!(receiver.count(), 0);

    tab.go("campaigns?search=sale").await;
    tab.carry_out("resume").await;
    tab.reads(".campaign", "Sent\n3\n100% of 3 finished").await;
    assert_eq!(receiver.arrivals()[0].json()["content"], "New");
}

#[tokio::test]
async fn a_cancel_says_what_may_have_arrived_and_names_the_schedule_that_feeds_the_group() {
    let (stack, gate) = (Stack::sqlite().await, Gate::default());
    let held = gate.clone();
    let slow = Receiver::answering(move |_| Answer::ok().behind(&held)).await;
    let silent = Receiver::answering(|_| Answer::reset()).await;
    let punctual = launch(&stack).set("retry_delays", "1h").set("send_timeout", "5m").start().await;
    schedule(&punctual, "", 5, json!({"content": "a", "delay": "0s", "group": "news", "to": slow.url("/a")})).await;
    let unanswered = schedule(&punctual, "", 1, json!({"content": "b", "delay": "0s", "to": silent.url("/a")})).await;
    let feeder = json!({"content": "Daily news", "every": "1d", "group": "news"});
    punctual.post("/api/schedules", feeder).await.expect(201);
    slow.wait_for(5).await;

    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("campaigns").await;
    tab.carry_out("cancel").await;
    let outcome = tab.reads("#toasts .warn", "5 were stopped during or after an attempt, and may have arrived").await;
    assert!(outcome.contains("“Daily news” goes on adding") && !outcome.contains("0 notifications"), "{outcome}");
    gate.open();
    tab.reads(".campaign", "Sent\n5\n5 so far, and more to come").await;
    tab.click("[data-key=pause-schedule]").await;
    tab.reads(".campaign", "100% of 5 finished").await;
    assert_eq!(punctual.get("/api/schedules").await.expect(200)["items"][0]["status"], "PAUSED");

    tab.go(&format!("notifications/{}", unanswered[0])).await;
    tab.reads(".verdict", "Next attempt").await;
    tab.carry_out("cancel").await;
    tab.reads("#toasts .warn", "may have arrived already").await;
    tab.reads(".verdict", "Cancelled").await;
}

#[tokio::test]
async fn owners_groups_are_joined_to_be_resumed_and_personal_data_is_not_offered_as_a_correction() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    for owner in ["ann", "bob"] {
        let row = json!({"content": "Hi", "delay": "1h", "group": "star", "data": {"name": owner}});
        schedule(&punctual, &format!("?owner={owner}"), 1, row).await;
    }
    punctual.post("/api/groups/star/pause?owner=*", json!({})).await.expect(200);
    let tab = Tab::open(&punctual, "en-US").await;
    tab.go("campaigns?owners=joined").await;
    tab.carry_out("resume").await;
    assert_eq!(punctual.get("/api/groups/star?owner=ann").await.expect(200)["paused"], false);

    tab.click("[data-key=correct]").await;
    tab.until("document.querySelector('[name=content]')?.value === 'Hi'").await;
    assert_eq!(tab.run("document.querySelector('[name=data]').value").await, "");
    tab.pick("[name=data]", r#"{"name": "all"}"#).await;
    tab.activate("dialog [type=submit]").await;
    tab.reads("dialog .warn", "They differ in: Data").await;
    tab.reads("dialog", "Nothing has been done yet").await;
}
