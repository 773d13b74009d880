use testbed::{Punctual, Stack, eventually};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use super::{BINARY, import, keyed_rows, stored};

/// An upload that has announced `length` bytes and sent only `start`.
async fn begin_upload(punctual: &Punctual, length: u64, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", punctual.port())).await.unwrap();
    let head =
        format!("POST /api/notifications/import HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {length}\r\n\r\n");
    stream.write_all((head + start).as_bytes()).await.unwrap();
    stream
}

async fn status_of(mut stream: TcpStream) -> String {
    let mut start = [0; 12];
    stream.read_exact(&mut start).await.unwrap();
    String::from_utf8_lossy(&start[9..]).into()
}

#[tokio::test]
async fn a_file_past_a_limit_is_refused() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    assert_eq!(status_of(begin_upload(&punctual, (1 << 30) + 1, "").await).await, "413");

    // These rows are all wrong, which only a file within the limit gets to hear.
    let rows = |count| import(&punctual, format!("delay\n{}", "x\n".repeat(count))).query("content", "a");
    assert!(rows(1_000_001).await.expect(413)["detail"].as_str().unwrap().contains("1000000 rows"));
    assert_eq!(rows(1_000_000).await.expect(400)["errors"].as_array().unwrap().len(), 100);
}

#[tokio::test]
async fn an_upload_that_breaks_off_saves_nothing() {
    let stack = Stack::sqlite().await;
    let punctual = stack.punctual(BINARY).start().await;
    let mut upload = begin_upload(&punctual, 1000, &keyed_rows(3)).await;
    upload.shutdown().await.unwrap();
    assert_eq!(status_of(upload).await, "400");
    assert_eq!(stored(&stack).await, 0);
}

#[tokio::test]
async fn a_fifth_import_at_once_is_told_to_wait_and_another_app_is_served() {
    let punctual = Stack::sqlite().await.punctual(BINARY).start().await;
    let status = async || import(&punctual, keyed_rows(1)).query("dryRun", "true").await.status;
    let mut uploads = Vec::new();
    // A probe can take the turn that a slow upload came for, so more follow until one is refused.
    for _ in 0..3 {
        uploads.push(begin_upload(&punctual, 1000, "content").await);
    }
    assert_eq!(status().await, 200);
    while status().await != 429 {
        assert!(uploads.len() < 100, "no import was refused");
        uploads.push(begin_upload(&punctual, 1000, "content").await);
    }
    import(&punctual, keyed_rows(1)).query("app", "other").await.expect(201);
    drop(uploads);
    eventually("an import is taken again", async || status().await == 200).await;
}

#[tokio::test]
async fn a_form_upload_and_a_missing_temporary_folder_are_explained() {
    let punctual = Stack::sqlite().await.punctual(BINARY).env("TMPDIR", "missing").start().await;
    let form = punctual.request("POST", "/api/notifications/import").header("content-type", "multipart/form-data");
    assert_eq!(form.body("x").await.expect(415)["code"], "multipart_body");
    assert!(import(&punctual, keyed_rows(1)).await.expect(503)["detail"].as_str().unwrap().contains("TMPDIR"));
}
