//! How many rows it is worth claiming ahead of their sends. No I/O.

use punctual_shared::domain::Moment;

/// A target is claimed ahead by as many rows as it has finished in this time.
const SPAN_MS: i64 = 80;
const MAX_AHEAD: usize = 2000;

/// Finishes in this span of time and in the one before.
#[derive(Default)]
pub(super) struct Pace {
    span: i64,
    counts: [usize; 2],
}

impl Pace {
    pub fn note_finish(&mut self, now: Moment) {
        let [current, previous] = self.counts_at(now);
        *self = Self { span: now.0 / SPAN_MS, counts: [current + 1, previous] };
    }

    pub fn ahead(&self, now: Moment) -> usize {
        let [current, previous] = self.counts_at(now);
        current.max(previous).min(MAX_AHEAD)
    }

    fn counts_at(&self, now: Moment) -> [usize; 2] {
        match now.0 / SPAN_MS - self.span {
            0 => self.counts,
            1 => [0, self.counts[0]],
            _ => [0, 0],
        }
    }
}
