//! When a schedule fires.

use std::{
    collections::{BTreeSet, VecDeque},
    iter::successors,
    str::FromStr,
};

use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Cron;
use crate::domain::{Moment, Period, Window, Zone, ZonedWindow, quoted};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Rhythm {
    Cron(Cron),
    /// Each firing is a multiple of `period` after `anchor`, so neither a short month nor a skipped hour lingers.
    Every {
        period: Period,
        anchor: Moment,
    },
    /// Each firing is this long after the one before it has ended. Times that are worked out ahead assume no run time.
    FixedDelay(Period),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timing {
    pub rhythm: Rhythm,
    pub zone: Zone,
    /// Both ends count.
    pub start_time: Option<Moment>,
    pub end_time: Option<Moment>,
    pub skip_dates: BTreeSet<LocalDate>,
    pub window: Option<Window>,
    /// After a move to another zone: the firings before this one were made in the old zone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resume_time: Option<Moment>,
}

impl Timing {
    pub fn describe(&self) -> String {
        match &self.rhythm {
            Rhythm::Cron(cron) => cron.describe(),
            Rhythm::Every { period, .. } => format!("Every {}.", in_words(*period)),
            Rhythm::FixedDelay(period) => format!("{period} after each run has ended."),
        }
    }

    pub fn fixed_delay(&self) -> Option<Period> {
        if let Rhythm::FixedDelay(period) = self.rhythm { Some(period) } else { None }
    }

    pub fn zoned_window(&self) -> Option<ZonedWindow> {
        self.window.clone().map(|window| ZonedWindow { window, zone: self.zone.clone() })
    }

    /// The first firing strictly after `after`. Of those that would wait for one opening of the window, only the
    /// last counts: a night's firings must not arrive together in the morning.
    ///
    /// One that would wait into a skipped date is left out too.
    pub fn after(&self, mut after: Moment) -> Option<Moment> {
        loop {
            let time = self.beat_after(after)?;
            let opens = self.opening(time);
            after = last_by(time, opens, |after| self.beat_after(after));
            if !self.skip_dates.contains(&LocalDate(self.zone.local(opens)?.date())) {
                return Some(after);
            }
        }
    }

    /// Goes on in `zone` with the firing that would have been at `next`, so that none is repeated and none is lost.
    /// Returns that firing's new time, unless the rhythm counts elapsed time, as a wildcard or `every: 15m` does.
    pub fn move_to_zone(&mut self, zone: &Zone, next: Option<Moment>) -> Option<Moment> {
        let old = std::mem::replace(&mut self.zone, zone.clone());
        let at_same_local_time = |time: Moment| zone.moment(old.local(time)?);
        match &mut self.rhythm {
            Rhythm::Cron(cron) if cron.is_fixed_time() => {}
            Rhythm::Every { period, anchor } if period.fixed_millis().is_none() => {
                *anchor = at_same_local_time(*anchor)?;
                self.start_time = self.start_time.map(|_| *anchor);
            }
            _ => return None,
        }
        self.resume_time = next.and_then(at_same_local_time);
        self.resume_time
    }

    /// Keeps what the timing `before` an edit knew of a move to this zone, unless the rhythm is another.
    pub fn resume_after(&mut self, before: &Self) {
        self.resume_time = before.resume_time.filter(|_| (&before.rhythm, &before.zone) == (&self.rhythm, &self.zone));
    }

    /// When a firing at `time` goes out.
    pub fn opening(&self, time: Moment) -> Moment {
        self.zoned_window().map_or(time, |window| window.next_open(time))
    }

    pub fn times_after(&self, after: Moment) -> impl Iterator<Item = Moment> {
        successors(self.after(after), |time| self.after(*time))
    }

    /// The last `count` firings from the firing `first` up to `until`, found without a walk through the others.
    pub fn latest(&self, first: Moment, mut until: Moment, count: usize) -> VecDeque<Moment> {
        let mut times = VecDeque::new();
        while times.len() < count && first <= until {
            let last = last_by(first, until, |after| self.after(after));
            times.push_front(last);
            until = Moment(last.0 - 1);
        }
        times
    }

    fn beat_after(&self, after: Moment) -> Option<Moment> {
        let mut after = self.start_time.max(self.resume_time).map_or(after, |start| after.max(Moment(start.0 - 1)));
        loop {
            let time = match &self.rhythm {
                Rhythm::Cron(cron) => cron.after(after, &self.zone),
                Rhythm::Every { period, anchor } => multiple_after(*period, *anchor, after, &self.zone),
                Rhythm::FixedDelay(period) => {
                    self.start_time.filter(|start| after < *start).or_else(|| period.after(after, &self.zone))
                }
            };
            let time = time.filter(|time| self.end_time.is_none_or(|end| *time <= end))?;
            let date = self.zone.local(time)?.date();
            if !self.skip_dates.contains(&LocalDate(date)) {
                return Some(time);
            }
            after = time.max(Moment(self.zone.moment(date.tomorrow().ok()?.at(0, 0, 0, 0))?.0 - 1));
        }
    }
}

/// The last time of a series, from its member `first` up to `until`, by bisection.
fn last_by(first: Moment, until: Moment, next: impl Fn(Moment) -> Option<Moment>) -> Moment {
    let (mut last, mut bound, mut probe) = (first, until, first);
    // Nothing lies after `bound`. The first probe settles the usual case, in which `first` is the only one.
    while last < bound {
        match next(probe).filter(|time| *time <= bound) {
            Some(time) => last = time,
            None => bound = probe,
        }
        probe = Moment(last.0.midpoint(bound.0));
    }
    last
}

fn multiple_after(period: Period, anchor: Moment, after: Moment, zone: &Zone) -> Option<Moment> {
    let nth = |count: i64| period.checked_mul(count)?.after(anchor, zone);
    if after < anchor {
        return Some(anchor);
    }
    if let Some(millis) = period.fixed_millis() {
        return nth((after.0 - anchor.0).checked_div(millis)? + 1);
    }
    // The period is a day or more, and no zone's clock has ever lost two.
    let (mut passed, mut ahead) = (0, (after.0 - anchor.0) / 86_400_000 + 3);
    while ahead - passed > 1 {
        let middle = i64::midpoint(passed, ahead);
        *if nth(middle).is_some_and(|time| time <= after) { &mut passed } else { &mut ahead } = middle;
    }
    nth(ahead)
}

fn in_words(period: Period) -> String {
    let text = period.to_string();
    let counts = text.split(char::is_alphabetic).filter(|count| !count.is_empty());
    let units = text.split(char::is_numeric).filter(|unit| !unit.is_empty()).map(|unit| match unit {
        "mo" => "month",
        "d" => "day",
        "h" => "hour",
        "m" => "minute",
        "s" => "second",
        _ => "millisecond",
    });
    let parts: Vec<(&str, &str)> = counts.zip(units).collect();
    let part = |(count, unit): &(&str, &str)| format!("{count} {unit}{}", if *count == "1" { "" } else { "s" });
    match parts[..] {
        [("1", unit)] => unit.into(),
        _ => parts.iter().map(part).collect::<Vec<_>>().join(" "),
    }
}

/// A day on the calendar of a schedule's zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = Date, example = "2027-12-25")]
pub struct LocalDate(Date);

impl FromStr for LocalDate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // `Date`'s own parser would drop a time and its offset, which may mean another day here.
        let date = Date::strptime("%Y-%m-%d", text.trim()).ok().filter(|date| date.year() >= 2000);
        date.map(Self).ok_or_else(|| format!("{} is not a date; write it like \"2027-12-25\"", quoted(text)))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::domain::read_trigger_time;

    pub fn at(text: &str) -> Moment {
        read_trigger_time(text, &Zone::UTC, Moment(1_800_000_000_000)).unwrap()
    }

    pub fn every(period: &str, anchor: &str) -> Timing {
        Timing {
            resume_time: None,
            rhythm: Rhythm::Every { period: period.parse().unwrap(), anchor: at(anchor) },
            zone: "America/New_York".parse().unwrap(),
            start_time: None,
            end_time: None,
            skip_dates: BTreeSet::new(),
            window: None,
        }
    }

    #[track_caller]
    fn assert_times<const N: usize>(timing: &Timing, after: &str, times: [&str; N]) {
        assert_eq!(timing.times_after(at(after)).take(N).collect::<Vec<_>>(), times.map(at));
    }

    #[test]
    fn a_day_keeps_the_wall_clock_and_24_hours_do_not() {
        assert_times(&every("1d", "2027-03-13T14:00"), "2027-03-13T14:00", ["2027-03-14T13:00", "2027-03-15T13:00"]);
        assert_times(&every("24h", "2027-03-13T14:00"), "2027-03-13T14:00", ["2027-03-14T14:00", "2027-03-15T14:00"]);
    }

    #[test]
    fn a_skipped_hour_or_a_short_month_moves_one_firing_only() {
        assert_times(&every("1d", "2020-01-01T07:30"), "2027-03-13T12:00", ["2027-03-14T07:30", "2027-03-15T06:30"]);
        assert_times(&every("1mo", "2027-01-31T14:00"), "2027-02-01T00:00", ["2027-02-28T14:00", "2027-03-31T13:00"]);
    }

    #[test]
    fn both_ends_count_and_skipped_dates_are_local() {
        let timing = Timing {
            start_time: Some(at("2027-01-02T03:00")),
            end_time: Some(at("2027-01-04T03:00")),
            skip_dates: ["2027-01-02".parse().unwrap()].into(),
            ..every("1d", "2026-01-01T03:00")
        };
        let times: Vec<_> = timing.times_after(at("2026-06-01T00:00")).collect();
        assert_eq!(times, ["2027-01-02T03:00", "2027-01-04T03:00"].map(at));
    }

    #[test]
    fn of_the_firings_that_wait_for_one_opening_only_the_last_is_made() {
        let window = serde_json::from_str(r#"{"from": "08:00", "to": "21:00"}"#).ok();
        let hourly = Timing { window: window.clone(), ..every("1h", "2027-01-01T00:30") };
        assert_times(&hourly, "2027-01-02T01:00", ["2027-01-02T01:30", "2027-01-02T12:30", "2027-01-02T13:30"]);
        let nightly = Timing { window, ..every("1d", "2027-01-01T08:00") };
        assert_times(&nightly, "2027-01-01T09:00", ["2027-01-02T08:00", "2027-01-03T08:00"]);
    }

    #[test]
    fn the_latest_firings_are_those_that_a_walk_ends_with() {
        for period in ["1001ms", "7m", "1d"] {
            let (timing, first) = (every(period, "2027-03-10T00:00"), at("2027-03-10T00:00"));
            let walk: Vec<_> = timing.times_after(Moment(0)).take(200).collect();
            assert_eq!(timing.latest(first, walk[199], 5), &walk[195..]);
            assert_eq!(timing.latest(first, Moment(walk[199].0 - 1), 1), &walk[198..199]);
            assert_eq!(timing.latest(first, walk[2], 5), &walk[..3]);
        }
    }

    #[test]
    fn a_period_is_told_in_words() {
        for (period, words) in [("1d", "Every day."), ("90m", "Every 1 hour 30 minutes."), ("2w", "Every 14 days.")] {
            assert_eq!(every(period, "2027-01-01T00:00").describe(), words);
        }
    }
}
