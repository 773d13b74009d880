//! Sends a large answer as fast as its client reads, and counts it against its app until then.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
};

use actix_web::{
    HttpMessage, Result,
    body::{BodySize, BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::header::CONTENT_TYPE,
    middleware::Next,
    web::{Bytes, Data},
};
use punctual_service::{Caller, HeldBytes, Service, limits::SMALL_BYTES};

use crate::{event_stream::EVENT_STREAM, problem::Problem};

/// About what a page of an export takes.
const STREAM_BYTES: usize = 3 << 20;

pub async fn pace_answer(
    service: Data<Service>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse> {
    let response = next.call(request).await?;
    let bytes = match response.response().body().size() {
        BodySize::Sized(bytes) if bytes as usize > SMALL_BYTES => bytes as usize,
        // An event stream holds a few items at most, and has limits of its own.
        _ if response.headers().get(CONTENT_TYPE).is_some_and(|it| it == EVENT_STREAM) => return Ok(response),
        BodySize::Stream => STREAM_BYTES,
        _ => return Ok(response),
    };
    let held = response.request().extensions().get::<Caller>().map(|caller| service.memory.hold(&caller.app, bytes));
    // The answer to a change that has been made cannot be refused any more.
    let _held = match held.transpose() {
        Err(error) if response.request().method().is_safe() => return Ok(response.error_response(Problem::from(error))),
        held => held.unwrap_or_default(),
    };
    Ok(response.map_body(|_, body| Sliced { body, rest: Bytes::new(), _held }.boxed()))
}

/// Gives an answer to the connection a slice at a time. Given whole, it would be copied to the connection's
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
