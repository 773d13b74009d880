//! Takes webhooks, and stands in for FCM and its login. The tests' stand-ins check requests; this one only counts.

use std::sync::Arc;

use anyhow::Result;
use tokio::net::TcpStream;

use super::Tally;
use crate::{clock, wire::Wire};

const OK: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";
const UNAVAILABLE: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\n\r\n";
const THROTTLED: &[u8] = b"HTTP/1.1 429 Too Many Requests\r\nretry-after: 3600\r\ncontent-length: 0\r\n\r\n";
const LOGIN: &str = r#"{"access_token": "benchmark", "expires_in": 3599}"#;

pub async fn serve(socket: TcpStream, tally: Arc<Tally>) -> Result<()> {
    let mut wire = Wire::new(socket)?;
    loop {
        let (path, body) = wire.request().await?;
        tally.note(body);
        match path.split(['?', '-']).next() {
            Some("/hang") => {}
            Some("/down") => wire.write(UNAVAILABLE).await?,
            _ if path.contains("?down=") => wire.write(UNAVAILABLE).await?,
            _ if path.contains("?throttled=") => wire.write(THROTTLED).await?,
            Some("/slow") => {
                clock::sleep(100).await;
                wire.write(OK).await?;
            }
            Some("/token") => {
                let answer = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{LOGIN}", LOGIN.len());
                wire.write(answer.as_bytes()).await?;
            }
            _ => wire.write(OK).await?,
        }
    }
}
