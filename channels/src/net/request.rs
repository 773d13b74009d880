//! Builds an HTTP request.

use bytes::Bytes;
use http::{
    HeaderMap, HeaderValue, Method, Uri,
    header::{AUTHORIZATION, CONTENT_TYPE, USER_AGENT},
};
use url::{Position, Url};

use crate::{
    Advice, SendError,
    basic_auth::{basic_login, has_login},
};

pub(crate) type Request = http::Request<Bytes>;

pub(crate) const JSON: HeaderValue = HeaderValue::from_static("application/json");
pub(crate) const FORM: HeaderValue = HeaderValue::from_static("application/x-www-form-urlencoded");
const AGENT: HeaderValue = HeaderValue::from_static(concat!("punctual/", env!("CARGO_PKG_VERSION")));
/// What common servers accept as a request line.
const MAX_URL: usize = 8000;

/// Reads an http or https URL. The error completes a sentence about the field, and never quotes it.
pub(crate) fn http_url(text: &str) -> Result<Url, String> {
    let refuse = |cause: &str| Err(format!("{cause}; write a URL like https://example.com/hook"));
    match Url::parse(text) {
        Ok(url) if !matches!(url.scheme(), "http" | "https") => refuse("must start with https:// or http://"),
        Ok(url) if url.as_str().len() > MAX_URL => refuse(&format!("is longer than {MAX_URL} bytes")),
        Ok(url) if url.domain().is_some_and(|name| name.contains(['"', '`', '{', '}'])) => refuse("has a bad host"),
        Ok(url) => Ok(url),
        Err(error) => refuse(&format!("is not a URL ({error})")),
    }
}

/// Credentials in the URL become basic authentication.
pub(crate) fn post(url: &Url, content_type: HeaderValue, body: impl Into<Bytes>) -> Result<Request, SendError> {
    let mut headers = HeaderMap::with_capacity(10);
    headers.insert(USER_AGENT, AGENT);
    headers.insert(CONTENT_TYPE, content_type);
    if let Some(login) = basic_login(url) {
        headers.insert(AUTHORIZATION, header(&format!("Basic {login}"))?);
    }
    let mut request = Request::new(body.into());
    *request.method_mut() = Method::POST;
    *request.uri_mut() = uri(url)?;
    *request.headers_mut() = headers;
    Ok(request)
}

pub(crate) fn header(text: &str) -> Result<HeaderValue, SendError> {
    HeaderValue::from_bytes(text.as_bytes()).map_err(unsendable)
}

pub(super) fn uri(url: &Url) -> Result<Uri, SendError> {
    let uri = if has_login(url) {
        Uri::try_from(format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]))
    } else {
        Uri::try_from(&url[..Position::AfterQuery])
    };
    uri.map_err(unsendable)
}

fn unsendable(error: impl std::fmt::Display) -> SendError {
    SendError::refused(Advice::Permanent, "invalid_message", format!("cannot be written as an HTTP request: {error}"))
}
