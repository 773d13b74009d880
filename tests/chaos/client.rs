//! A careful caller of the API: it repeats a request until the answer is definite, and notes what it saw.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;
use testbed::promises::Span;
use testbed::{Api, Reply};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::{now, pause};

const REQUESTS_AT_ONCE: usize = 64;
/// Shorter than some freezes, so that a request which was given up may still be carried out.
const ANSWER_LIMIT: Duration = Duration::from_secs(5);

pub struct Client {
    api: Api,
    turns: Semaphore,
    /// The first try of every single POST.
    pub posts: Mutex<Vec<Span>>,
    /// Answers that the API must never give.
    pub complaints: Mutex<Vec<String>>,
}

pub struct Answered {
    pub reply: Reply,
    /// Whether an earlier try may have been carried out.
    pub repeated: bool,
    /// From the first try to the answer.
    pub span: Span,
}

impl Client {
    pub fn new(api: Api) -> Self {
        Self { api, turns: Semaphore::new(REQUESTS_AT_ONCE), posts: Mutex::default(), complaints: Mutex::default() }
    }

    /// Waits until there is room for a request, so that the times in it can be chosen afresh.
    pub async fn room(&self) {
        drop(self.turns.acquire().await);
    }

    /// `None`, with a complaint, if the status is neither 503 nor one of `allowed`.
    pub async fn call(&self, method: &str, path: &str, body: Option<&Value>, allowed: &[u16]) -> Option<Answered> {
        self.repeat(method, path, body, None, allowed).await
    }

    /// Makes a POST that only its `Idempotency-Key` makes safe to repeat.
    pub async fn post_once(&self, path: &str, body: &Value, key: &str) -> Option<Answered> {
        self.repeat("POST", path, Some(body), Some(key), &[200, 201]).await
    }

    async fn repeat(
        &self,
        method: &str,
        path: &str,
        body: Option<&Value>,
        key: Option<&str>,
        allowed: &[u16],
    ) -> Option<Answered> {
        let _turn = self.turns.acquire().await;
        let (begun, mut repeated) = (now(), false);
        loop {
            let (start, request) = (now(), self.api.request(method, path));
            let request = if let Some(body) = body { request.json(body) } else { request };
            let request = if let Some(key) = key { request.header("Idempotency-Key", key) } else { request };
            let reply = timeout(ANSWER_LIMIT, request.try_send()).await;
            if (method, path, repeated) == ("POST", "/api/notifications", false) {
                self.posts.lock().unwrap().push(Span { start, end: now() });
            }
            match reply {
                Ok(Ok(reply)) if allowed.contains(&reply.status) => {
                    return Some(Answered { reply, repeated, span: Span { start: begun, end: now() } });
                }
                // A producer that wakes from a freeze answers 408 to a request whose head it had not read yet.
                Ok(Ok(Reply { status, text, .. })) if ![408, 503].contains(&status) => {
                    self.complaints.lock().unwrap().push(format!("{method} {path} answered {status}: {text}"));
                    return None;
                }
                _ => repeated = true,
            }
            pause(200).await;
        }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call("GET", path, None, &[200]).await.map(|answered| answered.reply.json).unwrap_or_default()
    }
}
