//! Spreads the reading of a long list over the cores.

use std::{num::NonZero, panic::resume_unwind, sync::LazyLock, thread};

/// Fewer items are not worth a thread.
const FEWEST_FOR_A_THREAD: usize = 250;
static MOST_THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get).min(4));

/// What `work` makes of each item and its index, in the order of `items`. It blocks, and does a part itself.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(usize, &T) -> R + Sync) -> impl Iterator<Item = R> {
    let size = items.len().div_ceil(*MOST_THREADS).max(FEWEST_FOR_A_THREAD);
    let run = |(first, part): (usize, &[T])| (first..).zip(part).map(|(index, item)| work(index, item)).collect();
    let parts: Vec<Vec<R>> = thread::scope(|scope| {
        let mut parts = (0..).step_by(size).zip(items.chunks(size));
        let own = parts.next();
        let others: Vec<_> = parts.map(|part| scope.spawn(move || run(part))).collect();
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        own.map(run).into_iter().chain(others).collect()
    });
    parts.into_iter().flatten()
}
