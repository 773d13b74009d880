//! Lets lapin log in over a connection that `net` opened, so that it reaches only an address that the guard passed.

use std::io;

use async_compat::Compat;
use lapin::{
    AsyncTcpStream, Connection, ConnectionProperties,
    tcp::RustlsConnector,
    uri::{AMQPScheme, AMQPUri},
};
use parking_lot::Mutex;
use tokio::{net::TcpStream, time::timeout};

use super::refusal;
use crate::{
    SendError,
    net::{self, CONNECT_LIMIT, Dialer, not_connected},
};

/// A silent connection holds up every publish until its heartbeats are missed, which by RabbitMQ's default takes minutes.
const HEARTBEAT_SECONDS: u16 = 5;
/// RabbitMQ's default. Without a limit of ours, the broker would choose the size of our buffers.
const MAX_FRAME: u32 = 128 * 1024;

pub(super) async fn connect(uri: &AMQPUri, dialer: &Dialer) -> Result<Connection, SendError> {
    let late = io::Error::new(io::ErrorKind::TimedOut, format!("no login within {CONNECT_LIMIT:?}"));
    let connecting = async { log_in(uri.clone(), open(uri, dialer).await?).await };
    timeout(CONNECT_LIMIT, connecting).await.map_err(|_| not_connected(&late))?
}

type Stream = AsyncTcpStream<Compat<TcpStream>>;

async fn open(uri: &AMQPUri, dialer: &Dialer) -> Result<Stream, SendError> {
    let name = &uri.authority.host;
    let host = if name.contains(':') { format!("[{name}]") } else { name.clone() };
    // lapin takes only its own type of TLS stream, so the handshake is left to it.
    let tcp = match dialer.open(&host, uri.authority.port, false).await.map_err(|error| not_connected(&*error))? {
        net::Stream::Http(tcp) => AsyncTcpStream::Plain(Compat::new(tcp.into_inner())),
        net::Stream::Https(_) => unreachable!("no TLS was asked for"),
    };
    if uri.scheme == AMQPScheme::AMQP {
        return Ok(tcp);
    }
    let tls = RustlsConnector::from(Dialer::tls_config().await.map_err(|error| not_connected(&*error))?);
    tcp.into_rustls(&tls, name).await.map_err(|error| not_connected(&error))
}

async fn log_in(mut uri: AMQPUri, stream: Stream) -> Result<Connection, SendError> {
    uri.query.heartbeat = Some(HEARTBEAT_SECONDS);
    uri.query.frame_max = Some(MAX_FRAME);
    let stream = Mutex::new(Some(stream));
    let hand_over = async move |_, _| stream.lock().take().ok_or(io::Error::from(io::ErrorKind::NotConnected).into());
    let runtime = lapin::runtime::default_runtime().map_err(refusal::of_connect)?;
    let properties = ConnectionProperties::default().with_connection_name("punctual channel".into());
    Connection::connector(uri, runtime, hand_over, properties).await.map_err(refusal::of_connect)
}
