//! Notices from the attempts' results that a destination is throttling, down, or back. No I/O.

use std::{collections::HashMap, time::Duration};

use punctual_shared::domain::{DestinationId, Moment};

use crate::pipeline::DestinationSignal;

/// A destination is down when this many attempts in a row have not reached it.
const DOWN_AFTER: u32 = 20;
/// For a 429 without `Retry-After`, and before the first probe.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
/// Added to a pause, so that the 429s of one wave of sends make one write.
const SLACK: Duration = Duration::from_millis(100);
/// Counts of failures in a row are a hint, so past this many they are simply forgotten.
const MAX_STREAKS: usize = 100_000;

/// What the pool must be told of a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CircuitChange {
    Pause { until: Moment, down: bool },
    Resume,
}

#[derive(Default)]
pub(super) struct CircuitBreaker {
    streaks: HashMap<DestinationId, u32>,
    /// Known here at once, while the pause is still being written to the database.
    pauses: HashMap<DestinationId, Moment>,
}

impl CircuitBreaker {
    pub fn paused_until(&self, destination: DestinationId, now: Moment) -> Option<Moment> {
        self.pauses.get(&destination).copied().filter(|until| now < *until)
    }

    /// `probing` says that the destination was down when the row was claimed.
    pub fn observe(
        &mut self,
        destination: DestinationId,
        signal: DestinationSignal,
        probing: bool,
        now: Moment,
    ) -> Option<CircuitChange> {
        match signal {
            DestinationSignal::None => None,
            DestinationSignal::Answered => {
                let was_down = self.streaks.remove(&destination).is_some_and(|streak| streak >= DOWN_AFTER);
                (probing || was_down).then(|| {
                    self.pauses.remove(&destination);
                    CircuitChange::Resume
                })
            }
            DestinationSignal::Unreachable if probing => {
                self.streaks.remove(&destination);
                None
            }
            DestinationSignal::Unreachable => {
                let streak = self.streaks.entry(destination).or_default();
                *streak = streak.saturating_add(1);
                (*streak >= DOWN_AFTER).then(|| self.pause(destination, now + DEFAULT_PAUSE, true))?
            }
            DestinationSignal::Throttled(wait) => {
                self.streaks.remove(&destination);
                self.pause(destination, now + wait.unwrap_or(DEFAULT_PAUSE), false)
            }
        }
    }

    pub fn forget_old(&mut self, now: Moment) {
        self.pauses.retain(|_, until| now < *until);
        if self.streaks.len() > MAX_STREAKS {
            self.streaks = HashMap::new();
        }
    }

    fn pause(&mut self, destination: DestinationId, until: Moment, down: bool) -> Option<CircuitChange> {
        let known = self.pauses.entry(destination).or_default();
        (*known <= until).then(|| {
            *known = until + SLACK;
            CircuitChange::Pause { until: *known, down }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOOK: DestinationId = DestinationId(1);
    const NOW: Moment = Moment(10_000);

    fn changes(breaker: &mut CircuitBreaker, signal: DestinationSignal, count: u32) -> Vec<CircuitChange> {
        (0..count).filter_map(|_| breaker.observe(HOOK, signal, false, NOW)).collect()
    }

    #[test]
    fn a_wave_of_429s_makes_one_pause() {
        let mut breaker = CircuitBreaker::default();
        let pauses = changes(&mut breaker, DestinationSignal::Throttled(Some(Duration::from_secs(3))), 50);
        assert_eq!(pauses, [CircuitChange::Pause { until: Moment(13_100), down: false }]);
        assert_eq!(breaker.paused_until(HOOK, Moment(13_000)), Some(Moment(13_100)));
        assert_eq!(breaker.paused_until(HOOK, Moment(13_100)), None);
    }

    #[test]
    fn only_an_unbroken_run_of_failures_is_an_outage_and_an_answer_ends_it() {
        let mut breaker = CircuitBreaker::default();
        assert_eq!(changes(&mut breaker, DestinationSignal::Unreachable, DOWN_AFTER - 1), []);
        assert_eq!(changes(&mut breaker, DestinationSignal::Answered, 1), []);
        assert_eq!(changes(&mut breaker, DestinationSignal::Unreachable, DOWN_AFTER - 1), []);
        assert_eq!(
            changes(&mut breaker, DestinationSignal::Unreachable, 9),
            [CircuitChange::Pause { until: Moment(11_100), down: true }]
        );
        assert_eq!(breaker.observe(HOOK, DestinationSignal::Unreachable, true, NOW), None);
        assert_eq!(breaker.observe(HOOK, DestinationSignal::Answered, true, NOW), Some(CircuitChange::Resume));
        assert_eq!(breaker.paused_until(HOOK, NOW), None);
    }
}
