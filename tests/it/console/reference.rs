//! The API's reference page, in a browser.

use testbed::Stack;

use super::{ADMIN_KEY, launch, tab::Tab};

#[tokio::test(flavor = "multi_thread")]
async fn a_key_can_be_entered_and_the_example_request_tried() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).set("admin_key", ADMIN_KEY).start().await;
    let tab = Tab::open(&punctual, "en").await;
    tab.browser.goto(&punctual.url("/docs")).await.unwrap();

    tab.click("button.authorize").await;
    tab.until("document.querySelector('.modal-ux input')").await;
    tab.browser.find(fantoccini::Locator::Css(".modal-ux input")).await.unwrap().send_keys(ADMIN_KEY).await.unwrap();
    for button in [".modal-ux button.authorize", ".modal-ux button.btn-done"] {
        tab.click(button).await;
    }
    tab.click("#operations-notifications-post_notifications .opblock-summary-control").await;
    tab.click("button.execute").await;
    tab.reads(".live-responses-table .response-col_status", "201").await;
    tab.reads(".live-responses-table", "Stand up").await;
}
