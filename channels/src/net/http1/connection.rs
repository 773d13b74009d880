//! One request and its answer at a time, over one stream.

use std::{future::pending, io};

use futures_util::FutureExt;
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, split},
    task::coop::unconstrained,
    time::timeout,
};
use ureq_proto::{
    BodyMode,
    client::{Call, RecvBodyResult, state::RecvBody},
};

use super::{
    pool::Idle,
    wire::{Rest, take_head},
};
use crate::{
    SendError,
    net::{
        Stream,
        reply::{LONGEST_BODY, Patience, Reply, lost, not_http},
    },
};

/// Bounds what a receiver can make this hold: an answer's head, or one line between chunks.
const LONGEST_HEAD: usize = 64 * 1024;
const READ_BYTES: usize = 1024;

pub(super) struct Connection<S: AsyncWrite + Unpin = TokioIo<Stream>> {
    /// Boxed, since it holds the state of TLS.
    stream: Box<S>,
    /// Received, and not yet parsed.
    input: Vec<u8>,
}

impl Connection {
    pub fn new(stream: Stream) -> Self {
        Self { stream: TokioIo::new(stream).into(), input: Vec::new() }
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> Connection<S> {
    /// Returns the answer, and whether another request may follow it.
    pub async fn exchange(&mut self, request: Vec<u8>, patience: Patience) -> Result<(Reply, bool), SendError> {
        let ((mut reader, mut writer), mut is_written) = (split(&mut self.stream), false);
        let writing = async {
            is_written = writer.write_all(&request).await.is_ok() && writer.flush().await.is_ok();
            drop(request);
            pending().await
        };
        // A receiver may refuse a request before it has all of it, and then stop reading or hang up.
        let (mut reply, rest) = tokio::select! {
            biased;
            never = writing => never,
            head = read_head(&mut reader, &mut self.input) => head?,
        };
        let stays_open = match rest {
            Rest::Nothing { stays_open } => stays_open,
            Rest::Body(call) => {
                let limit = patience(reply.status);
                Box::pin(timeout(limit, self.read_body(call, &mut reply.body))).await == Ok(Some(true))
            }
        };
        Ok((reply, is_written && stays_open && self.input.is_empty()))
    }

    /// Says whether the connection stays open, if the body was read to its end.
    async fn read_body(&mut self, mut call: Box<Call<RecvBody>>, body: &mut Vec<u8>) -> Option<bool> {
        while !call.can_proceed() || call.body_mode() == BodyMode::CloseDelimited {
            let had = body.len();
            if had == LONGEST_BODY || self.input.len() > LONGEST_HEAD {
                return None;
            }
            body.resize((had + self.input.len()).min(LONGEST_BODY), 0);
            let progress = call.read(&self.input, &mut body[had..]).ok();
            body.truncate(had + progress.map_or(0, |(_, made)| made));
            match progress?.0 {
                0 => fill(&mut self.stream, &mut self.input).await.ok()?,
                used => drop(self.input.drain(..used)),
            }
        }
        Some(match call.proceed()? {
            RecvBodyResult::Redirect(call) => !call.must_close_connection(),
            RecvBodyResult::Cleanup(call) => !call.must_close_connection(),
        })
    }
}

async fn read_head(stream: &mut (impl AsyncRead + Unpin), input: &mut Vec<u8>) -> Result<(Reply, Rest), SendError> {
    while input.len() <= LONGEST_HEAD {
        fill(stream, input).await.map_err(|error| lost(&error))?;
        if let Some(head) = take_head(input)? {
            return Ok(head);
        }
    }
    Err(not_http(&"its head is over 64 KiB"))
}

async fn fill(stream: &mut (impl AsyncRead + Unpin), input: &mut Vec<u8>) -> io::Result<()> {
    input.reserve(READ_BYTES);
    match stream.read_buf(input).await? {
        0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed before an answer came")),
        _ => Ok(()),
    }
}

impl<S: AsyncRead + AsyncWrite + Send + Unpin + 'static> Idle for Connection<S> {
    /// Between requests, anything to read is an end: a close, or a 408 that answers no one. Unconstrained, since tokio
    /// makes every read look pending once a task has had its share.
    fn is_open(&mut self) -> bool {
        unconstrained(self.stream.read(&mut [0])).now_or_never().is_none()
    }
}

impl<S: AsyncWrite + Unpin> Drop for Connection<S> {
    /// Ends TLS in good order, if that takes no waiting.
    fn drop(&mut self) {
        self.stream.shutdown().now_or_never();
    }
}

#[cfg(test)]
#[path = "connection_tests.rs"]
mod tests;
