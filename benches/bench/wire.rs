//! Just enough HTTP/1.1, in both directions: kept-alive connections, and bodies with a `Content-Length`.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use httparse::{EMPTY_HEADER, Header, Request, Response, Status};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

const MAX_HEADERS: usize = 32;

/// Neither side sends a second message before the first is answered, so the buffer holds one at a time.
pub struct Wire {
    socket: TcpStream,
    buffer: Vec<u8>,
}

impl Wire {
    pub fn new(socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        Ok(Self { socket, buffer: Vec::with_capacity(4096) })
    }

    pub async fn connect(address: SocketAddr) -> Result<Self> {
        Self::new(TcpStream::connect(address).await?)
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.socket.write_all(bytes).await?)
    }

    /// The next request's path and body.
    pub async fn request(&mut self) -> Result<(String, &[u8])> {
        self.read(|bytes| {
            let mut headers = [EMPTY_HEADER; MAX_HEADERS];
            let mut request = Request::new(&mut headers);
            let Status::Complete(head) = request.parse(bytes)? else { return Ok(None) };
            Ok(Some((request.path.unwrap_or_default().to_owned(), head, content_length(request.headers)?)))
        })
        .await
    }

    /// Sends a request such as `GET /readyz`, and returns the answer's status and body.
    pub async fn call(&mut self, request: &str, content_type: &str, body: &str) -> Result<(u16, &[u8])> {
        let length = body.len();
        let message = format!(
            "{request} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: {content_type}\r\n\
             content-length: {length}\r\n\r\n{body}"
        );
        self.write(message.as_bytes()).await?;
        self.read(|bytes| {
            let mut headers = [EMPTY_HEADER; MAX_HEADERS];
            let mut response = Response::new(&mut headers);
            let Status::Complete(head) = response.parse(bytes)? else { return Ok(None) };
            Ok(Some((response.code.unwrap_or_default(), head, content_length(response.headers)?)))
        })
        .await
    }

    /// Once the head is whole, `parse` gives what it needs of it, the head's length and the body's.
    async fn read<T>(&mut self, parse: impl Fn(&[u8]) -> Result<Option<(T, usize, usize)>>) -> Result<(T, &[u8])> {
        self.buffer.clear();
        loop {
            ensure!(self.socket.read_buf(&mut self.buffer).await? > 0, "the connection was closed");
            if let Some((parsed, head, body)) = parse(&self.buffer)?
                && self.buffer.len() >= head + body
            {
                return Ok((parsed, &self.buffer[head..]));
            }
        }
    }
}

fn content_length(headers: &[Header<'_>]) -> Result<usize> {
    let header = headers.iter().find(|header| header.name.eq_ignore_ascii_case("content-length"));
    Ok(str::from_utf8(header.context("a message has no Content-Length")?.value)?.parse()?)
}
