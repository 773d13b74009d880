//! The headers that say something to the service.

use actix_web::HttpRequest;
use punctual_service::input::value;
use punctual_shared::domain::Invalid;

/// Without the quotes that its specification puts around it.
pub fn idempotency_key(request: &HttpRequest) -> Result<Option<String>, Invalid> {
    let Some(header) = request.headers().get("idempotency-key") else { return Ok(None) };
    let text = str::from_utf8(header.as_bytes()).map_err(|_| "is not UTF-8".to_owned());
    text.and_then(|text| value::name(text.trim_matches('"')))
        .map(Some)
        .map_err(|reason| Invalid::new("Idempotency-Key", reason))
}

/// The person or program on whose behalf an app's backend is calling.
pub fn actor(request: &HttpRequest) -> Result<Option<String>, Invalid> {
    let Some(header) = request.headers().get("actor").filter(|header| !header.is_empty()) else { return Ok(None) };
    let text = str::from_utf8(header.as_bytes()).map_err(|_| "is not UTF-8".to_owned());
    text.and_then(value::name).map(Some).map_err(|reason| Invalid::new("Actor", reason))
}

pub fn traceparent(request: &HttpRequest) -> Option<String> {
    request.headers().get("traceparent")?.to_str().ok().filter(|text| is_traceparent(text)).map(String::from)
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
