//! Notices from the attempts' results that a destination or a whole host is throttling, down, or back. No I/O.
//!
//! Each app has its own circuits, so that messages which a receiver chokes on hold up no other app.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use punctual_shared::domain::{DestinationId, Moment, Scope};

use crate::pipeline::DestinationSignal;

/// A destination is down when this many attempts in a row have not reached it, and a host when this many of its paths
/// have been tried without an answer from any.
const DOWN_AFTER: usize = 20;
/// For a 429 without `Retry-After`, and before the first probe.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
/// Between the probes of a channel whose sender is refused. Quicker logins with a wrong password could lock its account.
const SENDER_PAUSE: Duration = Duration::from_secs(60);
/// Added to a pause, so that the 429s of one wave of sends make one write.
const SLACK: Duration = Duration::from_millis(100);
/// What has been seen of destinations and hosts is a hint, so past this many it is simply forgotten.
const MAX_REMEMBERED: usize = 20_000;

/// What one attempt showed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Observation {
    /// Its destination and app.
    pub scope: Scope,
    pub signal: DestinationSignal,
    /// Whether every app sends to the destination under one account.
    pub is_shared: bool,
    /// Whether its lane was down when it was claimed.
    pub is_probe: bool,
    pub started: Moment,
}

/// What the pool must be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CircuitChange {
    Pause {
        scope: Scope,
        until: Moment,
        down: bool,
    },
    /// The destination of the observation has answered, and so has its host.
    Resume,
}

#[derive(Default)]
struct Host {
    last_answer: Moment,
    /// The paths that have failed an attempt which began after that answer.
    failing: HashSet<DestinationId>,
}

#[derive(Default)]
pub(super) struct CircuitBreaker {
    streaks: HashMap<Scope, usize>,
    hosts: HashMap<Scope, Host>,
    /// Known here at once, while the pause is still being written to the database.
    pauses: HashMap<Scope, Moment>,
}

impl CircuitBreaker {
    /// The first of `scopes` that is paused, and until when.
    pub fn pause_of(&self, mut scopes: impl Iterator<Item = Scope>, now: Moment) -> Option<(Scope, Moment)> {
        scopes.find_map(|scope| Some((scope, self.pauses.get(&scope).copied().filter(|until| now < *until)?)))
    }

    pub fn observe(&mut self, seen: Observation, now: Moment) -> Option<CircuitChange> {
        let scope = seen.scope;
        match seen.signal {
            DestinationSignal::None => None,
            DestinationSignal::Answered => {
                let host = self.hosts.entry(scope.host()).or_default();
                let was_down = self.streaks.remove(&scope).max(Some(host.failing.len())) >= Some(DOWN_AFTER);
                host.last_answer = now;
                host.failing.clear();
                (seen.is_probe || was_down).then(|| {
                    self.pauses.retain(|paused, _| ![scope, scope.host()].contains(paused));
                    CircuitChange::Resume
                })
            }
            DestinationSignal::Unreachable if seen.is_probe => {
                self.streaks.remove(&scope);
                None
            }
            DestinationSignal::Unreachable if self.has_host_failed(seen) => {
                self.pause(scope.host(), now + DEFAULT_PAUSE, true)
            }
            DestinationSignal::Unreachable => {
                let streak = self.streaks.entry(scope).or_default();
                *streak = streak.saturating_add(1);
                (*streak >= DOWN_AFTER).then(|| self.pause(scope, now + DEFAULT_PAUSE, true))?
            }
            DestinationSignal::SenderRefused(wait) => {
                let paused = if seen.is_shared { Scope::of_every_app(scope.destination) } else { scope };
                // Only the database keeps the whole pause, since another process ends it when the channel is mended.
                let until = now + wait.unwrap_or(SENDER_PAUSE);
                self.pause(paused, until.min(now + DEFAULT_PAUSE), true).map(|_| CircuitChange::Pause {
                    scope: paused,
                    until: until + SLACK,
                    down: true,
                })
            }
            DestinationSignal::Throttled(wait) => {
                self.streaks.remove(&scope);
                let paused = match self.has_host_failed(seen) {
                    true => scope.host(),
                    false if seen.is_shared => Scope::of_every_app(scope.destination),
                    false => scope,
                };
                self.pause(paused, now + wait.unwrap_or(DEFAULT_PAUSE), false)
            }
        }
    }

    pub fn forget_old(&mut self, now: Moment) {
        self.pauses.retain(|_, until| now < *until);
        if self.streaks.len() + self.hosts.len() > MAX_REMEMBERED {
            (self.streaks, self.hosts) = Default::default();
        }
    }

