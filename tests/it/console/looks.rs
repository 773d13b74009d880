//! Every page, filled with awkward text, in each theme and language and at a phone's width.

use serde_json::json;
use testbed::{Answer, Punctual, Receiver, Stack};

use super::{launch, schedule, tab::Tab};

const MARKUP: &str = "<img src=x onerror=alert(1)><b id=slipped>{n}|$&</b>";

/// Fills every page with [`MARKUP`] and with words too long to wrap. Gives each page, and whether it shows them.
async fn fill(punctual: &Punctual) -> Vec<(String, bool)> {
    let receiver = Receiver::answering(|_| Answer::status(400).body(MARKUP)).await;
    let text = format!("{MARKUP}{}", "W".repeat(150));
    let to = receiver.url(&format!("/{}", "long/".repeat(40)));
    let failing = json!({"content": text, "title": text, "key": text, "group": text, "data": {"a": text}, "to": to, "delay": "0s"});
    let id = &schedule(punctual, "", 1, failing).await[0];
    schedule(punctual, "", 2, json!({"content": text, "group": text, "delay": "5m"})).await;
    let yearly = json!({"content": text, "cron": "0 9 1 1 *", "to": to, "group": text});
    let yearly = punctual.post("/api/schedules", yearly).await.expect(201)["id"].as_str().unwrap().to_owned();
    punctual.put("/api/contacts/ann", json!({"to": {"webhook": to}, "data": {"name": text}})).await.expect(201);
    let texts = json!({"title": text, "content": text, "html": text});
    punctual.put("/api/templates/hello", json!({"content": text, "locales": {"de": texts}})).await.expect(201);
    punctual.post("/api/keys", json!({"app": "W".repeat(64)})).await.expect(201);
    punctual.wait_for_status(id, "FAILED").await;

    let (one, edit) = (format!("notifications/{id}"), format!("schedules/{yearly}"));
    let with_text =
        ["notifications", &one, "failures", "campaigns", "schedules", "contacts/ann", "templates", "templates/hello"];
    let forms = ["new", "new?when=repeat", &edit, "import", "new-template"];
    let lists =
        ["overview", "contacts", "channels", "keys", "notifications?q=nothing", "notifications/unknown", "nowhere"];
    let others = [&forms[..], &lists].concat().into_iter();
    let pages = with_text.map(|page| (page.to_owned(), true));
    pages.into_iter().chain(others.map(|page| (page.to_owned(), false))).collect()
}

async fn check_every_page(tab: &Tab, pages: &[(String, bool)]) {
    for (page, has_text) in pages {
        tab.go(page).await;
        let text = tab.reads("main", if *has_text { MARKUP } else { "" }).await;
        assert_eq!(text.contains(MARKUP), *has_text, "{page}: {text}");
        assert_eq!(tab.run("document.querySelectorAll('#slipped, main img').length").await, 0, "{page}");
        let overflow = tab.run("document.documentElement.scrollWidth - document.documentElement.clientWidth").await;
        assert_eq!(overflow, 0, "{page} scrolls sideways");
        assert_eq!(tab.violations().await, json!([]), "{page}");
    }
    for (page, button) in [(pages[1].0.as_str(), "editAndRetry"), ("contacts/ann", "edit"), ("channels", "new")] {
        tab.go(page).await;
        tab.click(&format!("[data-key={button}]")).await;
        tab.until("document.querySelector('dialog')").await;
        assert_eq!(tab.run("((it) => it.scrollWidth - it.clientWidth)(document.querySelector('dialog'))").await, 0);
        assert_eq!(tab.violations().await, json!([]), "the dialog of {page}");
    }
    tab.go("campaigns").await;
    tab.click("[data-key=cancel]").await;
    tab.reads("dialog", MARKUP).await;
    assert_eq!(tab.violations().await, json!([]), "a dialog");
}

#[tokio::test]
async fn in_english_on_a_light_desktop_every_page_is_accessible_and_text_stays_text() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let pages = fill(&punctual).await;
    let tab = Tab::open(&punctual, "en-GB").await;
    check_every_page(&tab, &pages).await;

    let slip = "(() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } })()";
    assert_eq!(tab.run(slip).await, "TypeError", "the policy lets text become markup");
    tab.run("document.querySelector('dialog').append(document.createElement('input'))").await;
    assert!(tab.violations().await.to_string().contains("label"), "axe misses a field with no label");
}

#[tokio::test]
async fn in_chinese_on_a_dark_phone_every_page_is_accessible_and_fits() {
    let stack = Stack::sqlite().await;
    let punctual = launch(&stack).start().await;
    let pages = fill(&punctual).await;
    let tab = Tab::open(&punctual, "zh-CN").await;
    tab.browser.set_window_size(360, 800).await.unwrap();
    tab.until("innerWidth <= 360").await;
    tab.reads("h1", "概览").await;
    tab.click("#theme").await;
    let is_dark = "getComputedStyle(document.documentElement).colorScheme === 'dark'";
    tab.until(is_dark).await;
    check_every_page(&tab, &pages).await;

    tab.go("failures").await;
    tab.click("#language").await;
    tab.reads("h1", "Failures").await;
    tab.until(&format!("{is_dark} && document.documentElement.lang === 'en'")).await;
}
