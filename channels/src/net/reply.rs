//! The start of an HTTP answer, and what its status means.

use std::time::{Duration, SystemTime};

use http::{
    HeaderMap, Response, StatusCode,
    header::{DATE, RETRY_AFTER},
};
use hyper::ext::ReasonPhrase;
use serde_json::Value;

use crate::{Advice, SendError};

pub(crate) struct Reply {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
    headers: HeaderMap,
    phrase: Option<ReasonPhrase>,
}

impl Reply {
    /// Takes the headers out of `response`, whose body is still to be read.
    pub(super) fn new<B>(response: &mut Response<B>) -> Self {
        let (headers, phrase) = (std::mem::take(response.headers_mut()), response.extensions_mut().remove());
        Self { status: response.status(), retry_after: retry_after(&headers), body: Vec::new(), headers, phrase }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The words after the status, if they are not its usual ones.
    pub fn phrase(&self) -> Option<&str> {
        str::from_utf8(self.phrase.as_ref()?.as_bytes()).ok()
    }

    /// Null if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// A 2xx whose body should have held the verdict.
    pub fn unreadable(&self) -> SendError {
        let message = format!("the answer holds no verdict: {}", String::from_utf8_lossy(&self.body));
        SendError::unknown(Advice::Retry, "bad_answer", message)
    }

    /// The failure that the status stands for, quoting the body.
    pub fn error(&self) -> SendError {
        self.error_saying(None)
    }

    /// The same in the provider's own `words`, if the body had them.
    pub fn error_saying(&self, words: Option<&str>) -> SendError {
        let words = words.map_or_else(|| String::from_utf8_lossy(&self.body), Into::into);
        let status = self.status.as_u16();
        let advice = match status {
            429 => Advice::Throttled,
            502..=504 => Advice::Unreachable,
            408 | 425 | 500..=599 => Advice::Retry,
            _ => Advice::Permanent,
        };
        let line = format!("{status} {}", self.status.canonical_reason().unwrap_or_default());
        let message = match words.trim() {
            _ if self.status.is_redirection() => format!("{line}: redirects are not followed"),
            "" => line,
            words => format!("{line}: {words}"),
        };
        let code = format!("http_{status}");
        let error = match status {
            // These say that the request was not taken up.
            501 | 503 | 505 | 511 => SendError::refused(advice, code, message),
            // A server may fail after it has acted, and a gateway may have lost the answer of the server behind it.
            500..=599 => SendError::unknown(advice, code, message),
            _ => SendError::refused(advice, code, message),
        };
        error.after(self.retry_after)
    }
}

/// Seconds, or a date, which is measured by the receiver's own clock when it shows that.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = text.parse::<f64>() {
        return (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    let now = headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
    httpdate::parse_http_date(text).ok()?.duration_since(now.unwrap_or_else(SystemTime::now)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date_and_at_most_an_hour() {
        for (text, millis) in [
            ("3", Some(3000)),
            ("0.25", Some(250)),
            ("86400", Some(3_600_000)),
            ("1e300", Some(3_600_000)),
            ("Mon, 01 Mar 2027 09:02:00 GMT", Some(120_000)),
            ("Mon, 01 Mar 2027 08:00:00 GMT", None),
            ("-5", None),
            ("NaN", None),
            ("soon", None),
        ] {
            let head = Response::builder().status(429).header(DATE, "Mon, 01 Mar 2027 09:00:00 GMT");
            let reply = Reply::new(&mut head.header(RETRY_AFTER, text).body(()).unwrap());
            assert_eq!(reply.error().retry_after, millis.map(Duration::from_millis), "{text}");
        }
    }
}
