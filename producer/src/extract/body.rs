//! Reads a body as text, whatever media type it claims.

use actix_web::{
    FromRequest, HttpMessage, HttpRequest,
    dev::Payload,
    http::{StatusCode, header},
    web,
};
use encoding_rs::Encoding;
use futures_util::{StreamExt, future::LocalBoxFuture};
use punctual_service::{ByteBudget, Caller, Error, HeldBytes, Service, input::Object, limits};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::problem::Problem;

/// A body of the usual size. Middleware that has read it leaves it among the request's extensions.
pub struct Body(pub String);

impl Body {
    pub fn object(&self) -> Result<Object<'_>, Error> {
        Object::of_body(&self.0)
    }

    /// For a route that needs no body: an empty one, or `null`, is an object with no fields.
    pub fn optional_object(&self) -> Result<Object<'_>, Error> {
        Object::of_body(if matches!(self.0.trim(), "" | "null") { "{}" } else { &self.0 })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        Ok(self.object()?.parse()?)
    }
}

impl FromRequest for Body {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let (already_read, request, mut payload) =
            (request.extensions_mut().remove::<Self>(), request.clone(), payload.take());
        Box::pin(async move {
            match already_read {
                Some(body) => Ok(body),
                None => read(&request, &mut payload).await.map(Self),
            }
        })
    }
}

async fn read(request: &HttpRequest, payload: &mut Payload) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    receive(request, payload, limits::BODY_BYTES, |chunk| {
        bytes.extend_from_slice(chunk);
        Ok(())
    })
    .await?;
    Ok(decode(&bytes, declared_encoding(request)?)?)
}

/// Gives `keep` each part of a body of at most `limit` bytes, and returns its length. What has come counts against
/// the app until the request ends: as memory up to the usual size, and beyond that as a temporary file. A file whose
/// length is announced counts in full from the start, so that none is written only to be refused halfway.
pub(super) async fn receive(
    request: &HttpRequest,
    payload: &mut Payload,
    limit: usize,
    mut keep: impl FnMut(&[u8]) -> Result<(), Error>,
) -> Result<usize, Problem> {
    let too_large = || Error::too_large(format!("the body is over this route's limit of {} MiB", limit >> 20)).into();
    let announced = usize::try_from(announced_length(request)?).unwrap_or(usize::MAX);
    if announced > limit {
        return Err(too_large());
    }
    let service = request.app_data::<web::Data<Service>>().expect("only the API reads bodies");
    // The two counts are the lengths of the body up to which each budget is held.
    let (mut length, mut in_memory, mut with_file) = (0, limits::SMALL_BYTES, limits::BODY_BYTES);
    if announced > limits::BODY_BYTES {
        with_file = hold(request, &service.spool, announced)?;
    }
    while let Some(chunk) = next_chunk(payload).await? {
        length += chunk.len();
        if length > limit {
            return Err(too_large());
        }
        while in_memory < length.min(limits::BODY_BYTES) {
            in_memory += hold(request, &service.memory, limits::SMALL_BYTES)?;
        }
        while with_file < length {
            with_file += hold(request, &service.spool, limits::BODY_BYTES)?;
        }
        keep(&chunk)?;
    }
    Ok(length)
}

/// Holds `bytes` of `budget` for the request's app until the request ends, and returns how many.
fn hold(request: &HttpRequest, budget: &ByteBudget, bytes: usize) -> Result<usize, Error> {
    let mut extensions = request.extensions_mut();
    let held = budget.hold(extensions.get::<Caller>().map_or("", |caller| &caller.app), bytes)?;
    extensions.get_or_insert_with(Vec::<HeldBytes>::new).push(held);
    Ok(bytes)
}

/// A byte order mark outranks the `declared` encoding.
pub(super) fn decode(bytes: &[u8], declared: &'static Encoding) -> Result<String, Error> {
    let (text, encoding, is_malformed) = declared.decode(bytes);
    if is_malformed {
        let advice = "save it as UTF-8, or name its encoding, as in Content-Type: application/json; charset=gbk";
        return Err(Error::invalid("malformed_body", format!("the body is not valid {}; {advice}", encoding.name())));
    }
    Ok(text.into_owned())
}

/// The `charset` of the request's content type, or else UTF-8.
pub fn declared_encoding(request: &HttpRequest) -> Result<&'static Encoding, Error> {
    request.encoding().map_err(|_| {
        let detail = "the charset in Content-Type is not an encoding; write one like utf-8, windows-1252 or gbk";
        Error::invalid("malformed_body", detail)
    })
}

/// The body's length by its header, or zero. A compressed body is refused, as its length would say nothing.
pub(super) fn announced_length(request: &HttpRequest) -> Result<u64, Problem> {
    let header = |name| request.headers().get(name).and_then(|value| value.to_str().ok());
    if header(header::CONTENT_ENCODING).is_some_and(|coding| !coding.eq_ignore_ascii_case("identity")) {
        let detail = "a compressed body is not read; send it without Content-Encoding";
        return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "compressed_body", detail));
    }
    Ok(header(header::CONTENT_LENGTH).and_then(|length| length.parse().ok()).unwrap_or(0))
}

/// `None` at the body's end.
pub(super) async fn next_chunk(payload: &mut Payload) -> Result<Option<web::Bytes>, Problem> {
    let stalled = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "body_stalled", "the rest of the body never came");
    let chunk = timeout(limits::BODY_PAUSE, payload.next()).await.map_err(stalled)?;
    chunk.transpose().map_err(|error| Error::invalid("malformed_body", format!("the body broke off: {error}")).into())
}
