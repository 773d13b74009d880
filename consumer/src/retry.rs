//! Decides what becomes of a claimed row. No I/O.

use std::time::Duration;

use punctual_channels::{Advice, SendError};
use punctual_shared::{
    notification::{Failure, Moment, Outcome, due_from},
    store::{Claimed, Ending},
};

/// Up to this share of a delay is added to it, so that rows which failed together do not come back together.
const JITTER: f64 = 0.2;
/// For a row that asks for more attempts when no delay is configured.
const FALLBACK_DELAY: Duration = Duration::from_secs(5);

/// Why `row` must not be sent at `now`, if there is a reason.
pub(crate) fn instead_of_sending(row: &Claimed, now: Moment) -> Option<Ending> {
    if row.has_expired(now) {
        return Some(Ending::Expired);
    }
    let due = next_due(row, now, now);
    (due > now).then_some(Ending::Released { due })
}

/// `chance` is a random number from 0 to 1.
pub(crate) fn after_error(row: &Claimed, error: SendError, now: Moment, delays: &[Duration], chance: f64) -> Ending {
    if error.advice == Advice::Permanent {
        return Ending::Failed { failure: error.failure };
    }
    let step = delays.get(attempts_this_round(row) - 1).or(delays.last()).unwrap_or(&FALLBACK_DELAY);
    let delay = step.mul_f64(1.0 + JITTER * chance).max(error.retry_after.unwrap_or_default());
    try_again(row, error.failure, now, delay, delays)
}

/// The lease was the wait, so the next attempt follows at once.
pub(crate) fn after_lapse(row: &Claimed, now: Moment, delays: &[Duration]) -> Ending {
    let message = "the consumer stopped or lost the database before it recorded a result";
    try_again(row, Failure::new("lease_expired", message, Outcome::Unknown), now, Duration::ZERO, delays)
}

fn try_again(row: &Claimed, failure: Failure, now: Moment, delay: Duration, delays: &[Duration]) -> Ending {
    let allowed = row.max_attempts.map_or(delays.len() + 1, |most| most.unsigned_abs() as usize);
    match attempts_this_round(row) < allowed {
        true => Ending::Retry { failure, due: next_due(row, now + delay, now) },
        false => Ending::Failed { failure },
    }
}

fn attempts_this_round(row: &Claimed) -> usize {
    (row.attempt - row.attempt_base).max(1).unsigned_abs() as usize
}

fn next_due(row: &Claimed, earliest: Moment, now: Moment) -> Moment {
    due_from(earliest, row.window.as_ref(), row.notification.expire_time, now)
}

#[cfg(test)]
pub(crate) mod tests {
    use punctual_shared::{
        notification::{DestinationId, Lane},
        rules::ZonedWindow,
    };

    use super::*;

    /// 2027-01-15T08:00:00Z.
    const NOW: Moment = Moment(1_800_000_000_000);
    const DELAYS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(30)];

    pub fn row(attempt: i32) -> Claimed {
        Claimed {
            notification: Box::default(),
            lane: Lane { destination: DestinationId(1), bulk: false },
            due: NOW,
            window: None,
            max_attempts: None,
            attempt_base: 0,
            attempt,
            lease_until: NOW,
            misfire_time: None,
            apps_version: 0,
        }
    }

    fn error(advice: Advice, retry_after: Option<u64>) -> SendError {
        SendError {
            failure: Failure::new("x", "x", Outcome::Refused),
            advice,
            retry_after: retry_after.map(Duration::from_secs),
        }
    }

    /// Milliseconds until the row is looked at again, or `None` if it is finished.
    fn wait(ending: Ending) -> Option<i64> {
        match ending {
            Ending::Retry { due, .. } | Ending::Released { due } => Some(due.0 - NOW.0),
            _ => None,
        }
    }

    fn from_nine() -> Option<ZonedWindow> {
        let window = serde_json::from_str(r#"{"from": "09:00", "to": "17:00"}"#).unwrap();
        Some(ZonedWindow { window, zone: "UTC".parse().unwrap() })
    }

    #[test]
    fn retries_follow_the_delays_until_the_attempts_are_used_up() {
        for (attempt, base, most, chance, expected) in [
            (1, 0, None, 0.0, Some(5000)),
            (1, 0, None, 1.0, Some(6000)),
            (2, 0, None, 0.0, Some(30_000)),
            (3, 0, None, 0.0, None),
            (1, 0, Some(1), 0.0, None),
            (7, 0, Some(9), 0.0, Some(30_000)),
            (4, 3, None, 0.0, Some(5000)),
            (6, 3, None, 0.0, None),
        ] {
            let row = Claimed { attempt_base: base, max_attempts: most, ..row(attempt) };
            assert_eq!(wait(after_error(&row, error(Advice::Retry, None), NOW, &DELAYS, chance)), expected, "{row:?}");
        }
    }

    #[test]
    fn retry_after_lengthens_a_delay_and_never_shortens_it() {
        let after = |seconds| wait(after_error(&row(1), error(Advice::Throttled, Some(seconds)), NOW, &DELAYS, 0.0));
        assert_eq!([after(60), after(1)], [Some(60_000), Some(5000)]);
    }

    #[test]
    fn a_permanent_error_is_not_retried() {
        assert!(matches!(
            after_error(&row(1), error(Advice::Permanent, None), NOW, &DELAYS, 0.0),
            Ending::Failed { .. }
        ));
    }

    #[test]
    fn a_lapsed_lease_is_an_attempt_of_unknown_outcome() {
        assert_eq!(wait(after_lapse(&row(1), NOW, &DELAYS)), Some(0));
        let once = after_lapse(&Claimed { max_attempts: Some(1), ..row(1) }, NOW, &DELAYS);
        assert!(matches!(once, Ending::Failed { failure } if failure.outcome == Outcome::Unknown));
    }

    #[test]
    fn attempts_wait_for_the_window_and_expiry_wins_over_waiting() {
        let mut row = Claimed { window: from_nine(), ..row(1) };
        assert_eq!(instead_of_sending(&row, NOW).and_then(wait), Some(3_600_000));
        assert_eq!(wait(after_error(&row, error(Advice::Retry, None), NOW, &DELAYS, 0.0)), Some(3_600_000));
        assert_eq!(instead_of_sending(&row, NOW + Duration::from_secs(3600)), None);

        row.notification.expire_time = Some(NOW + Duration::from_secs(60));
        assert_eq!(instead_of_sending(&row, NOW).and_then(wait), Some(60_001));
        assert_eq!(instead_of_sending(&row, NOW + Duration::from_millis(60_001)), Some(Ending::Expired));
    }
}
