//! The console in a browser, driven as a person drives it.

use std::{fs, path::Path, sync::LazyLock};

use fantoccini::{Locator, key::Key};
use serde_json::{Value, json};
use testbed::{Api, Browser, eventually, eventually_some};

/// axe-core's source, at the version in package-lock.json.
static AXE: LazyLock<String> = LazyLock::new(|| {
    crate::example::npm::install();
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("node_modules/axe-core/axe.min.js")).unwrap()
});

pub struct Tab {
    pub browser: Browser,
    home: String,
}

impl Tab {
    /// In Tokyo, which is nine hours ahead of UTC all year.
    pub async fn open(server: &Api, language: &str) -> Self {
        Self::open_in("Asia/Tokyo", server, language).await
    }

    pub async fn open_in(zone: &str, server: &Api, language: &str) -> Self {
        let browser = Browser::start_with(zone, &[&format!("--accept-lang={language}")]).await.unwrap();
        let tab = Self { browser, home: server.url("/") };
        tab.go("").await;
        tab
    }

    /// Opens a page, and waits until all of it has loaded.
    pub async fn go(&self, page: &str) {
        self.run("document.querySelector('h1')?.remove()").await;
        let address = format!("{}#/{page}", self.home);
        let is_there = self.browser.current_url().await.unwrap().as_str() == address;
        if is_there { self.browser.refresh().await } else { self.browser.goto(&address).await }.unwrap();
        self.until("document.querySelector('h1') && !document.querySelector('[aria-busy]')").await;
    }

    pub async fn run(&self, expression: &str) -> Value {
        self.browser.execute(&format!("return {expression}"), Vec::new()).await.unwrap()
    }

    pub async fn until(&self, condition: &str) {
        eventually(condition, async || self.run(&format!("Boolean({condition})")).await == true).await;
    }

    /// Waits until the text under `selector` has `text` in it, and returns all of it.
    pub async fn reads(&self, selector: &str, text: &str) -> String {
        let read = format!("[...document.querySelectorAll({})].map((e) => e.innerText).join(' ')", json!(selector));
        eventually_some(&format!("{selector} reads {text:?}"), async || {
            self.run(&read).await.as_str().filter(|found| found.contains(text)).map(String::from)
        })
        .await
    }

    pub async fn click(&self, selector: &str) {
        eventually(&format!("{selector} can be clicked"), async || {
            match self.browser.find(Locator::Css(selector)).await {
                Ok(element) => element.click().await.is_ok(),
                Err(_) => false,
            }
        })
        .await;
    }

    /// Presses a button by keyboard. A click could miss it, since a forecast that appears moves it.
    pub async fn activate(&self, selector: &str) {
        let button = eventually_some(selector, async || self.browser.find(Locator::Css(selector)).await.ok()).await;
        button.send_keys(&Key::Enter).await.unwrap();
    }

    pub async fn confirm(&self) {
        self.activate("dialog [type=submit]").await;
        self.until("!document.querySelector('dialog')").await;
    }

    pub async fn fill(&self, selector: &str, text: &str) {
        let field = eventually_some(selector, async || self.browser.find(Locator::Css(selector)).await.ok()).await;
        self.run(&format!("document.querySelector({}).value = ''", json!(selector))).await;
        field.send_keys(text).await.unwrap();
    }

    /// Sets a field's value whole: the keys of a date picker differ by locale, and an option may still be loading.
    pub async fn pick(&self, selector: &str, value: &str) {
        let (selector, value) = (json!(selector), json!(value));
        self.until(&format!(
            "((field) => {{
                 if (!field) return false;
                 field.value = {value};
                 for (const name of ['input', 'change']) field.dispatchEvent(new Event(name, {{bubbles: true}}));
                 return field.value === {value};
             }})(document.querySelector({selector}))"
        ))
        .await;
    }

    /// Presses the button of the page's own form.
    pub async fn submit(&self) {
        self.activate("main .form [type=submit]").await;
    }

    /// Presses the button that has this name, and confirms its question.
    pub async fn carry_out(&self, name: &str) {
        self.click(&format!("[data-key={name}]")).await;
        self.confirm().await;
    }

    /// Lets the next request that has an `Idempotency-Key` be carried out, and then drops its answer.
    pub async fn lose_next_answer(&self) {
        self.run(
            "((real) => {
                 window.fetch = async (address, request) => {
                     const response = await real(address, request);
                     if (!request.headers.has('Idempotency-Key')) return response;
                     window.fetch = real;
                     throw new TypeError('Failed to fetch');
                 };
             })(window.fetch)",
        )
        .await;
    }

    pub async fn choose_file(&self, file: &Path) {
        self.browser.find(Locator::Css("[type=file]")).await.unwrap().send_keys(file.to_str().unwrap()).await.unwrap();
    }

    /// Types wherever the focus is.
    pub async fn press(&self, keys: &str) {
        self.browser.active_element().await.unwrap().send_keys(keys).await.unwrap();
    }

    pub async fn enter(&self, text: &str) {
        self.press(&format!("{text}{}", Key::Enter)).await;
    }

    /// What axe-core finds wrong with the page as it is, by WCAG 2.2 AA and its best practices.
    pub async fn violations(&self) -> Value {
        if self.run("typeof axe").await == "undefined" {
            self.browser.execute(&AXE, Vec::new()).await.unwrap();
        }
        self.run(
            "axe.run({rules: {'target-size': {enabled: true}}}).then(({violations}) =>
                 violations.flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.html}`)))",
        )
        .await
    }
}