    /// Counts a failed attempt against its host. One that was under way while the host answered another says nothing of it.
    fn has_host_failed(&mut self, seen: Observation) -> bool {
        let host = self.hosts.entry(seen.scope.host()).or_default();
        if seen.started > host.last_answer && host.failing.len() < DOWN_AFTER {
            host.failing.insert(seen.scope.destination);
        }
        host.failing.len() >= DOWN_AFTER
    }

    fn pause(&mut self, scope: Scope, until: Moment, down: bool) -> Option<CircuitChange> {
        let known = self.pauses.entry(scope).or_default();
        (*known <= until).then(|| {
            *known = until + SLACK;
            CircuitChange::Pause { scope, until: *known, down }
        })
    }
}

#[cfg(test)]
mod tests {
    use DestinationSignal::{Answered, Throttled, Unreachable};
    use punctual_shared::domain::NameHash;

    use super::*;

    const HOOK: Scope = Scope { destination: DestinationId(1), app: NameHash(1) };
    const NOW: Moment = Moment(10_000);

    fn seen(signal: DestinationSignal) -> Observation {
        Observation { scope: HOOK, signal, is_shared: false, is_probe: false, started: Moment(9000) }
    }

    fn changes(breaker: &mut CircuitBreaker, seen: Observation, count: usize) -> Vec<CircuitChange> {
        (0..count).filter_map(|_| breaker.observe(seen, NOW)).collect()
    }

    fn fail_paths(breaker: &mut CircuitBreaker, count: usize) -> Vec<CircuitChange> {
        let on_path =
            |path| Observation { scope: Scope { destination: DestinationId(path), ..HOOK }, ..seen(Unreachable) };
        (100..).take(count).filter_map(|path| breaker.observe(on_path(path), NOW)).collect()
    }

    #[test]
    fn a_wave_of_429s_makes_one_pause_for_its_app_or_for_all_that_share_the_channel() {
        for (is_shared, scope) in [(false, HOOK), (true, Scope::of_every_app(HOOK.destination))] {
            let mut breaker = CircuitBreaker::default();
            let pauses =
                changes(&mut breaker, Observation { is_shared, ..seen(Throttled(Some(Duration::from_secs(3)))) }, 50);
            assert_eq!(pauses, [CircuitChange::Pause { scope, until: Moment(13_100), down: false }]);
            assert_eq!(breaker.pause_of([scope].into_iter(), Moment(13_000)), Some((scope, Moment(13_100))));
            assert_eq!(breaker.pause_of([scope].into_iter(), Moment(13_100)), None);
        }
    }

    #[test]
    fn a_refused_sender_waits_a_minute_in_the_database_and_only_a_moment_here() {
        let mut breaker = CircuitBreaker::default();
        let outage = CircuitChange::Pause { scope: HOOK, until: Moment(70_100), down: true };
        assert_eq!(changes(&mut breaker, seen(DestinationSignal::SenderRefused(None)), 50), [outage]);
        assert_eq!(breaker.pause_of([HOOK].into_iter(), NOW), Some((HOOK, Moment(11_100))));
    }

    #[test]
    fn only_an_unbroken_run_of_failures_is_an_outage_and_an_answer_ends_it() {
        let mut breaker = CircuitBreaker::default();
        assert_eq!(changes(&mut breaker, seen(Unreachable), DOWN_AFTER - 1), []);
        assert_eq!(changes(&mut breaker, seen(Answered), 1), []);
        assert_eq!(changes(&mut breaker, seen(Unreachable), DOWN_AFTER - 1), []);
        let outage = CircuitChange::Pause { scope: HOOK, until: Moment(11_100), down: true };
        assert_eq!(changes(&mut breaker, seen(Unreachable), 9), [outage]);
        assert_eq!(changes(&mut breaker, Observation { is_probe: true, ..seen(Unreachable) }, 1), []);
        assert_eq!(changes(&mut breaker, Observation { is_probe: true, ..seen(Answered) }, 1), [CircuitChange::Resume]);
        assert_eq!(breaker.pause_of([HOOK].into_iter(), NOW), None);
    }

    #[test]
    fn a_host_is_down_once_many_paths_have_failed_and_none_has_answered_meanwhile() {
        let mut breaker = CircuitBreaker::default();
        assert_eq!(fail_paths(&mut breaker, DOWN_AFTER - 1), []);
        let outage = CircuitChange::Pause { scope: HOOK.host(), until: Moment(11_100), down: true };
        assert_eq!(fail_paths(&mut breaker, 500), [outage]);
        assert_eq!(changes(&mut breaker, seen(Answered), 1), [CircuitChange::Resume]);
        assert_eq!(fail_paths(&mut breaker, 500), [], "those were under way when it answered");
    }
}
