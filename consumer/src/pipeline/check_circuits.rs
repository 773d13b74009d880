//! A circuit breaker for each host that an app's checks go to. No I/O.
//!
//! It is apart from that of the destinations, since a check that is down says nothing about a mail server.

use std::{collections::HashMap, time::Duration};

use punctual_shared::domain::{Moment, Scope};

use super::attempt::DestinationSignal;

/// This many checks in a row that do not reach a host open its circuit.
const FAILURES_TO_OPEN: u32 = 5;
const MIN_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A host that has not been asked for this long is forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(3600);

/// Holds only the hosts whose last check failed.
#[derive(Default)]
pub(crate) struct CheckCircuits(HashMap<Scope, Circuit>);

struct Circuit {
    failures: u32,
    first_failure: Moment,
    /// No check goes before this time.
    closed_until: Moment,
}

impl Circuit {
    /// It grows with the outage, so that a long one costs few claims.
    fn pause(&self, now: Moment) -> Duration {
        (now.since(self.first_failure) / 4).clamp(MIN_PAUSE, MAX_PAUSE)
    }
}

impl CheckCircuits {
    /// Whether a check that may take up to `limit` goes now. An error is when to try again. After `patience`, rows spend
    /// their attempts again, so that they end.
    pub(super) fn admit(
        &mut self,
        host: Scope,
        now: Moment,
        limit: Duration,
        patience: Duration,
    ) -> Result<(), Moment> {
        match self.0.get_mut(&host).filter(|circuit| now < circuit.first_failure + patience) {
            Some(circuit) if now < circuit.closed_until => Err(now + circuit.pause(now)),
            Some(circuit) if circuit.failures >= FAILURES_TO_OPEN => {
                circuit.closed_until = now + limit;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Says whether this has opened the circuit.
    pub(super) fn observe(&mut self, host: Scope, signal: DestinationSignal, now: Moment) -> bool {
        if signal == DestinationSignal::Answered {
            self.0.remove(&host);
            return false;
        } else if self.0.len().is_power_of_two() {
            self.0.retain(|_, circuit| now < circuit.closed_until + FORGET_AFTER);
        }
        let circuit = self.0.entry(host).or_insert(Circuit { failures: 0, first_failure: now, closed_until: now });
        if let DestinationSignal::Throttled(pause) = signal {
            circuit.closed_until = now + pause.unwrap_or(MIN_PAUSE);
            return false;
        }
        circuit.failures = circuit.failures.saturating_add(1);
        circuit.closed_until = if circuit.failures >= FAILURES_TO_OPEN { now + circuit.pause(now) } else { now };
        circuit.failures == FAILURES_TO_OPEN
    }
}

#[cfg(test)]
mod tests {
    use punctual_shared::domain::DestinationId;

    use super::*;

    const LIMIT: Duration = Duration::from_secs(10);
    const PATIENCE: Duration = Duration::from_secs(3600);

    #[test]
    fn an_open_circuit_lets_one_probe_through_at_a_time_until_one_is_answered_or_patience_ends() {
        let [host, other] = ["a", "b"].map(|name| Scope::of_every_app(DestinationId::of_channel(name)));
        let mut circuits = CheckCircuits::default();
        let opened = [0; 5].map(|_| circuits.observe(host, DestinationSignal::Unreachable, Moment(0)));
        assert_eq!(opened, [false, false, false, false, true]);

        let mut admits = |host, millis| circuits.admit(host, Moment(millis), LIMIT, PATIENCE).is_ok();
        assert_eq!([admits(host, 500), admits(other, 500)], [false, true]);
        assert_eq!([admits(host, 1000), admits(host, 1001)], [true, false]);
        assert_eq!([admits(host, 3_600_000), admits(host, 3_600_000)], [true, true]);

        circuits.observe(host, DestinationSignal::Answered, Moment(1002));
        assert_eq!(circuits.admit(host, Moment(1003), LIMIT, PATIENCE), Ok(()));
    }
}
