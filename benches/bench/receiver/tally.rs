//! What was asked for, against what arrived.
//!
//! A notification's content ends in `#stream:number#`, which every channel carries unchanged. Its due time stays here,
//! so lateness rests on nothing that punctual says.

use std::{fmt, ops::RangeBounds, sync::Arc};

use parking_lot::Mutex;

use crate::{
    clock::{self, Millis, SECOND},
    line::{Line, Samples},
};

/// Longer than the reconciler's and the lease's 30 s, so that what they rescue counts as late and not as missing.
const SILENCE: Millis = 45 * SECOND;
/// How long to listen for repeats after the last arrival.
const ECHO: Millis = 500;

/// It names one notification, and is displayed as the text that the notification must arrive with.
#[derive(Clone, Copy)]
pub struct Mark {
    pub stream: usize,
    pub number: usize,
}

impl fmt::Display for Mark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}:{}#", self.stream, self.number)
    }
}

type Members = Arc<dyn Fn(Mark) -> String + Send + Sync>;

#[derive(Default)]
pub struct Tally {
    streams: Mutex<Vec<Ledger>>,
}

#[derive(Default)]
struct Ledger {
    entries: Vec<Entry>,
    arrived: usize,
    twice: usize,
    early: usize,
    last_due: Millis,
    last_arrival: Millis,
}

struct Entry {
    due: Millis,
    /// Of its first arrival.
    late_micros: Option<i64>,
}

impl Tally {
    pub fn stream(self: &Arc<Self>, members: Members) -> Stream {
        let mut streams = self.streams.lock();
        streams.push(Ledger::default());
        Stream { tally: self.clone(), index: streams.len() - 1, members }
    }

    /// Counts a message that has just arrived.
    pub fn note(&self, message: &[u8]) {
        let now = clock::micros();
        let Some(Mark { stream, number }) = mark_in(message) else { return };
        let mut streams = self.streams.lock();
        let Some(ledger) = streams.get_mut(stream) else { return };
        let Some(entry) = ledger.entries.get_mut(number) else { return };
        let late_micros = now - entry.due * 1000;
        ledger.early += usize::from(late_micros < 0);
        if entry.late_micros.is_some() {
            ledger.twice += 1;
        } else {
            entry.late_micros = Some(late_micros);
            ledger.arrived += 1;
            ledger.last_arrival = now / 1000;
        }
    }
}

fn mark_in(message: &[u8]) -> Option<Mark> {
    let (stream, number) = str::from_utf8(message).ok()?.split('#').nth(1)?.split_once(':')?;
    Some(Mark { stream: stream.parse().ok()?, number: number.parse().ok()? })
}

/// Notifications that are counted together.
#[derive(Clone)]
pub struct Stream {
    tally: Arc<Tally>,
    index: usize,
    members: Members,
}

impl Stream {
    /// Expects one more at `due`, and returns all of it but its time as the members of a JSON object.
    pub fn expect(&self, due: Millis) -> String {
        let number = self.ledger(|ledger| {
            ledger.last_due = ledger.last_due.max(due);
            ledger.entries.push(Entry { due, late_micros: None });
            ledger.entries.len() - 1
        });
        (self.members)(Mark { stream: self.index, number })
    }

    /// Counts one that has just arrived by another way than the receiver's servers.
    pub fn note(&self, content: &str) {
        self.tally.note(content.as_bytes());
    }

    /// Another stream to the same recipients.
    pub fn sibling(&self) -> Self {
        self.tally.stream(self.members.clone())
    }

    pub fn arrived(&self) -> usize {
        self.ledger(|ledger| ledger.arrived)
    }

    pub fn last_arrival(&self) -> Millis {
        self.ledger(|ledger| ledger.last_arrival)
    }

    /// Whether all have arrived, or the rest are given up.
    pub fn has_ended(&self) -> bool {
        self.ledger(|ledger| {
            ledger.arrived == ledger.entries.len() || clock::now() > ledger.last_due.max(ledger.last_arrival) + SILENCE
        })
    }

    pub async fn ended(&self) {
        while !self.has_ended() {
            clock::sleep(50).await;
        }
    }

    /// Waits for the end, and counts the broken promises.
    pub async fn faults(&self) -> Line {
        self.ended().await;
        clock::sleep_until(self.last_arrival() + ECHO).await;
        let missing = self.ledger(|ledger| ledger.entries.len() - ledger.arrived);
        Line::default().faults("missing", missing).and(self.faults_so_far())
    }

    pub fn faults_so_far(&self) -> Line {
        self.ledger(|ledger| Line::default().faults("twice", ledger.twice).faults("early", ledger.early))
    }

    /// Of those that were due in a period, and have arrived.
    pub fn lateness(&self, period: impl RangeBounds<Millis>) -> Samples {
        let within = |entry: &Entry| entry.late_micros.filter(|_| period.contains(&entry.due));
        // Sorted outside the lock, for which arrivals wait.
        let micros: Vec<i64> = self.ledger(|ledger| ledger.entries.iter().filter_map(within).collect());
        micros.into_iter().collect()
    }

    /// For a stream that was all due at once: from that moment to the last arrival.
    pub fn sent_per_second(&self) -> f64 {
        let lateness = self.lateness(..);
        lateness.count() as f64 * 1000.0 / lateness.percentile_ms(100)
    }

    fn ledger<T>(&self, read: impl FnOnce(&mut Ledger) -> T) -> T {
        read(&mut self.tally.streams.lock()[self.index])
    }
}
