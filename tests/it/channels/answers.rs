//! Answers as receivers really write them, byte for byte.

use punctual_channels::SendError;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::direct::Direct;

/// Sends a webhook to a receiver that writes `answer` and then ends its side of the connection.
async fn send_and_hear(answer: &str) -> Result<(), SendError> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let webhook = Direct::new("kind = 'webhook'", Some(&format!("http://{}/", listener.local_addr().unwrap())));
    let receive = async {
        let mut connection = listener.accept().await.unwrap().0;
        connection.read_u8().await.unwrap();
        let _ = connection.write_all(answer.as_bytes()).await;
        let _ = connection.shutdown().await;
        connection
    };
    tokio::join!(webhook.send(), receive).0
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
