//! The rules by which the whole pool shares a destination that is limited, throttled or down.

use std::time::Duration;

use super::{Limits, Moment, Priority, Rate};

/// Unused rate is saved up for this long, so that a fast limit is claimed in batches.
const CREDIT_US: i64 = 20_000;
/// More than two consumers' readings of the database's clock can differ by.
const CLOCK_SPREAD_US: i64 = 1_000_000;
const MIN_PROBE_GAP: Duration = Duration::from_secs(1);
const MAX_PROBE_GAP: Duration = Duration::from_secs(10);

/// What the whole pool knows of one destination.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DestinationState {
    /// The rate limit's next free moment, in microseconds.
    pub next_send_us: i64,
    pub paused_until: Moment,
    pub down_since: Option<Moment>,
}

/// The settings that apply to a destination.
#[derive(Clone, Copy, Debug)]
pub struct DestinationPolicy {
    pub limits: Limits,
    /// How long a destination that is down is only probed. After that its rows use their attempts, and so end.
    pub max_outage: Duration,
}

impl DestinationPolicy {
    /// For a group, whose rate is kept as a destination's is.
    pub fn of_rate(rate: Rate) -> Self {
        Self { limits: Limits { rate: Some(rate), concurrency: None }, max_outage: Duration::ZERO }
    }
}

impl DestinationState {
    /// A rate never books more than one gap ahead. A longer wait was left by a slower rate, and no longer applies.
    pub fn forget_slower_rate(&mut self, now: Moment, policy: DestinationPolicy) {
        if policy.limits.rate.is_some_and(|rate| self.next_send_us > now.0 * 1000 + gap_us(rate) + CLOCK_SPREAD_US) {
            self.next_send_us = 0;
        }
    }

    /// How many sends may start at `now`, with `in_flight` under way in the whole pool.
    pub fn room(&self, now: Moment, policy: DestinationPolicy, in_flight: usize, priority: Priority) -> usize {
        if now < self.opens(policy) {
            return 0;
        }
        let by_outage = self.outage(now, policy).map(|_| 1);
        let by_rate = policy.limits.rate.map(|rate| (now.0 * 1000 - self.credit_from(now)) / gap_us(rate) + 1);
        let by_cap =
            policy.limits.concurrency.map(|cap| priority.share_of(cap.get() as usize).saturating_sub(in_flight));
        [by_outage, by_rate.map(|count| count as usize), by_cap].into_iter().flatten().min().unwrap_or(usize::MAX)
    }

    /// Counts sends that start at `now`.
    pub fn take(&mut self, count: usize, now: Moment, policy: DestinationPolicy) {
        if let Some(rate) = policy.limits.rate {
            self.next_send_us = self.credit_from(now) + count as i64 * gap_us(rate);
        }
        if let Some(outage) = self.outage(now, policy) {
            self.paused_until = now + (outage / 4).clamp(MIN_PROBE_GAP, MAX_PROBE_GAP);
        }
    }

    /// The first moment at which time alone no longer holds sends back.
    pub fn opens(&self, policy: DestinationPolicy) -> Moment {
        let by_rate = policy.limits.rate.map_or(0, |_| (self.next_send_us + 999) / 1000);
        self.paused_until.max(Moment(by_rate))
    }

    /// Whether it is down, and so gets one send at a time.
    pub fn is_probing(&self, now: Moment, policy: DestinationPolicy) -> bool {
        self.outage(now, policy).is_some()
    }

    /// Whether a claim must heed it, whatever the settings are.
    pub fn is_paused(&self, now: Moment) -> bool {
        self.down_since.is_some() || self.paused_until > now
    }

    fn credit_from(&self, now: Moment) -> i64 {
        self.next_send_us.max(now.0 * 1000 - CREDIT_US)
    }

    fn outage(&self, now: Moment, policy: DestinationPolicy) -> Option<Duration> {
        self.down_since.map(|since| now.since(since)).filter(|outage| *outage < policy.max_outage)
    }
}

