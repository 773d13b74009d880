//! Answers as receivers really write them, byte for byte.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use punctual_channels::{Advice, SendError};
use punctual_shared::domain::Outcome;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::{apns, direct::Direct, webpush};

/// Sends a webhook to a receiver that writes `answer` and then ends its side of the connection.
async fn send_and_hear(answer: &str) -> Result<(), SendError> {
    hear(|url| Direct::new("kind = 'webhook'", Some(url)), answer).await
}

async fn hear(sender: fn(&str) -> Direct, answer: &str) -> Result<(), SendError> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let sender = sender(&format!("http://{}/", listener.local_addr().unwrap()));
    let receive = async {
        let mut connection = listener.accept().await.unwrap().0;
        connection.read_u8().await.unwrap();
        let _ = connection.write_all(answer.as_bytes()).await;
        let _ = connection.shutdown().await;
        connection
    };
    tokio::join!(sender.send(), receive).0
}

#[tokio::test]
async fn a_success_counts_whatever_is_odd_about_its_headers_or_body() {
    for answer in [
        "HTTP/1.1 200 OK\r\nX-Note: one\r\n two\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nSet-Cookie: a=\x01\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nX-Note : one\r\nContent-Length: 0\r\n\r\n",
        "HTTP/1.1 200 OK\nContent-Length: 0\n\n",
        "HTTP/1.1 200\r\ncontent-length: 2\r\n\r\nok",
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 204 X\r\n\r\n",
        "HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok",
        "HTTP/1.1 204 X\r\nContent-Length:\r\n\r\n",
        "HTTP/1.1 200 OK\r\n\r\nto the end",
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
        &format!("HTTP/1.1 200 OK\r\n{}Content-Length: 0\r\n\r\n", "Set-Cookie: a=b\r\n".repeat(90)),
    ] {
        assert_eq!(send_and_hear(answer).await, Ok(()), "{answer:?}");
    }
}

#[tokio::test]
async fn what_is_no_answer_is_named() {
    let endless_head = format!("HTTP/1.1 200 OK\r\nA: {}", "a".repeat(1 << 20));
    for (answer, code) in [
        ("", "connection_lost"),
        ("HTTP/1.1 200 OK\r\n", "connection_lost"),
        ("SSH-2.0-OpenSSH\r\n", "bad_answer"),
        (&endless_head, "bad_answer"),
    ] {
        assert_eq!(send_and_hear(answer).await.unwrap_err().failure.code, code, "{answer:.40}");
    }
}

#[tokio::test]
async fn a_sender_that_edge_has_blocked_loses_no_subscription() {
    let error = hear(webpush::direct, "HTTP/1.1 410 Domain Blocked\r\nContent-Length: 0\r\n\r\n").await.unwrap_err();
    assert_eq!((error.failure.code.as_str(), error.advice), ("http_410", Advice::Retry));
}

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;
/// As a flag it means the end of a stream, or on SETTINGS an acknowledgement.
const END: u8 = 1;
const END_HEADERS: u8 = 4;
const STATUS_200: u8 = 0x88;
const INTERNAL_ERROR: u32 = 2;
const REFUSED_STREAM: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Turn {
    Answer,
    Reset(u32),
    /// Leaves without having taken the request.
    GoAway,
    /// Leaves after taking the request, and gives no answer.
    TakeAndGoAway,
}

/// An HTTP/2 server that, like Apple's, takes one stream on a connection until it has answered a request.
#[derive(Default)]
struct Http2Server {
    /// What to do with the next requests. Those beyond it are answered.
    script: Vec<Turn>,
    done: Vec<Turn>,
    connections: usize,
}

