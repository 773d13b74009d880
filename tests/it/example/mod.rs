//! The example frontend, in a browser whose zone is not the server's.

mod bell;
pub mod npm;
mod site;

use punctual_channels::generate_vapid_keys;
use serde_json::json;
use site::{BROWSER_ZONE, CONFIG, Site};
use testbed::{Launch, Receiver, eventually};

const MARKUP: &str = "<img src=x onerror=alert(1)> 站起来";

/// On the browser's clock.
fn an_hour_ago() -> String {
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    time.in_tz(BROWSER_ZONE).unwrap().strftime("%Y-%m-%dT%H:%M").to_string()
}

#[tokio::test]
async fn a_page_schedules_lists_moves_and_cancels_in_the_browsers_zone() {
    let mut site = Site::open(|launch| launch.set("token_quota", 2), &[]).await;
    site.schedule("Dentist", "2077-03-01T09:00").await;
    site.wait_for("#upcoming .when", &["Monday, Mar 1, 2077, 9:00 AM"]).await;
    site.schedule(MARKUP, "2077-03-02T00:30").await;
    site.wait_for("#upcoming .content", &["Dentist", MARKUP]).await;
    let dentist = site.stored().await.remove(0);
    assert_eq!(dentist["triggerTime"], "2077-03-01T00:00:00.000Z");
    assert_eq!((&dentist["timeZone"], &dentist["app"]), (&json!(BROWSER_ZONE), &json!("reminders")));

    site.schedule("One too many", "2077-03-03T09:00").await;
    site.wait_for_problem("#problem", "the limit is 2").await;
    assert_eq!(site.stored().await.len(), 2);

    site.click("#upcoming .move").await;
    assert_eq!(site.run("return document.querySelector('#new-time').value", json!([])).await, "2077-03-01T09:00");
    site.fill("#new-time", "2077-07-01T18:45").await;
    site.click("#move .primary").await;
    site.wait_for("#upcoming .content", &[MARKUP, "Dentist"]).await;
    let moved = site.stored().await.remove(1);
    assert_eq!((&moved["id"], &moved["triggerTime"]), (&dentist["id"], &json!("2077-07-01T09:45:00.000Z")));

    site.click("#upcoming .cancel").await;
    site.wait_for("#finished .content", &[MARKUP]).await;
    assert_eq!(site.stored().await[0]["status"], "CANCELLED");

    site.schedule("In the wrong year", "2020-01-01T09:00").await;
    site.wait_for_problem("#problem", "over 24 hours").await;
    for (content, is_meant) in [("A slip", false), ("Overdue", true)] {
        site.schedule(content, &an_hour_ago()).await;
        site.answer_about_past(is_meant).await;
    }
    site.wait_for("#finished .status", &["sent", "cancelled"]).await;
    assert_eq!(site.stored().await.len(), 3);
    site.punctual.wait_for_log("Overdue").await;

    site.visit().await;
    site.wait_for("#upcoming .content", &["Dentist"]).await;

    site.browser.delete_all_cookies().await.unwrap();
    site.visit().await;
    site.schedule("Another user's", "2077-03-01T09:00").await;
    site.wait_for("li .content", &["Another user's"]).await;

    site.punctual.kill();
    site.wait_for_problem("#offline", "does not answer").await;
    site.punctual.restart().await;
    site.wait_for("#offline", &[""]).await;

    let session = || site.backend.request("POST", "/session");
    session().body("{").await.expect(400);
    session().body(" ".repeat(9000)).await.expect(413);
    site.backend.get("/backend/server.mjs").await.expect(404);
}

