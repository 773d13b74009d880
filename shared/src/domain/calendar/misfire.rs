//! What becomes of firings that no consumer was there for.
//!
//! One that had no notification yet is judged when the schedule is next advanced. One that had been prepared would be
//! claimed the moment a consumer starts, before any duty could look at it. So it is saved with a deadline, which a
//! running consumer lifts soon after its time. After downtime it has expired by itself.

use std::{str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Timing;
use crate::domain::{Moment, quoted};

const MAX_MADE_UP: usize = 100;
const MIN_GRACE: Duration = Duration::from_secs(10);
const MAX_GRACE: Duration = Duration::from_secs(60);
/// How long after its time a firing's deadline is lifted. By then nearly every firing is SENT, and needs no write.
pub const CONFIRM_AFTER: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Misfire {
    /// Send the latest that was missed.
    #[default]
    Once,
    Skip,
    /// Send those that were prepared, and the latest 100 of the others.
    All,
}

impl Misfire {
    /// Which of the firings from `first` up to `now`, none of which has a notification, are still made.
    pub fn made_up(self, timing: &Timing, first: Moment, now: Moment) -> impl Iterator<Item = Moment> {
        let is_in_time = move |time: Moment| now <= timing.opening(time) + grace(time, timing.after(time));
        let latest = timing.latest(first, now, if self == Self::All { MAX_MADE_UP } else { 1 });
        latest.into_iter().filter(move |time| self != Self::Skip || is_in_time(*time))
    }

    /// For a firing that is `due` and is followed by `next`.
    pub fn deadline(self, due: Moment, next: Option<Moment>) -> Option<Moment> {
        let late = due + grace(due, next);
        match self {
            // The next firing takes its place, so of all that are missed only the latest survives.
            Self::Once => Some(next?.max(late)),
            Self::Skip => Some(late),
            Self::All => None,
        }
    }
}

/// How late a firing may be without counting as missed. Short for a fast schedule, as that many arrive together.
fn grace(time: Moment, next: Option<Moment>) -> Duration {
    next.map_or(MAX_GRACE, |next| next.since(time).clamp(MIN_GRACE, MAX_GRACE))
}

impl FromStr for Misfire {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "once" => Ok(Self::Once),
            "skip" => Ok(Self::Skip),
            "all" => Ok(Self::All),
            _ => Err(format!("{} is not a misfire rule; use once, skip or all", quoted(text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::calendar::timing::tests::{at, every};

    #[test]
    fn after_a_year_away_each_rule_makes_up_a_bounded_number() {
        let (timing, first) = (every("1h", "2026-01-01T00:00"), at("2026-01-01T00:00"));
        let made_up = |rule: Misfire, now| rule.made_up(&timing, first, at(now)).collect::<Vec<_>>();
        assert_eq!(made_up(Misfire::Once, "2027-01-01T09:30"), [at("2027-01-01T09:00")]);
        assert_eq!(made_up(Misfire::Skip, "2027-01-01T09:01:01"), []);
        assert_eq!(made_up(Misfire::Skip, "2027-01-01T09:00:59"), [at("2027-01-01T09:00")]);
        let all = made_up(Misfire::All, "2027-01-01T09:30");
        assert_eq!((all.len(), all[0], all[99]), (100, at("2026-12-28T06:00"), at("2027-01-01T09:00")));
    }

    #[test]
    fn a_deadline_follows_the_rule() {
        let second = |count: i64| Moment(count * 1000);
        for (rule, next, deadline) in [
            (Misfire::Once, Some(3600), Some(3600)),
            (Misfire::Once, Some(1), Some(10)),
            (Misfire::Once, None, None),
            (Misfire::Skip, Some(3600), Some(60)),
            (Misfire::Skip, None, Some(60)),
            (Misfire::All, Some(1), None),
        ] {
            assert_eq!(rule.deadline(second(0), next.map(second)), deadline.map(second), "{rule:?} {next:?}");
        }
    }
}