impl Http2Server {
    async fn start(script: &[Turn]) -> (Direct, Arc<Mutex<Self>>) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let sender = apns::direct(&format!("http://{}", listener.local_addr().unwrap()));
        let server = Arc::new(Mutex::new(Self { script: script.to_vec(), ..Self::default() }));
        let serving = server.clone();
        tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                serving.lock().connections += 1;
                tokio::spawn(Self::serve(serving.clone(), connection));
            }
        });
        (sender, server)
    }

    async fn serve(server: Arc<Mutex<Self>>, mut connection: TcpStream) -> std::io::Result<()> {
        let allow_streams = |count: u8| frame(SETTINGS, 0, 0, &[0, 3, 0, 0, 0, count]);
        connection.set_nodelay(true)?;
        connection.read_exact(&mut [0; 24]).await?;
        let (mut first, mut is_warm) = (None, false);
        loop {
            let mut head = [0; 9];
            connection.read_exact(&mut head).await?;
            connection.read_exact(&mut vec![0; u16::from_be_bytes([head[1], head[2]]).into()]).await?;
            let (mut stream, mut out) = (u32::from_be_bytes(head[5..].try_into().unwrap()), Vec::new());
            let turn = match (head[3], head[4] & END, first) {
                // The settings are as late as over a long way: whatever the client sends before it knows them has left.
                (DATA, END, None) => {
                    first = Some(stream);
                    connection.write_all(&[allow_streams(1), frame(SETTINGS, END, 0, &[])].concat()).await?;
                    continue;
                }
                (DATA, END, _) if !is_warm => Turn::Reset(REFUSED_STREAM),
                (DATA, END, _) => server.lock().next_turn(),
                (SETTINGS, END, Some(waiting)) if !is_warm => {
                    (stream, is_warm, out) = (waiting, true, allow_streams(100));
                    server.lock().next_turn()
                }
                _ => continue,
            };
            server.lock().done.push(turn);
            let go_away = |last: u32| frame(GOAWAY, 0, 0, &[last.to_be_bytes(), [0; 4]].concat());
            out.extend(match turn {
                Turn::Answer => frame(HEADERS, END | END_HEADERS, stream, &[STATUS_200]),
                Turn::Reset(code) => frame(RST_STREAM, 0, stream, &code.to_be_bytes()),
                Turn::GoAway => go_away(stream.saturating_sub(2)),
                Turn::TakeAndGoAway => go_away(stream),
            });
            connection.write_all(&out).await?;
            if turn == Turn::TakeAndGoAway {
                connection.shutdown().await?;
            }
        }
    }

    fn next_turn(&mut self) -> Turn {
        if self.script.is_empty() { Turn::Answer } else { self.script.remove(0) }
    }
}

fn frame(kind: u8, flags: u8, stream: u32, payload: &[u8]) -> Vec<u8> {
    [&[0, 0, payload.len() as u8, kind, flags], &stream.to_be_bytes()[..], payload].concat()
}

#[tokio::test]
async fn a_burst_on_a_cold_http2_connection_opens_one_stream_until_more_are_allowed() {
    let (sender, server) = Http2Server::start(&[]).await;
    assert_eq!(join_all((0..20).map(|_| sender.send())).await, vec![Ok(()); 20]);
    let server = server.lock();
    assert_eq!((&server.done[..], server.connections), (&[Turn::Answer; 20][..], 1));
}

#[tokio::test]
async fn only_a_stream_that_the_server_took_up_may_have_been_sent() {
    const REFUSE: Turn = Turn::Reset(REFUSED_STREAM);
    for (script, requests, outcome) in [
        (&[REFUSE][..], 2, None),
        (&[Turn::GoAway], 2, None),
        (&[REFUSE; 3], 3, Some(Outcome::Refused)),
        (&[Turn::Reset(INTERNAL_ERROR)], 1, Some(Outcome::Unknown)),
        (&[Turn::TakeAndGoAway], 1, Some(Outcome::Unknown)),
    ] {
        let (sender, server) = Http2Server::start(script).await;
        let failure = sender.send().await.err().map(|error| error.failure.outcome);
        assert_eq!((failure, server.lock().done.len()), (outcome, requests), "{script:?}");
    }
}
