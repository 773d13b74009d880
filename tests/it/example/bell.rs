//! The example's bell: its inbox, snooze and preferences.

use fantoccini::key::Key;
use serde_json::{Value, json};
use testbed::{eventually, eventually_some};

use super::{MARKUP, site::Site};

const NOTIFICATIONS: &str = "/api/notifications";

/// Opens the page, and waits for the welcome item. Returns the user's id too.
async fn welcomed() -> (Site, String) {
    let site = Site::open(|launch| launch, &[]).await;
    site.wait_for("#unread", &["1"]).await;
    let user = site.app.get("/api/contacts").await.expect(200)["items"][0]["id"].as_str().unwrap().to_owned();
    (site, user)
}

/// Puts an item in an inbox, and waits until it is there.
async fn send(site: &Site, user: &str, title: &str) {
    let item = json!({"channel": "inbox", "contact": user, "title": title, "content": title, "delay": "0s"});
    let made = site.app.post(NOTIFICATIONS, item).await.expect(201);
    site.punctual.wait_for_status(made["id"].as_str().unwrap(), "SENT").await;
}

async fn first_with_status(site: &Site, status: &str) -> Value {
    eventually_some(&format!("a notification is {status}"), async || {
        site.app.get(NOTIFICATIONS).query("status", status).await.expect(200)["items"].get(0).cloned()
    })
    .await
}

async fn open_preferences(site: &Site) {
    site.click("#bell").await;
    site.click("#preferences summary").await;
    site.wait_for("#preferences form:not([hidden]) button", &["Save"]).await;
}

async fn save_preferences(site: &Site) {
    site.click("#preferences .primary").await;
    site.wait_for("#saved", &["Saved."]).await;
}

/// Presses a key, and returns the name of what then has the focus.
async fn press(site: &Site, key: Key) -> Value {
    site.browser.active_element().await.unwrap().send_keys(&key.to_string()).await.unwrap();
    focused(site).await
}

async fn focused(site: &Site) -> Value {
    site.run("return document.activeElement.ariaLabel ?? document.activeElement.textContent", json!([])).await
}

#[tokio::test]
async fn a_new_item_raises_the_count_and_reading_it_by_keyboard_lowers_it() {
    let (site, user) = welcomed().await;
    assert_eq!(press(&site, Key::Tab).await, "Inbox, 1 unread");
    press(&site, Key::Enter).await;
    assert_eq!(press(&site, Key::Tab).await, "Send me a tip");
    assert_eq!(press(&site, Key::Tab).await, "Snooze 1 hour: Welcome");
    assert_eq!(press(&site, Key::Tab).await, "Mark read: Welcome");

    send(&site, "another-user", "Not yours").await;
    send(&site, &user, "Invoice").await;
    site.wait_for("#unread", &["2"]).await;
    site.wait_for("#items .title", &["Invoice", "Welcome"]).await;
    site.wait_for("#news", &["New in your inbox: Invoice"]).await;
    assert_eq!(focused(&site).await, "Mark read: Welcome");

    press(&site, Key::Enter).await;
    site.wait_for("#unread", &["1"]).await;
    assert_eq!(press(&site, Key::Tab).await, "Preferences");
    assert_eq!(press(&site, Key::Escape).await, "Inbox, 1 unread");

    site.visit().await;
    site.wait_for("#items .title", &["Invoice", "Welcome"]).await;
    site.wait_for(".unread .title", &["Invoice"]).await;
}

#[tokio::test]
async fn a_snoozed_item_comes_back_unread() {
    let (site, _) = welcomed().await;
    site.click("#bell").await;
    site.click("#items .snooze").await;
    site.wait_for("#unread", &[""]).await;
    assert!(site.texts(".snoozed").await[0].starts_with("Snoozed until"));

    let copy = first_with_status(&site, "PENDING").await;
    let due: jiff::Timestamp = copy["triggerTime"].as_str().unwrap().parse().unwrap();
    assert!((50..=60).contains(&due.duration_since(jiff::Timestamp::now()).as_mins()), "{copy}");
    site.wait_for("#upcoming li", &[]).await;

    // Moving the copy stands in for the hour.
    let path = format!("{NOTIFICATIONS}/{}/snooze", copy["id"].as_str().unwrap());
    site.app.post(&path, json!({"delay": "0s"})).await.expect(200);
    site.wait_for("#unread", &["1"]).await;
    site.wait_for(".unread .title", &["Welcome"]).await;
}

