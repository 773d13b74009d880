//! What one app's requests may cost in memory and in work.

use futures_util::future::select_all;
use testbed::{Punctual, eventually, eventually_some};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::*;

async fn begin_body(punctual: &Punctual) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", punctual.port())).await.unwrap();
    let head = format!("POST {BATCH} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 1000000\r\n\r\n{{");
    // One that is refused may no longer be read.
    let _ = stream.write_all((head + &" ".repeat(999_000)).as_bytes()).await;
    stream
}

#[tokio::test(flavor = "multi_thread")]
async fn an_app_whose_slow_clients_hold_its_bytes_is_refused_and_no_other() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let large =
        json!({"defaults": request(json!({"content": "x".repeat(60_000)})), "notifications": vec![json!({}); 30]});
    for app in ["default", "other"] {
        punctual.post(BATCH, large.clone()).query("app", app).await.expect(201);
    }
    let page = async |app: &str| punctual.get(NOTIFICATIONS).query("app", app).try_send().await.unwrap();
    let mut stalled = Vec::new();
    for _ in 0..60 {
        stalled.push(begin_body(&punctual).await);
    }

    // A body that is refused gives its bytes back, so more follow until a page is refused too.
    let refusal = eventually_some("its large pages are refused", async || {
        stalled.push(begin_body(&punctual).await);
        Some(page("default").await).filter(|reply| reply.status == 503)
    })
    .await;
    problem(refusal, 503, "overloaded");
    create_at_first_try(&punctual).await;
    assert_eq!(page("other").await.expect(200)["items"].as_array().unwrap().len(), 30);

    drop(stalled);
    eventually("it is served again", async || page("default").await.status == 200).await;
}

#[tokio::test]
async fn a_batch_that_announces_more_than_its_app_may_spool_is_refused_before_it_is_sent() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let head = format!("POST {BATCH} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n", 32 << 20);
    let announce = async || {
        let (mut stream, mut start) = (TcpStream::connect(("127.0.0.1", punctual.port())).await.unwrap(), [0; 12]);
        stream.write_all(head.as_bytes()).await.unwrap();
        stream.read_exact(&mut start).await.unwrap();
        start
    };

    // Four of these fill the app's half of the budget.
    let (first_answer, _, _waiting) = select_all((0..5).map(|_| Box::pin(announce()))).await;

    assert_eq!(&first_answer[9..], b"503");
    let large =
        json!({"defaults": request(json!({})), "notifications": vec![json!({"content": "x".repeat(60_000)}); 30]});
    punctual.post(BATCH, large).query("app", "other").await.expect(201);
}

#[tokio::test]
async fn the_templates_of_a_request_share_one_budget() {
    let text = "{% for a in data.list %}{% for b in data.list %}{% endfor %}{% endfor %}";
    let config = format!("[channels.looping]\nkind = 'http'\nurl = 'http://127.0.0.1:1/'\ntext = '{text}'");
    let punctual = launch(&Stack::sqlite().await).config(config).start().await;
    let with_list = |length: usize| json!({"channel": "looping", "data": {"list": vec![0; length]}});
    create_all(&punctual, with_list(20), vec![json!({}); 3000]).await;
    create(&punctual, with_list(400)).await;

    for length in [400, 2000] {
        let reply = punctual
            .post(BATCH, json!({"defaults": request(with_list(length)), "notifications": vec![json!({}); 1000]}))
            .await;
        let last = reply.expect(400)["errors"][99].take();
        assert!(last["detail"].as_str().unwrap().contains("take too long"), "{last}");
    }
}

#[tokio::test]
async fn a_client_that_writes_all_of_a_refused_body_slowly_still_gets_the_refusal() {
    let punctual = launch(&Stack::sqlite().await).start().await;
    let mut stream = TcpStream::connect(("127.0.0.1", punctual.port())).await.unwrap();
    let head = format!("POST {NOTIFICATIONS} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n", 25 << 20);
    stream.write_all(head.as_bytes()).await.unwrap();
    let mut pace = tokio::time::interval(std::time::Duration::from_millis(100));
    for _ in 0..25 {
        pace.tick().await;
        stream.write_all(&vec![b' '; 1 << 20]).await.unwrap();
    }
    let mut start = [0; 12];
    stream.read_exact(&mut start).await.unwrap();
    assert_eq!(&start[9..], b"413");
}
