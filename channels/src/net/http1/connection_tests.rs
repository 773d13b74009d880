use std::time::Duration;

use tokio::io::{DuplexStream, duplex};

use super::*;

const REQUEST: &[u8] = b"GET / HTTP/1.1\r\n\r\n";

/// The receiver's words arrive `step` bytes at a time. Unless it `hangs_up`, its end of the stream is returned.
async fn hear(
    answer: &str,
    step: usize,
    hangs_up: bool,
) -> (Result<(Reply, bool), SendError>, Connection<DuplexStream>, Option<DuplexStream>) {
    let (ours, mut theirs) = duplex(step);
    let (mut connection, answer) = (Connection { stream: ours.into(), input: Vec::new() }, answer.to_owned());
    let mut receiver = tokio::spawn(async move {
        theirs.read_exact(&mut [0; REQUEST.len()]).await.unwrap();
        theirs.write_all(answer.as_bytes()).await.ok()?;
        (!hangs_up).then_some(theirs)
    });
    let heard = connection.exchange(REQUEST.into(), |_| Duration::from_secs(60)).await;
    let is_reusable = matches!(heard, Ok((_, true)));
    (heard, connection, if is_reusable { (&mut receiver).await.unwrap() } else { None })
}

#[tokio::test]
async fn an_answer_reads_the_same_however_it_is_split() {
    let chunked = "HTTP/1.1 500 X\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nno\r\n1\r\n!\r\n0\r\nT: v\r\n\r\n";
    for (answer, hangs_up, status, body, is_reusable) in [
        ("HTTP/1.1 204 No Content\r\n\r\n", false, 204, "", true),
        ("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n", false, 200, "", true),
        ("HTTP/1.1 200\r\ncontent-length: 2\r\n\r\nok", false, 200, "ok", true),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 204 X\r\n\r\n", false, 204, "", true),
        ("HTTP/1.1 302 Found\r\nLocation: /\r\nContent-Length: 1\r\n\r\n.", false, 302, ".", true),
        (chunked, false, 500, "no!", true),
        ("HTTP/1.1 204 X\r\nConnection: close\r\n\r\n", false, 204, "", false),
        ("HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok", false, 200, "ok", false),
        ("HTTP/1.1 204 X\r\nContent-Length:\r\n\r\n", false, 204, "", false),
        ("HTTP/1.1 200 OK\r\n\r\nto the end", true, 200, "to the end", false),
        ("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut", true, 200, "cut", false),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", false, 200, "", false),
    ] {
        for step in [1, 2, 7, 4096] {
            let (reply, reusable) = hear(answer, step, hangs_up).await.0.unwrap();
            let heard = (reply.status.as_u16(), reply.body.as_slice(), reusable);
            assert_eq!(heard, (status, body.as_bytes(), is_reusable), "{answer:?} by {step}");
        }
    }
}

#[tokio::test]
async fn what_is_no_answer_is_named_and_what_is_too_long_is_cut() {
    let endless_head = format!("HTTP/1.1 200 OK\r\nA: {}", "a".repeat(2 * LONGEST_HEAD));
    for (answer, code) in [
        ("", "connection_lost"),
        ("HTTP/1.1 200 OK\r\n", "connection_lost"),
        ("SSH-2.0-OpenSSH\r\n", "bad_answer"),
        (&endless_head, "bad_answer"),
    ] {
        assert_eq!(hear(answer, 4096, true).await.0.err().unwrap().failure.code, code, "{answer:.40}");
    }
    let long = format!("HTTP/1.1 500 X\r\nContent-Length: 99999\r\n\r\n{}", "a".repeat(99_999));
    let (reply, is_reusable) = hear(&long, 4096, false).await.0.unwrap();
    assert_eq!((reply.body.len(), is_reusable), (LONGEST_BODY, false));
}

#[tokio::test]
async fn words_that_answer_no_request_end_a_connection() {
    const ANSWER: &str = "HTTP/1.1 204 X\r\n\r\n";
    assert!(!hear(&ANSWER.repeat(2), 4096, false).await.0.unwrap().1);

    let (_, mut connection, theirs) = hear(ANSWER, 4096, false).await;
    let mut theirs = theirs.unwrap();
    assert!(connection.is_open());
    theirs.write_all(b"HTTP/1.1 408 X\r\n\r\n").await.unwrap();
    assert!(!connection.is_open());

    let (_, mut connection, theirs) = hear(ANSWER, 4096, false).await;
    drop(theirs);
    assert!((0..1000).all(|_| !connection.is_open()), "however many are looked at in a row");
}

#[tokio::test]
async fn a_refusal_is_heard_while_the_receiver_leaves_the_request_unread() {
    let (ours, mut theirs) = duplex(64);
    theirs.write_all(b"HTTP/1.1 413 X\r\nContent-Length: 0\r\n\r\n").await.unwrap();
    let mut connection = Connection { stream: ours.into(), input: Vec::new() };
    let (reply, is_reusable) = connection.exchange(vec![0; 1000], |_| Duration::ZERO).await.unwrap();
    assert_eq!((reply.status.as_u16(), is_reusable), (413, false));
}
