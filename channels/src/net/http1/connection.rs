//! One request and its answer at a time, over one stream.

use std::{
    io,
    pin::Pin,
    task::{Context, Waker},
};

use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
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

pub(super) struct Connection<S = TokioIo<Stream>> {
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
        // A receiver may refuse a request, and hang up, before it has all of it.
        let is_written = self.stream.write_all(&request).await.is_ok() && self.stream.flush().await.is_ok();
        drop(request);
        let (mut reply, rest) = loop {
            self.fill().await.map_err(|error| lost(&error))?;
            match take_head(&mut self.input)? {
                Some(head) => break head,
                None if self.input.len() > LONGEST_HEAD => return Err(not_http(&"its head is over 64 KiB")),
                None => {}
            }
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
                0 => self.fill().await.ok()?,
                used => drop(self.input.drain(..used)),
            }
        }
        Some(match call.proceed()? {
            RecvBodyResult::Redirect(call) => !call.must_close_connection(),
            RecvBodyResult::Cleanup(call) => !call.must_close_connection(),
        })
    }

    async fn fill(&mut self) -> io::Result<()> {
        self.input.reserve(READ_BYTES);
        match self.stream.read_buf(&mut self.input).await? {
            0 => Err(io::Error::new(io::ErrorKind::UnexpectedEof, "the connection was closed before an answer came")),
            _ => Ok(()),
        }
    }
}

impl<S: AsyncRead + Send + Unpin + 'static> Idle for Connection<S> {
    /// Between requests, anything to read is an end: a close, or a 408 that answers no one.
    fn is_open(&mut self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        Pin::new(&mut self.stream).poll_read(&mut context, &mut ReadBuf::new(&mut [0])).is_pending()
    }
}

#[cfg(test)]
#[path = "connection_tests.rs"]
mod tests;
