//! Neighbours whose requests are the trouble.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, net::TcpSocket, time::timeout};

use crate::{
    clock::{self, Millis, SECOND},
    line::Line,
    load::{JSON, Load},
    wire::Wire,
};

const BATCH: &str = "POST /api/notifications/batch";
const SLOW_CLIENTS: usize = 40;

/// Returns how many seconds it took.
async fn call(load: Load, request: &str, content_type: &str, body: &str, expected: u16) -> Result<f64> {
    let (mut wire, started) = (Wire::connect(load.address).await?, Instant::now());
    let (status, answer) = wire.call(&format!("{request}?app={}", load.app), content_type, body).await?;
    ensure!(status == expected, "{request} answered {status}: {}", String::from_utf8_lossy(answer));
    Ok(started.elapsed().as_secs_f64())
}

fn batch_of(count: usize, defaults: Value) -> String {
    json!({"defaults": defaults, "notifications": vec![json!({}); count]}).to_string()
}

pub async fn store_large_rows(load: Load) -> Result<()> {
    let batch = batch_of(250, json!({"content": "x".repeat(60_000), "delay": "1d"}));
    for _ in 0..4 {
        call(load, BATCH, JSON, &batch, 201).await?;
    }
    Ok(())
}

pub async fn store_group(load: Load, count: usize) -> Result<()> {
    let batch = batch_of(1000, json!({"content": "The sale begins", "delay": "1d", "group": "sale"}));
    for _ in 0..count.div_ceil(1000) {
        call(load, BATCH, JSON, &batch, 201).await?;
    }
    Ok(())
}

pub async fn shift(load: Load, begin: Millis) -> Result<Line> {
    clock::sleep_until(begin).await;
    let seconds = call(load, "POST /api/groups/sale/shift", JSON, r#"{"by": "1h"}"#, 200).await?;
    Ok(Line::default().measured("shift_s", seconds))
}

pub async fn import(load: Load, count: usize, begin: Millis) -> Result<Line> {
    let rows = (0..count).map(|number| format!("The sale begins,https://example.com/hook?n={number},1d\n"));
    let file: String = ["content,to,delay\n".into()].into_iter().chain(rows).collect();
    clock::sleep_until(begin).await;
    let seconds = call(load, "POST /api/notifications/import", "text/csv", &file, 201).await?;
    Ok(Line::default().measured("import_s", seconds))
}

/// One batch a second.
pub async fn exhaust_templates(load: Load, begin: Millis, end: Millis) -> Result<Line> {
    let defaults = json!({"content": "x", "delay": "1d", "channel": "looping", "data": {"list": vec![0; 200]}});
    let (batch, mut slowest) = (batch_of(1000, defaults), 0.0_f64);
    for moment in (begin..end).step_by(SECOND as usize) {
        clock::sleep_until(moment).await;
        slowest = slowest.max(call(load, BATCH, JSON, &batch, 400).await?);
    }
    Ok(Line::default().measured("refusal_ms", slowest * 1000.0))
}

/// Each client sends what it can, reads nothing, and stays until `end`.
pub async fn be_slow(load: Load, begin: Millis, end: Millis) -> Result<Line> {
    let head = |request: &str, length: usize| {
        format!("{request}app={} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-length: {length}\r\n\r\n", load.app)
    };
    let (page, upload) = (head("GET /api/notifications?limit=1000&", 0), head(&format!("{BATCH}?"), 31 << 20));
    let clients = [(page, 0), (upload, 30)].into_iter().cycle().take(2 * SLOW_CLIENTS);
    let trickles = std::iter::repeat_n((head("POST /api/notifications/import?", 1000), 0), 4);
    let (mebibyte, mut sockets) = (vec![b' '; 1 << 20], Vec::new());
    clock::sleep_until(begin).await;
    for (head, mebibytes) in clients.chain(trickles) {
        let socket = TcpSocket::new_v4()?;
        // Or the kernel would take a whole page off the server's hands.
        socket.set_recv_buffer_size(4096)?;
        let mut socket = socket.connect(load.address).await?;
        socket.write_all(head.as_bytes()).await?;
        for _ in 0..mebibytes {
            // An upload that has been refused may no longer be read.
            if !matches!(timeout(Duration::from_secs(1), socket.write_all(&mebibyte)).await, Ok(Ok(()))) {
                break;
            }
        }
        sockets.push(socket);
    }
    clock::sleep_until(end).await;
    Ok(Line::new("slow_clients", sockets.len()))
}
