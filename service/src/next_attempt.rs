//! Plans the next attempt after a failed one, or gives up. No I/O.

use std::time::Duration;

use punctual_channels::{Advice, SendError};
use punctual_shared::domain::{AttemptOutcome, ClaimedNotification, Failure, Moment, Outcome};

/// Up to this share of a delay is added to it, so that rows which failed together do not come back together.
const JITTER: f64 = 0.2;
/// For a row that asks for more attempts when no delay is configured.
const FALLBACK_DELAY: Duration = Duration::from_secs(5);

/// `chance` is a random number from 0 to 1.
pub fn after_error(
    row: &ClaimedNotification,
    error: SendError,
    now: Moment,
    delays: &[Duration],
    chance: f64,
) -> AttemptOutcome {
    match error.advice {
        Advice::Permanent => return AttemptOutcome::Failed { failure: error.failure },
        // It keeps its place in line, behind the pause of its channel. A copy that may have gone to another of a contact's
        // addresses counts as any other attempt.
        Advice::SenderRefused if error.failure.outcome == Outcome::Refused => {
            return AttemptOutcome::Deferred { failure: error.failure, due: row.due };
        }
        _ => {}
    }
    let step = delays.get(attempts_this_round(row) - 1).or(delays.last()).unwrap_or(&FALLBACK_DELAY);
    let delay = step.mul_f64(1.0 + JITTER * chance).max(error.retry_after.unwrap_or_default());
    try_again(row, error.failure, now, delay, delays)
}

/// The lease was the wait, so the next attempt follows at once.
pub fn after_lapse(row: &ClaimedNotification, now: Moment, delays: &[Duration]) -> AttemptOutcome {
    let (code, message) = match row.notification.extras.complete_within {
        Some(within) => ("not_completed", format!("its completion was not reported within {within}")),
        None => ("lease_expired", "the consumer stopped or lost the database before it recorded a result".into()),
    };
    try_again(row, Failure::new(code, message, Outcome::Unknown), now, Duration::ZERO, delays)
}

fn try_again(
    row: &ClaimedNotification,
    failure: Failure,
    now: Moment,
    delay: Duration,
    delays: &[Duration],
) -> AttemptOutcome {
    let allowed = row.notification.max_attempts.map_or(delays.len() + 1, |most| most.unsigned_abs() as usize);
    match attempts_this_round(row) < allowed {
        true => AttemptOutcome::Retry { failure, due: row.notification.due_from(now + delay, now) },
        false => AttemptOutcome::Failed { failure },
    }
}

fn attempts_this_round(row: &ClaimedNotification) -> usize {
    (row.attempt - row.attempt_base).max(1).unsigned_abs() as usize
}

#[cfg(test)]
mod tests {
    use punctual_shared::domain::ZonedWindow;

    use super::*;

    /// 2027-01-15T08:00:00Z.
    const NOW: Moment = Moment(1_800_000_000_000);
    const DELAYS: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(30)];

    fn row(attempt: i32) -> ClaimedNotification {
        ClaimedNotification { due: NOW, attempt, ..ClaimedNotification::default() }
    }

    fn error(advice: Advice, retry_after: Option<u64>) -> SendError {
        SendError {
            failure: Failure::new("x", "x", Outcome::Refused),
            advice,
            retry_after: retry_after.map(Duration::from_secs),
        }
    }

    /// Milliseconds until the row is looked at again, or `None` if it is finished.
    fn wait(outcome: AttemptOutcome) -> Option<i64> {
        match outcome {
            AttemptOutcome::Retry { due, .. } | AttemptOutcome::Released { due } => Some(due.0 - NOW.0),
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
            let mut row = ClaimedNotification { attempt_base: base, ..row(attempt) };
            row.notification.max_attempts = most;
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
            AttemptOutcome::Failed { .. }
        ));
    }

    #[test]
    fn a_lapsed_lease_is_an_attempt_of_unknown_outcome() {
        assert_eq!(wait(after_lapse(&row(1), NOW, &DELAYS)), Some(0));
        let mut row = row(1);
        row.notification.max_attempts = Some(1);
        let once = after_lapse(&row, NOW, &DELAYS);
        assert!(matches!(once, AttemptOutcome::Failed { failure } if failure.outcome == Outcome::Unknown));
    }

    #[test]
    fn attempts_wait_for_the_window_and_expiry_wins_over_waiting() {
        let mut row = row(1);
        row.notification.window = from_nine();
        assert_eq!(row.instead_of_sending(NOW).and_then(wait), Some(3_600_000));
        assert_eq!(wait(after_error(&row, error(Advice::Retry, None), NOW, &DELAYS, 0.0)), Some(3_600_000));
        assert_eq!(row.instead_of_sending(NOW + Duration::from_secs(3600)), None);

        row.notification.expire_time = Some(NOW + Duration::from_secs(60));
        assert_eq!(row.instead_of_sending(NOW).and_then(wait), Some(60_001));
        assert_eq!(row.instead_of_sending(NOW + Duration::from_millis(60_001)), Some(AttemptOutcome::Expired));
    }
}