#[tokio::test]
async fn a_muted_category_does_not_arrive_and_preferences_outlast_a_visit() {
    let (site, user) = welcomed().await;
    let contact = format!("/api/contacts/{user}");
    open_preferences(&site).await;
    site.app.patch(&contact, json!({"muted": ["offers"]})).await.expect(200);
    site.click("#tips").await;
    save_preferences(&site).await;
    site.click("#tip").await;
    assert_eq!(first_with_status(&site, "CANCELLED").await["reason"], "muted");
    send(&site, &user, "Invoice").await;
    site.wait_for("#items .title", &["Invoice", "Welcome"]).await;

    site.click("#tips").await;
    save_preferences(&site).await;
    site.click("#tip").await;
    site.wait_for("#items .title", &["Tip", "Invoice", "Welcome"]).await;

    site.click("#tips").await;
    for (field, value) in [("#from", "08:00"), ("#to", "21:00"), ("#window-zone", "Europe/Berlin")] {
        site.fill(field, value).await;
    }
    save_preferences(&site).await;
    site.visit().await;
    open_preferences(&site).await;
    let shown = "const field = id => document.getElementById(id);
        return [field('tips').checked, ...['from', 'to', 'window-zone'].map(id => field(id).value)]";
    assert_eq!(site.run(shown, json!([])).await, json!([false, "08:00", "21:00", "Europe/Berlin"]));
    assert_eq!(site.app.get(&contact).await.expect(200)["muted"], json!(["offers", "tips"]));
}

#[tokio::test]
async fn markup_stays_text_and_a_long_inbox_fits_a_phone() {
    let (site, user) = welcomed().await;
    site.browser.set_window_size(360, 800).await.unwrap();
    for _ in 0..9 {
        send(&site, &user, &"W".repeat(100)).await;
    }
    send(&site, &user, MARKUP).await;
    site.wait_for("#unread", &["11"]).await;
    site.wait_for("#items li:first-child :is(.title, .message)", &[MARKUP, MARKUP]).await;
    site.wait_for("#items img, #news img", &[]).await;

    open_preferences(&site).await;
    site.click("#older").await;
    site.wait_for("#items li:focus .title", &["Welcome"]).await;
    let fits = "const inbox = document.querySelector('#inbox'), {left, right} = inbox.getBoundingClientRect();
        return innerWidth <= 360 && left >= 0 && right <= innerWidth && inbox.scrollWidth <= inbox.clientWidth";
    assert_eq!(site.run(fits, json!([])).await, true);
}

#[tokio::test]
async fn the_stream_resumes_with_no_gap_after_a_restart() {
    let (mut site, user) = welcomed().await;
    // The next stream is held back, so that an item can fall between reading the list and opening the stream.
    let hold = "const real = fetch;
        window.fetch = async (url, request) => {
            if (!url.endsWith('/stream')) return real(url, request);
            await new Promise(release => window.release = release);
            window.fetch = real;
            return real(url, request);
        }";
    site.punctual.kill();
    site.wait_for_problem("#inbox-offline", "does not answer").await;
    site.run(hold, json!([])).await;
    site.punctual.restart().await;
    eventually("the page asks for a stream", async || site.run("return 'release' in window", json!([])).await == true)
        .await;

    send(&site, &user, "Meanwhile").await;
    site.run("window.release()", json!([])).await;
    site.wait_for("#news", &["New in your inbox: Meanwhile"]).await;
    send(&site, &user, "Afterwards").await;
    site.wait_for("#items .title", &["Afterwards", "Meanwhile", "Welcome"]).await;
    site.wait_for("#unread, #inbox-offline", &["3", ""]).await;
}
