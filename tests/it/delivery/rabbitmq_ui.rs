//! The steps of docs/operations.md, in RabbitMQ's own management UI.
//!
//! With `TEST_SCREENSHOTS=docs/images`, it also takes that page's pictures.

use fantoccini::{Locator, elements::Element};
use serde_json::json;
use testbed::{Answer, Browser, PATIENCE, Receiver, Stack, eventually};

use super::{dead_letters::letters, steps::*};

async fn find(browser: &Browser, xpath: &str) -> Element {
    let found = browser.wait().at_most(PATIENCE).for_element(Locator::XPath(xpath)).await;
    found.unwrap_or_else(|error| panic!("{xpath}: {error}"))
}

/// Unfolds a section of the page, and returns it.
async fn unfold(browser: &Browser, heading: &str) -> Element {
    let heading = format!("//h2[normalize-space() = '{heading}']");
    find(browser, &heading).await.click().await.unwrap();
    find(browser, &format!("{heading}/..")).await
}

async fn press(browser: &Browser, label: &str) {
    find(browser, &format!("//input[@type = 'submit' and @value = '{label}']")).await.click().await.unwrap();
}

async fn fill(browser: &Browser, name: &str, value: &str) {
    find(browser, &format!("//input[@name = '{name}']")).await.send_keys(value).await.unwrap();
}

async fn photograph(section: &Element, name: &str) {
    if let Some(folder) = std::env::var_os("TEST_SCREENSHOTS") {
        std::fs::write(std::path::Path::new(&folder).join(name), section.screenshot().await.unwrap()).unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_reads_a_dead_letter_and_replays_it_by_moving_it() {
    let stack = Stack::ttl().await;
    let receiver = Receiver::answering(|_| Answer::status(500).body("the orders database is read-only")).await;
    let punctual = launch(&stack).set("retry_delays", "10ms,10ms").start().await;
    until_consuming(&punctual).await;
    let id = create(&punctual, json!({"to": receiver.url("/hooks/orders"), "content": "Order 1042 is ready."})).await;
    letters(&stack, 1).await;

    let (broker, browser) = (stack.broker(), Browser::start("UTC").await.unwrap());
    let login = broker.url().parse::<lapin::uri::AMQPUri>().unwrap().authority.userinfo;
    // Tall enough for the whole page, since a picture shows only what is in view.
    browser.set_window_size(900, 2400).await.unwrap();
    browser.goto(broker.ui_url()).await.unwrap();
    fill(&browser, "username", &login.username).await;
    fill(&browser, "password", &login.password).await;
    press(&browser, "Login").await;
    find(&browser, "//h1[normalize-space() = 'Overview']").await;
    // Otherwise each section slides open, and cannot be read or clicked meanwhile.
    browser.execute("jQuery.fx.off = true", Vec::new()).await.unwrap();
    browser.goto(&format!("{}/#/queues/{}/{DEAD}", broker.ui_url(), broker.vhost())).await.unwrap();

    let section = unfold(&browser, "Get messages").await;
    press(&browser, "Get Message(s)").await;
    find(&browser, "//pre[@class = 'msg-payload']").await;
    let shown = section.text().await.unwrap();
    for part in [&id, "127.0.0.1", "app:", "cause:", "http_500"] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(!shown.contains("Order 1042") && !shown.contains("read-only"), "{shown}");
    photograph(&section, "dead-letters-read.png").await;

    receiver.answer_with(|_| Answer::ok());
    eventually("the letter is back in its queue", async || broker.depth(DEAD).await == 1).await;
    let section = unfold(&browser, "Move messages").await;
    fill(&browser, "dest-queue", DUE).await;
    photograph(&section, "dead-letters-move.png").await;
    press(&browser, "Move messages").await;

    assert_eq!(punctual.wait_for_status(&id, "SENT").await["attempts"], 4);
    assert_eq!(broker.depth(DEAD).await, 0);
}
