//! Saves the rows of a checked file in one transaction, or finds out what that would do.

use std::{fs::File, mem, ops::ControlFlow, sync::Arc};

use parking_lot::Mutex;
use punctual_shared::{
    notification::{Alarm, Entry},
    store::{
        StoreError,
        bulk::{BulkWrite, RowResult},
    },
};
use tokio::sync::mpsc;

use super::sheet::Sheet;
use crate::{
    bulk::Refusals,
    problem::{ItemError, Problem},
};

const CHUNK_ROWS: usize = 2000;
const CHUNK_BYTES: usize = 4 << 20;
/// The alarms of a larger import are set from the table.
const MAX_ALARMS: usize = 10_000;

/// What became of a file's rows.
#[derive(Default)]
pub struct Tally {
    pub created: u64,
    /// Repeats, and rows that `onConflict` left out.
    pub skipped: u64,
    pub replaced: u64,
    /// Of the first rows that were created or replaced.
    pub alarms: Vec<Alarm>,
}

impl Tally {
    pub fn rows(&self) -> u64 {
        self.created + self.skipped + self.replaced
    }

    fn count(&mut self, entry: &Entry, result: RowResult) {
        let (count, alarm) = match result {
            RowResult::Created => (&mut self.created, (self.alarms.len() < MAX_ALARMS).then(|| entry.alarm())),
            RowResult::Replaced(_, alarm) => (&mut self.replaced, alarm.filter(|_| self.alarms.len() < MAX_ALARMS)),
            RowResult::Repeated(_) | RowResult::Skipped(_) => (&mut self.skipped, None),
            RowResult::KeyInUse | RowResult::Invalid(_) => return,
        };
        *count += 1;
        self.alarms.extend(alarm);
    }
}

#[derive(Default)]
struct Chunk {
    lines: Vec<u64>,
    entries: Vec<Entry>,
}

/// Reads the `rows` checked rows again, on another thread, while the database writes the ones before them.
pub async fn save(
    mut write: BulkWrite<'_>,
    sheet: Arc<Mutex<Sheet<File>>>,
    rows: u64,
) -> Result<Result<Tally, Problem>, StoreError> {
    let (feed, mut chunks) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || read_chunks(&mut sheet.lock(), &feed));
    let (mut tally, mut refusals) = (Tally::default(), Refusals::default());
    while let Some(Chunk { lines, entries }) = chunks.recv().await.filter(|_| !refusals.is_full()) {
        for ((entry, line), result) in entries.iter().zip(lines).zip(write.add(&entries).await?) {
            refusals.note(entry, &result, |invalid| ItemError::at_line(line, invalid));
            tally.count(entry, result);
        }
    }
    if let Err(problem) = refusals.finish("invalid_rows") {
        return Ok(Err(problem));
    } else if tally.rows() != rows {
        return Err(StoreError::Refused(format!("an import of {rows} rows stopped after {}", tally.rows())));
    }
    write.commit().await?;
    Ok(Ok(tally))
}

/// After any fault it stops short, and nothing is committed.
fn read_chunks(sheet: &mut Sheet<File>, feed: &mpsc::Sender<Chunk>) {
    let (mut chunk, mut bytes) = (Chunk::default(), 0);
    let read = sheet.for_each(|line, entry| {
        let Ok(entry) = entry else { return ControlFlow::Break(()) };
        bytes += entry.notification.text_bytes();
        chunk.lines.push(line);
        chunk.entries.push(entry);
        if chunk.entries.len() < CHUNK_ROWS && bytes < CHUNK_BYTES {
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
