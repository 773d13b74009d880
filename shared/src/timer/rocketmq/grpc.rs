//! Carries gRPC calls over one HTTP/2 connection. Each call sends one message, and reads any number.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::{RecvStream, SendStream, client::SendRequest};
use http::{HeaderMap, Request, StatusCode};
use percent_encoding::percent_decode;
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::OnceCell,
};
use tokio_rustls::TlsConnector;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use super::url::Proxy;

/// A message begins with one byte that says whether it is compressed, and four that give its length.
const PREFIX_BYTES: usize = 5;
/// Twice the largest message that RocketMQ takes by default.
const MAX_MESSAGE_BYTES: usize = 8 << 20;
/// HTTP/2's default of 64 KiB would take a round trip for each message of a campaign.
const WINDOW_BYTES: u32 = 2 << 20;

/// The connection is closed when this is dropped, and is never repaired.
pub(super) struct Channel {
    requests: SendRequest<Bytes>,
    origin: String,
    closed: CancellationToken,
    _connection: AbortOnDropHandle<()>,
}

/// Whether the request ends with its message. A streaming call lasts only while its request is open.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RequestEnd {
    Closed,
    Open,
}

/// The call is cancelled when this is dropped.
pub(super) struct Responses {
    stream: RecvStream,
    unread: BytesMut,
    _request: SendStream<Bytes>,
}

impl Channel {
    pub async fn connect(proxy: &Proxy) -> anyhow::Result<Self> {
        let socket = TcpStream::connect((proxy.bare_host(), proxy.port)).await?;
        socket.set_nodelay(true)?;
        if proxy.uses_tls {
            let socket = tls_connector().await?.connect(ServerName::try_from(proxy.bare_host())?, socket).await;
            Self::handshake(socket.context("TLS failed")?, format!("https://{proxy}")).await
        } else {
            Self::handshake(socket, format!("http://{proxy}")).await
        }
    }

    async fn handshake(
        socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        origin: String,
    ) -> anyhow::Result<Self> {
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(WINDOW_BYTES).initial_connection_window_size(WINDOW_BYTES);
        let (requests, mut connection) = builder.handshake(socket).await?;
        let mut pings = connection.ping_pong().context("the connection has no pings")?;
        let closed = CancellationToken::new();
        let closing = closed.clone().drop_guard();
        let connection = AbortOnDropHandle::new(tokio::spawn(async move {
            let _closing = closing;
            // The calls under way each report the error.
            let _ = connection.await;
        }));
        // The handshake does not wait for the server, so only this shows that it runs and speaks HTTP/2.
        pings.ping(h2::Ping::opaque()).await.ok().context(
            "it does not answer in gRPC; if it is up, name the proxy's gRPC port, not the name server's, \
             and use rocketmqs:// if it requires TLS",
        )?;
        Ok(Self { requests, origin, closed, _connection: connection })
    }

    /// Resolves once the connection has ended.
    pub async fn closed(&self) {
        self.closed.cancelled().await;
    }

    pub async fn call(
        &self,
        path: &str,
        metadata: HeaderMap,
        message: &impl prost::Message,
        end: RequestEnd,
    ) -> anyhow::Result<Responses> {
        let mut head = Request::post(format!("{}{path}", self.origin))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(())?;
        head.headers_mut().extend(metadata);
        let (response, mut request) = self.requests.clone().ready().await?.send_request(head, false)?;
        request.send_data(frame(message)?, end == RequestEnd::Closed)?;
        let (head, stream) = response.await?.into_parts();
        ensure!(head.status == StatusCode::OK, "the answer is HTTP {}, and not gRPC", head.status);
        // A call that fails at once has its status among the headers.
        check_status(&head.headers)?;
        Ok(Responses { stream, unread: BytesMut::new(), _request: request })
    }
}

impl Responses {
    /// `None` once the call has ended well.
    pub async fn next<M: prost::Message + Default>(&mut self) -> anyhow::Result<Option<M>> {
        loop {
            if let Some(message) = take_frame(&mut self.unread)? {
                return Ok(Some(M::decode(message)?));
            }
            let Some(data) = self.stream.data().await.transpose()? else { break };
            self.stream.flow_control().release_capacity(data.len())?;
            self.unread.put(data);
        }
        check_status(&self.stream.trailers().await?.unwrap_or_default())?;
        ensure!(self.unread.is_empty(), "the answer ends in the middle of a message");
        Ok(None)
    }
}

fn frame(message: &impl prost::Message) -> anyhow::Result<Bytes> {
    let length = message.encoded_len();
    let mut frame = BytesMut::with_capacity(PREFIX_BYTES + length);
    frame.put_u8(0);
    frame.put_u32(length.try_into()?);
    message.encode(&mut frame)?;
    Ok(frame.freeze())
}

/// Takes the first message out of `unread`, if all of it is there.
fn take_frame(unread: &mut BytesMut) -> anyhow::Result<Option<Bytes>> {
    let Some(&[is_compressed, ref length @ ..]) = unread.first_chunk::<PREFIX_BYTES>() else { return Ok(None) };
    let length = u32::from_be_bytes(*length) as usize;
    ensure!(is_compressed == 0, "the answer is compressed, which was not asked for");
    ensure!(length <= MAX_MESSAGE_BYTES, "a message has {length} bytes, and the limit is {MAX_MESSAGE_BYTES}");
    if unread.len() < PREFIX_BYTES + length {
        return Ok(None);
    }
    unread.advance(PREFIX_BYTES);
    Ok(Some(unread.split_to(length).freeze()))
}

fn check_status(headers: &HeaderMap) -> anyhow::Result<()> {
    let text = |name| headers.get(name).map(|value| percent_decode(value.as_bytes()).decode_utf8_lossy());
    match text("grpc-status") {
        Some(status) if status != "0" => bail!("gRPC status {status}: {}", text("grpc-message").unwrap_or_default()),
        _ => Ok(()),
    }
}

/// It trusts the system's roots, or those in `SSL_CERT_FILE`. They are read once, off the runtime's threads.
async fn tls_connector() -> anyhow::Result<&'static TlsConnector> {
    static CONNECTOR: OnceCell<TlsConnector> = OnceCell::const_new();
    let load = || {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        ensure!(!roots.is_empty(), "there are no root certificates; install ca-certificates or set SSL_CERT_FILE");
        let mut config = ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![b"h2".into()];
        Ok(Arc::new(config).into())
    };
    CONNECTOR.get_or_try_init(|| async { tokio::task::spawn_blocking(load).await? }).await
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::{super::proto::Resource, *};

    #[test]
    fn messages_come_whole_however_their_bytes_are_split() {
        let sent = ["a", "", "topic"].map(Resource::from);
        let bytes: Vec<u8> = sent.iter().flat_map(|message| frame(message).unwrap()).collect();
        for size in 1..=bytes.len() {
            let (mut unread, mut read) = (BytesMut::new(), Vec::new());
            for chunk in bytes.chunks(size) {
                unread.put(chunk);
                while let Some(message) = take_frame(&mut unread).unwrap() {
                    read.push(Resource::decode(message).unwrap());
                }
            }
            assert_eq!(read, sent);
        }
    }

    #[test]
    fn a_message_that_is_huge_or_compressed_is_refused_by_its_prefix() {
        for (prefix, cause) in [([0, 255, 0, 0, 0], "limit"), ([1, 0, 0, 0, 1], "compressed")] {
            assert!(take_frame(&mut prefix[..].into()).unwrap_err().to_string().contains(cause));
        }
    }
}
