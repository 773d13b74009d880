//! The example's backend, a punctual behind it, and a browser on its page.

use std::process::Stdio;

use fantoccini::{Locator, wd::WebDriverCompatibleCommand};
use reqwest::Method;
use serde_json::{Value, json};
use testbed::{Api, Browser, Launch, Port, Punctual, Stack, eventually, eventually_some};
use tokio::process::{Child, Command};
use url::{ParseError, Url};

pub const SERVER_ZONE: &str = "America/New_York";
pub const BROWSER_ZONE: &str = "Asia/Tokyo";
pub const CONFIG: &str = include_str!("../../../examples/reminders/punctual.toml");

pub struct Site {
    pub punctual: Punctual,
    /// Calls punctual with the key of the example's backend.
    pub app: Api,
    pub backend: Api,
    pub browser: Browser,
    _node: Child,
    _port: Port,
}

impl Site {
    pub async fn open(adjust: impl FnOnce(Launch) -> Launch, variables: &[(&str, &str)]) -> Self {
        super::npm::install();
        let port = Port::reserve().unwrap();
        let origin = format!("http://{}", port.address());
        let launch = Stack::sqlite().await.punctual(env!("CARGO_BIN_EXE_punctual")).env("TZ", SERVER_ZONE);
        let launch = launch.set("admin_key", "the-admin-key-of-the-example-test").set("cors_origins", &origin);
        let punctual = adjust(launch.config(CONFIG)).start().await;
        let key = punctual.post("/api/keys", json!({"app": "reminders"})).await.expect(201);

        let mut node = Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/reminders/backend/server.mjs"))
            .env("PORT", port.to_string())
            .env("API_URL", punctual.url(""))
            .env("API_KEY", key["secret"].as_str().unwrap())
            .env_remove("VAPID_PUBLIC_KEY")
            .envs(variables.iter().copied())
            .stdout(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .expect("the example's backend needs Node.js 20 or later on the PATH");
        eventually("the example's backend listens", async || {
            assert_eq!(node.try_wait().unwrap(), None, "the example's backend ended");
            port.is_listening()
        })
        .await;

        let browser = Browser::start_with(BROWSER_ZONE, &["--lang=en-US"]).await.unwrap();
        let app = punctual.with_key(key["secret"].as_str().unwrap());
        let site = Self { punctual, app, backend: Api::new(origin), browser, _node: node, _port: port };
        site.visit().await;
        site
    }

    pub async fn visit(&self) {
        self.browser.goto(&self.backend.url("/")).await.unwrap();
        self.wait_for("#schedule:enabled", &["Schedule"]).await;
    }

    pub async fn run(&self, script: &str, arguments: Value) -> Value {
        self.browser.execute(script, arguments.as_array().unwrap().clone()).await.unwrap()
    }

    /// Tries again if the list is redrawn between finding the element and clicking it.
    pub async fn click(&self, selector: &str) {
        eventually_some(&format!("{selector} takes a click"), async || {
            self.browser.find(Locator::Css(selector)).await.ok()?.click().await.ok()
        })
        .await;
    }

    /// The keys that fill a date input depend on the locale, so this sets the value.
    pub async fn fill(&self, selector: &str, value: &str) {
        self.run("document.querySelector(arguments[0]).value = arguments[1]", json!([selector, value])).await;
    }

    pub async fn schedule(&self, content: &str, local_time: &str) {
        self.fill("#content", content).await;
        self.fill("#time", local_time).await;
        self.click("#schedule:enabled").await;
    }

    /// Waits for the question whether a past time is meant, and answers it.
    pub async fn answer_about_past(&self, is_meant: bool) {
        let question = eventually_some("a question is asked", async || self.browser.get_alert_text().await.ok()).await;
        assert!(question.contains("has passed"), "{question}");
        if is_meant { self.browser.accept_alert().await } else { self.browser.dismiss_alert().await }.unwrap();
    }

    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let script = r"return [...document.querySelectorAll(arguments[0])].map(e => e.textContent.replace(/\s/g, ' '))";
        serde_json::from_value(self.run(script, json!([selector])).await).unwrap()
    }

    pub async fn wait_for(&self, selector: &str, texts: &[&str]) {
        eventually(&format!("{selector} shows {texts:?}"), async || self.texts(selector).await == texts).await;
    }

    pub async fn wait_for_problem(&self, selector: &str, words: &str) {
        eventually(&format!("{selector} says {words:?}"), async || self.texts(selector).await[0].contains(words)).await;
    }

    /// Every reminder, as the admin sees them.
    pub async fn stored(&self) -> Vec<Value> {
        let all = self.punctual.get("/api/notifications").await.expect(200);
        all["items"].as_array().unwrap().iter().filter(|row| row["channel"] != "inbox").cloned().collect()
    }

    pub async fn devtools(&self, command: &str, parameters: Value) {
        self.browser.issue_cmd(DevTools(json!({"cmd": command, "params": parameters}))).await.unwrap();
    }
}

#[derive(Debug)]
struct DevTools(Value);

impl WebDriverCompatibleCommand for DevTools {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, ParseError> {
        base.join(&format!("session/{}/goog/cdp/execute", session.unwrap()))
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        (Method::POST, Some(self.0.to_string()))
    }
}