#[tokio::test]
async fn subscribing_sends_reminders_to_the_push_service_and_the_worker_shows_a_push() {
    let (keys, push_service) = (generate_vapid_keys(), Receiver::start().await);
    let readme = include_str!("../../../examples/reminders/README.md");
    let config = CONFIG.to_owned() + readme.split_once("```toml").unwrap().1.split_once("```").unwrap().0;
    let with_push = |launch: Launch| launch.config(config).env("VAPID_PRIVATE_KEY", &keys.private_key);
    let site = Site::open(with_push, &[("VAPID_PUBLIC_KEY", &keys.public_key)]).await;
    let origin = site.backend.url("");
    site.schedule("Dentist", "2077-03-01T09:00").await;
    site.wait_for("#upcoming .content", &["Dentist"]).await;

    // Chromium subscribes only with Google's push service, so this one call answers with the stand-in.
    let subscription = json!({
        "endpoint": push_service.url("/push/1"),
        "keys": {"p256dh": generate_vapid_keys().public_key, "auth": "AAAAAAAAAAAAAAAAAAAAAA"},
    });
    let stand_in = "PushManager.prototype.subscribe = async options => (window.asked = options, arguments[0])";
    site.run(stand_in, json!([subscription])).await;
    site.devtools("Browser.grantPermissions", json!({"origin": origin, "permissions": ["notifications"]})).await;
    site.click("#subscribe").await;
    eventually("the earlier reminder is readdressed", async || site.stored().await[0]["to"] == subscription).await;
    assert_eq!(site.run("return window.asked.applicationServerKey", json!([])).await, keys.public_key);

    site.schedule("Overdue", &an_hour_ago()).await;
    site.answer_about_past(true).await;
    let push = push_service.wait_for(1).await.remove(0);
    assert!(push.header("authorization").unwrap().ends_with(&keys.public_key));

    site.devtools("ServiceWorker.enable", json!({})).await;
    let shown = "return navigator.serviceWorker.ready.then(worker => worker.getNotifications())
        .then(all => all.map(({tag, title, body}) => [tag, title, body]).sort())";
    let once_each = json!([["a", "Reminder", "Stand up"], ["b", "Reminder", MARKUP]]);
    // Chromium forgets a notification that it is about to show when the list is read, so each look repeats the pushes.
    eventually("each push is shown once, however often it comes", async || {
        let listed = site.run(shown, json!([])).await;
        for (id, content) in [("a", "Stand up"), ("a", "Stand up"), ("b", MARKUP)] {
            let data = json!({"id": id, "title": null, "content": content, "data": null}).to_string();
            // A new profile numbers its registrations from 0.
            let message = json!({"origin": origin, "registrationId": "0", "data": data});
            site.devtools("ServiceWorker.deliverPushMessage", message).await;
        }
        listed == once_each
    })
    .await;
}

#[tokio::test]
async fn the_page_outlives_its_token_and_its_suggested_time_moves_on() {
    let site = Site::open(|launch| launch, &[("TOKEN_TTL", "2s")]).await;
    // This token is made after the page's, so the page's has expired by the time that it has.
    let session = site.backend.post("/session", json!({"subscription": null})).await.expect(200);
    let later = site.punctual.with_key(session["token"].as_str().unwrap());
    eventually("a token expires", async || later.get("/api/notifications").await.json["code"] == "token_expired").await;
    site.schedule("Dentist", "2077-03-01T09:00").await;
    site.wait_for("#upcoming .content", &["Dentist"]).await;
    site.wait_for("#problem", &[""]).await;

    site.run("Date.now = () => Date.parse('2078-01-01T00:00Z')", json!([])).await;
    let suggested = async || site.run("return document.querySelector('#time').value", json!([])).await;
    eventually("the suggested time follows the clock", async || suggested().await == "2078-01-01T09:02").await;
}

#[tokio::test]
async fn the_one_just_sent_is_listed_however_many_later_ones_were_cancelled() {
    let site = Site::open(|launch| launch, &[]).await;
    let owner = site.app.get("/api/contacts").await.expect(200)["items"][0]["id"].as_str().unwrap().to_owned();
    let add = async |content: &str, delay: &str| {
        let reminder = json!({"content": content, "delay": delay, "shared": true});
        site.app.post("/api/notifications", reminder).query("owner", &owner).await.expect(201)
    };
    for _ in 0..6 {
        let id = add("Later", "1d").await["id"].as_str().unwrap().to_owned();
        site.app.delete(&format!("/api/notifications/{id}")).await.expect(200);
    }
    add("Just now", "0s").await;
    site.wait_for("#finished .content", &["Just now", "Later", "Later", "Later", "Later"]).await;
}
