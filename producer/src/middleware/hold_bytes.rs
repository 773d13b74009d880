//! Counts large bodies and answers against their app for as long as they are on their way.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use actix_web::{
    HttpMessage, Result,
    body::{BodySize, BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header,
    middleware::Next,
    web::{Bytes, Data},
};
use punctual_service::{Caller, HeldBytes, Service, limits::BODY_BYTES};

use crate::problem::Problem;

/// Up to this size, a body or an answer takes no more than its connection's buffers do, and is never refused.
const SMALL_BYTES: usize = 32 << 10;
/// About what a page of an export takes.
const STREAM_BYTES: usize = 3 << 20;

pub async fn hold_bytes(
    service: Data<Service>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse> {
    let app = request.extensions().get::<Caller>().map(|caller| caller.app.clone());
    let hold = |bytes: usize| {
        let app = app.as_ref().filter(|_| bytes > SMALL_BYTES);
        app.map(|app| service.hold_bytes(app, bytes)).transpose().map_err(Problem::from)
    };
    let _body = match hold(bytes_in_memory(&request)) {
        Ok(held) => held,
        Err(problem) => return Ok(request.error_response(problem)),
    };
    let response = next.call(request).await?;
    let bytes = match response.response().body().size() {
        BodySize::Sized(bytes) if bytes as usize > SMALL_BYTES => bytes as usize,
        BodySize::Stream => STREAM_BYTES,
        _ => return Ok(response),
    };
    // The answer to a change that has been made cannot be refused any more.
    let _held = match hold(bytes) {
        Err(problem) if response.request().method().is_safe() => return Ok(response.error_response(problem)),
        held => held.unwrap_or_default(),
    };
    Ok(response.map_body(|_, body| Sliced { body, rest: Bytes::new(), _held }.boxed()))
}

/// What is larger than a usual body goes to a temporary file.
fn bytes_in_memory(request: &ServiceRequest) -> usize {
    let headers = request.headers();
    let length = headers.get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    length.unwrap_or(if headers.contains_key(header::TRANSFER_ENCODING) { BODY_BYTES } else { 0 }).min(BODY_BYTES)
}

/// Gives an answer to the connection as fast as its client reads. Given whole, it would be copied to the connection's
/// buffer, where it counts against no one and which never shrinks.
struct Sliced {
    body: BoxBody,
    rest: Bytes,
    _held: Option<HeldBytes>,
}

impl MessageBody for Sliced {
    type Error = Box<dyn std::error::Error>;

    fn size(&self) -> BodySize {
        self.body.size()
    }

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Result<Bytes, Self::Error>>> {
        while self.rest.is_empty() {
            match ready!(Pin::new(&mut self.body).poll_next(context)) {
                Some(Ok(bytes)) => self.rest = bytes,
                end => return Poll::Ready(end),
            }
        }
        let length = self.rest.len().min(SMALL_BYTES);
        Poll::Ready(Some(Ok(self.rest.split_to(length))))
    }
}
