//! Accepts every mail and stores none. A server that stores them would be what the case measures.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, ensure};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::Tally;

pub const SLOW_MAIL: Duration = Duration::from_millis(50);

pub async fn serve(socket: TcpStream, tally: Arc<Tally>) -> Result<()> {
    converse(socket, tally, None).await
}

pub async fn serve_slowly(socket: TcpStream, tally: Arc<Tally>) -> Result<()> {
    converse(socket, tally, Some(SLOW_MAIL)).await
}

async fn converse(socket: TcpStream, tally: Arc<Tally>, time_for_mail: Option<Duration>) -> Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    let mut text = Vec::new();
    socket.write_all(b"220 localhost\r\n").await?;
    loop {
        read_through(&mut socket, b"\r\n", &mut text).await?;
        if text.starts_with(b"QUIT") {
            return Ok(socket.write_all(b"221 bye\r\n").await?);
        }
        if text.starts_with(b"DATA") {
            socket.write_all(b"354 go on\r\n").await?;
            read_through(&mut socket, b"\r\n.\r\n", &mut text).await?;
            if let Some(time) = time_for_mail {
                // Tokio's timer would add a millisecond or two, which the case would take for punctual's.
                tokio::task::spawn_blocking(move || std::thread::sleep(time)).await?;
            }
            tally.note(&text);
        }
        socket.write_all(b"250 ok\r\n").await?;
    }
}

async fn read_through(socket: &mut BufReader<TcpStream>, end: &[u8], text: &mut Vec<u8>) -> Result<()> {
    text.clear();
    while !text.ends_with(end) {
        ensure!(socket.read_until(b'\n', text).await? > 0, "the connection was closed");
    }
    Ok(())
}