impl Rate {
    /// How long `count` sends take.
    pub fn time_for(self, count: u64) -> Duration {
        Duration::from_micros(count.saturating_mul(gap_us(self).unsigned_abs()))
    }
}

/// Stretched by the credit, and by as much again for the way to the receiver, so that no period holds too many.
fn gap_us(rate: Rate) -> i64 {
    let period = rate.period.as_micros() as u64 + 2 * CREDIT_US as u64;
    period.div_ceil(rate.count.get().into()) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Moment = Moment(1_800_000_000_000);

    fn policy(rate: Option<&str>, concurrency: u32) -> DestinationPolicy {
        let limits = Limits { rate: rate.map(|rate| rate.parse().unwrap()), concurrency: concurrency.try_into().ok() };
        DestinationPolicy { limits, max_outage: Duration::from_secs(600) }
    }

    /// The times of the sends of a greedy sender that asks every `step` ms.
    fn greedy(mut state: DestinationState, policy: DestinationPolicy, step: usize, span: i64) -> Vec<i64> {
        let mut sends = Vec::new();
        for offset in (0..span).step_by(step) {
            let now = Moment(START.0 + offset);
            state.forget_slower_rate(now, policy);
            let room = state.room(now, policy, 0, Priority::Single);
            if room > 0 {
                state.take(room, now, policy);
                sends.extend(std::iter::repeat_n(offset, room));
            }
        }
        sends
    }

    #[test]
    fn no_period_holds_more_than_the_rate_and_little_of_it_is_wasted() {
        for (rate, count, period) in
            [("20/m", 20, 60_000), ("1/s", 1, 1000), ("30/s", 30, 1000), ("9000/s", 9000, 1000)]
        {
            for step in [1, 7, 19] {
                let sends = greedy(DestinationState::default(), policy(Some(rate), 0), step, period * 10);
                assert!(sends.windows(count + 1).all(|run| run[count] - run[0] >= period), "{rate} every {step}");
                assert!(sends.len() * 100 >= count * 10 * 94, "{rate} every {step}: {}", sends.len());
            }
        }
    }

    #[test]
    fn a_raised_rate_applies_at_once() {
        let mut state = DestinationState::default();
        state.take(1, START, policy(Some("1/d"), 0));
        assert_eq!(greedy(state, policy(Some("1/d"), 0), 100, 3000), [0; 0]);
        assert_eq!(greedy(state, policy(Some("1/s"), 0), 100, 3000), [0, 1100, 2200]);
    }

    #[test]
    fn bulk_leaves_room_under_a_concurrency_cap() {
        let room = |cap, in_flight, bulk| {
            DestinationState::default().room(START, policy(None, cap), in_flight, Priority::from_bulk(bulk))
        };
        assert_eq!([room(8, 0, true), room(8, 6, true), room(8, 6, false), room(8, 8, false)], [6, 0, 2, 0]);
        assert_eq!([room(1, 0, true), room(2, 0, true)], [1, 1]);
    }

    #[test]
    fn a_pause_leaves_no_room_until_it_ends() {
        let state = DestinationState { paused_until: Moment(START.0 + 3000), ..DestinationState::default() };
        assert_eq!(state.room(Moment(START.0 + 2999), policy(None, 0), 0, Priority::Single), 0);
        assert_eq!(state.room(Moment(START.0 + 3000), policy(None, 0), 0, Priority::Single), usize::MAX);
    }

    #[test]
    fn a_destination_that_is_down_gets_single_probes_until_the_longest_outage_is_over() {
        let state = DestinationState { down_since: Some(START), ..DestinationState::default() };
        let probes = greedy(state, policy(None, 0), 50, 590_000);
        let gaps: Vec<i64> = probes.windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert_eq!((gaps[0], gaps[gaps.len() - 1]), (1000, 10_000));
        assert_eq!(state.room(Moment(START.0 + 600_000), policy(None, 0), 0, Priority::Single), usize::MAX);
    }
}
