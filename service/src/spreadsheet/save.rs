//! Feeds the rows of a checked file to the database, a chunk at a time.

use std::{fs::File, mem, ops::ControlFlow, sync::Arc};

use parking_lot::Mutex;
use punctual_shared::{
    domain::Notification,
    store::{CHUNK_ROWS, StoreError},
};
use tokio::sync::mpsc;

use super::sheet::Sheet;
use crate::{
    error::{Error, ItemError, Result},
    notifications::bulk::{Refusals, RowResult, Tally},
};

const CHUNK_BYTES: usize = 4 << 20;

#[derive(Default)]
struct Chunk {
    lines: Vec<u64>,
    rows: Vec<Notification>,
}

/// Reads the `count` checked rows again, on another thread, while `write` deals with the ones before them.
pub async fn save(
    sheet: &Arc<Mutex<Sheet<File>>>,
    count: usize,
    mut write: impl AsyncFnMut(&mut [Notification]) -> Result<Vec<RowResult>, StoreError>,
) -> Result<Tally> {
    let ((feed, mut chunks), sheet) = (mpsc::channel(2), sheet.clone());
    tokio::task::spawn_blocking(move || read_chunks(&mut sheet.lock(), &feed));
    let (mut tally, mut refusals) = (Tally::default(), Refusals::default());
    while let Some(Chunk { lines, mut rows }) = chunks.recv().await.filter(|_| !refusals.is_full()) {
        let results = write(&mut rows).await?;
        for ((row, line), result) in rows.iter().zip(lines).zip(results) {
            tally.count(&result);
            refusals.note(row, &result, |invalid| ItemError::at_line(line, invalid));
        }
    }
    refusals.finish("invalid_rows")?;
    match tally.created + tally.replaced + tally.skipped {
        done if done == count => Ok(tally),
        done => Err(Error::internal(format!("an import of {count} rows stopped after {done}"))),
    }
}

/// After any fault it stops short, and nothing is committed.
fn read_chunks(sheet: &mut Sheet<File>, feed: &mpsc::Sender<Chunk>) {
    let (mut chunk, mut bytes) = (Chunk::default(), 0);
    let read = sheet.for_each(|line, row| {
        let Ok(row) = row else { return ControlFlow::Break(()) };
        bytes += row.text_bytes();
        chunk.lines.push(line);
        chunk.rows.push(row);
        if chunk.rows.len() < CHUNK_ROWS && bytes < CHUNK_BYTES {
            return ControlFlow::Continue(());
        }
        bytes = 0;
        feed.blocking_send(mem::take(&mut chunk)).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    match read {
        Ok(_) => _ = feed.blocking_send(chunk),
        Err(error) => tracing::error!(%error, "cannot read an import's temporary file again"),
    }
}
