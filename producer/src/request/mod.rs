//! A request as a handler sees it.

mod body;
mod json;
mod query;
mod read_only;
mod slips;

use std::{rc::Rc, sync::Arc};

use actix_web::{HttpRequest, HttpResponse, web};
pub use body::{announced_length, declared_encoding, next_chunk};
pub use json::{Given, Object, unknown_name};
use percent_encoding::percent_decode_str;
use punctual_shared::{notification::Invalid, store::SavedAnswer};
pub use query::Query;
pub use read_only::ReadOnly;
use serde_json::json;

use crate::{
    access::{Caller, OwnerChoice},
    api::Api,
    draft::Context,
    idempotency::IdempotentRequest,
    limits,
    problem::Problem,
};

pub struct Call {
    pub api: Arc<Api>,
    pub caller: Caller,
    pub query: Query,
    pub request: HttpRequest,
    /// For a handler that streams its body. The others use [`Call::text`].
    pub payload: web::Payload,
    pattern: &'static str,
    /// The body, if it was read before the handler began.
    peeked: Option<String>,
    idempotent: Option<Rc<IdempotentRequest>>,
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
        Self { api, caller, query, request, payload, pattern, peeked: None, idempotent: None }
    }

    /// The whole body, decoded, if it has at most `limit` bytes.
    pub async fn text(&mut self, limit: usize) -> Result<String, Problem> {
        match self.peeked.take() {
            Some(text) => Ok(text),
            None => body::read(&self.request, &mut self.payload, limit).await,
        }
    }

    /// Reads a body of the usual size, and leaves it for [`Call::text`].
    pub async fn peek_text(&mut self) -> Result<&str, Problem> {
        let text = self.text(limits::BODY_BYTES).await?;
        Ok(self.peeked.insert(text))
    }

    /// What tells this request from others, if it has an `Idempotency-Key`.
    pub async fn idempotent_request(&mut self) -> Result<Option<Rc<IdempotentRequest>>, Problem> {
        let Some(key) = self.idempotency_key()? else { return Ok(None) };
        let Caller { app, owner, owner_choice, spans_apps, .. } = &self.caller;
        let every_owner = *owner_choice == OwnerChoice::Every;
        let scope = json!([app, spans_apps, owner, every_owner, self.request.path(), key]).to_string();
        let (secret, now) = (self.api.gatekeeper.tokens.secret_with_admin_key().await?, self.api.store.clock().now());
        self.idempotent = Some(IdempotentRequest::new(&scope, self.peek_text().await?, &secret, now).into());
        Ok(self.idempotent.clone())
    }

    /// The answer to save with this request's change, if it has an `Idempotency-Key`.
    pub fn answer_to_save(&self, response: impl FnOnce() -> HttpResponse) -> Option<SavedAnswer> {
        self.idempotent.as_ref().map(|request| request.to_save(response()))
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
            by_token: self.caller.is_browser(),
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
