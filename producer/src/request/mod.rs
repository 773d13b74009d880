//! A request as a handler sees it.

mod body;
mod json;
mod query;
mod slips;

use std::sync::Arc;

use actix_web::{HttpRequest, web};
pub use body::{announced_length, next_chunk};
pub use json::{Given, Object, unknown_name};
use percent_encoding::percent_decode_str;
use punctual_shared::notification::Invalid;
pub use query::Query;

use crate::{access::Caller, api::Api, draft::Context, problem::Problem};

pub struct Call {
    pub api: Arc<Api>,
    pub caller: Caller,
    pub query: Query,
    pub request: HttpRequest,
    /// For a handler that streams its body. The others use [`Call::text`].
    pub payload: web::Payload,
    pattern: &'static str,
}

impl Call {
    pub fn new(
        api: Arc<Api>,
        caller: Caller,
        query: Query,
        pattern: &'static str,
        request: HttpRequest,
        payload: web::Payload,
    ) -> Self {
        Self { api, caller, query, request, payload, pattern }
    }

    /// The whole body, decoded, if it has at most `limit` bytes.
    pub async fn text(&mut self, limit: usize) -> Result<String, Problem> {
        body::read(&self.request, &mut self.payload, limit).await
    }

    /// The path's `{variable}`, decoded, or empty if the route has none. It is read from the raw path, so that a key
    /// may hold `%2F`.
    pub fn segment(&self, variable: &str) -> Result<String, Invalid> {
        let mut segments = self.pattern.split('/').zip(self.request.uri().path().split('/'));
        let found =
            segments.find(|(name, _)| name.strip_prefix('{').and_then(|n| n.strip_suffix('}')) == Some(variable));
        let Some((_, raw)) = found else { return Ok(String::new()) };
        let text = percent_decode_str(raw).decode_utf8();
        let text = text.map_err(|_| Invalid::new(variable, "is not percent-encoded UTF-8"))?;
        Given::Text(&text).name().map_err(|reason| Invalid::new(variable, reason))
    }

    /// The `Idempotency-Key` header, without the quotes that its specification puts around it.
    pub fn idempotency_key(&self) -> Result<Option<String>, Invalid> {
        let Some(value) = self.request.headers().get("idempotency-key") else { return Ok(None) };
        let text = str::from_utf8(value.as_bytes()).map_err(|_| "is not UTF-8".to_owned());
        let key = text.and_then(|text| Given::Text(text.trim_matches('"')).name());
        key.map(Some).map_err(|reason| Invalid::new("Idempotency-Key", reason))
    }

    /// What turns this request's drafts into rows.
    pub fn context(&self) -> Context {
        let traceparent = self.request.headers().get("traceparent").and_then(|value| value.to_str().ok());
        Context {
            channels: self.api.channels.clone(),
            zone: self.api.settings.time_zone.clone(),
            now: self.api.store.clock().now(),
            app: self.caller.app.clone(),
            owner: self.caller.owner.clone(),
            traceparent: traceparent.filter(|text| is_traceparent(text)).map(String::from),
            bulk: false,
        }
    }
}

/// W3C Trace Context has a receiver drop a malformed header, and not refuse the request.
fn is_traceparent(text: &str) -> bool {
    let is_hex = |part: &str| part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let parts: Vec<&str> = text.split('-').collect();
    parts.iter().map(|part| part.len()).eq([2, 32, 16, 2])
        && parts.iter().all(|part| is_hex(part))
        && parts[0] != "ff"
        && parts[1..3].iter().all(|id| id.bytes().any(|byte| byte != b'0'))
}
