//! A small HTTP client for JSON APIs.

use std::{pin::Pin, time::Instant};

use http::HeaderMap;
use reqwest::{Client, Method, RequestBuilder, redirect};
use serde_json::Value;
use tokio::time::sleep;

use crate::wait::{MAX_PAUSE, PATIENCE, eventually_some};

/// A client that stays on the address it is given: no proxy, no redirects, and no certificates to load.
pub(crate) fn http_client() -> Client {
    let builder = Client::builder().no_proxy().redirect(redirect::Policy::none()).tls_certs_only([]);
    builder.timeout(PATIENCE).build().expect("an HTTP client")
}

/// One caller of one server. Clones share their connections.
#[derive(Debug, Clone)]
pub struct Api {
    client: Client,
    origin: String,
    key: Option<String>,
}

impl Api {
    /// A caller of `http://host:port` that has no key.
    pub fn new(origin: impl Into<String>) -> Self {
        Self { client: http_client(), origin: origin.into(), key: None }
    }

    /// A caller that sends `Authorization: Bearer key`.
    pub fn with_key(&self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self.clone() }
    }

    pub fn without_key(&self) -> Self {
        Self { key: None, ..self.clone() }
    }

    /// The full URL of `path`, which is empty or starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn get(&self, path: &str) -> Request {
        self.request("GET", path)
    }

    pub fn post(&self, path: &str, body: Value) -> Request {
        self.request("POST", path).json(&body)
    }

    pub fn put(&self, path: &str, body: Value) -> Request {
        self.request("PUT", path).json(&body)
    }

    pub fn patch(&self, path: &str, body: Value) -> Request {
        self.request("PATCH", path).json(&body)
    }

    pub fn delete(&self, path: &str) -> Request {
        self.request("DELETE", path)
    }

    /// Any request: `api.request("POST", path).header("content-type", "text/csv").body(bytes).await`.
    pub fn request(&self, method: &str, path: &str) -> Request {
        let method = Method::from_bytes(method.as_bytes()).expect("an HTTP method");
        let builder = self.client.request(method, self.url(path));
        Request(match &self.key {
            Some(key) => builder.bearer_auth(key),
            None => builder,
        })
    }

    /// Waits until a notification has a status, such as `SENT`, and returns the notification.
    pub async fn wait_for_status(&self, id: &str, status: &str) -> Value {
        eventually_some(&format!("notification {id} is {status}"), async || {
            let notification = self.get(&format!("/api/notifications/{id}")).await.json;
            (notification["status"] == status).then_some(notification)
        })
        .await
    }
}

/// Awaiting it sends it, and panics if no answer comes. A busy machine can make any request meet `overloaded`, after
/// which nothing was done, so it is then sent again as the manual advises.
#[derive(Debug)]
#[must_use = "a request is sent when it is awaited"]
pub struct Request(pub(super) RequestBuilder);

impl Request {
    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn query(self, name: &str, value: &str) -> Self {
        Self(self.0.query(&[(name, value)]))
    }

    pub fn json(self, body: &Value) -> Self {
        Self(self.0.json(body))
    }

    pub fn body(self, body: impl Into<reqwest::Body>) -> Self {
        Self(self.0.body(body))
    }

    /// Sends it once, to a server that may be down or overloaded.
    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let response = self.0.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = String::from_utf8_lossy(&response.bytes().await?).into_owned();
        Ok(Reply { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = Pin<Box<dyn Future<Output = Reply> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (mut request, deadline) = (self, Instant::now() + PATIENCE);
            loop {
                let repeat = request.0.try_clone().filter(|_| Instant::now() < deadline);
                let reply = request.try_send().await.unwrap_or_else(|error| panic!("no answer: {error:?}"));
                match repeat {
                    Some(repeat) if reply.json["code"] == "overloaded" => request = Self(repeat),
                    _ => return reply,
                }
                sleep(MAX_PAUSE).await;
            }
        })
    }
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null if the body is not JSON.
    pub json: Value,
    pub text: String,
}

impl Reply {
    /// Asserts the status, and returns the JSON.
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "wrong status; the body is: {}", self.text);
        self.json
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
