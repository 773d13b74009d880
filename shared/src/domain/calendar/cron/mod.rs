//! A cron expression, and when it fires in a zone.
//!
//! croner matches the wall clock. Clock changes are handled here, because croner would move a skipped 02:30 to
//! 03:00, and `triggerTime` moves it to 03:30.

mod dialect;
#[cfg(test)]
mod tests;

use croner::{JobType, Weekday};
pub use dialect::Dialect;
use jiff::{
    Timestamp,
    civil::{Date, DateTime, date},
    tz::Offset,
};
use serde::{Deserialize, Serialize};

use crate::domain::{Invalid, Moment, Zone, quoted};

const FIRST_YEAR: i16 = 2000;
/// Bounds every search. No accepted time is as far ahead.
const LAST_YEAR: i16 = 2300;
/// In this many years from [`FIRST_YEAR`], each month begins on every weekday with each of its lengths.
const CALENDAR_CYCLE: i16 = 28;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Cron {
    written: Written,
    /// Never empty.
    patterns: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Written {
    expression: String,
    dialect: Option<Dialect>,
}

/// croner lacks `L-3`, which is a plain day once the month's length is known. So there may be a pattern per length.
#[derive(Clone, Debug, PartialEq)]
struct Pattern {
    cron: croner::Cron,
    month_length: Option<i8>,
}

impl Cron {
    pub fn new(expression: &str, dialect: Option<Dialect>) -> Result<Self, Invalid> {
        let cron = Self::try_from(Written { expression: expression.trim().into(), dialect })?;
        match cron.next_local(date(FIRST_YEAR, 1, 1).at(0, 0, 0, 0)) {
            Some(_) => Ok(cron),
            None => Err(never_fires(expression)),
        }
    }

    pub fn expression(&self) -> &str {
        &self.written.expression
    }

    pub fn dialect(&self) -> Option<Dialect> {
        self.written.dialect
    }

    pub fn describe(&self) -> String {
        dialect::describe_from_end(self.expression(), self.dialect())
            .unwrap_or_else(|| self.patterns[0].cron.describe())
    }

    /// Whether it names times of day, and has no wildcard among them.
    pub fn is_fixed_time(&self) -> bool {
        self.patterns[0].cron.determine_job_type() == JobType::FixedTime
    }

    /// The first firing strictly after `after`.
    ///
    /// A fixed time fires once across a clock change. A wildcard fires whenever the clock shows a match.
    pub fn after(&self, after: Moment, zone: &Zone) -> Option<Moment> {
        let zone = zone.as_jiff();
        let is_fixed = self.is_fixed_time();
        let instant = |second: i64| Timestamp::from_second(second).ok();
        let offset_at = |second: i64| Some(i64::from(zone.to_offset(instant(second)?).seconds()));
        let mut from = after.0.div_euclid(1000) + 1;
        // Each round looks at one stretch in which the zone's offset does not change.
        loop {
            let offset = offset_at(from)?;
            let found = match zone.preceding(instant(from + 1)?).next().filter(|_| is_fixed) {
                None => self.next_at_offset(from, offset),
                Some(change) => {
                    let change = change.timestamp().as_second();
                    let old_offset = offset_at(change - 1)?;
                    let (repeated_until, moved_until) = (change + old_offset - offset, change + offset - old_offset);
                    let moved = (from < moved_until).then(|| self.next_at_offset(from, old_offset)).flatten();
                    let shown = self.next_at_offset(from.max(repeated_until), offset);
                    moved.filter(|time| *time < moved_until).into_iter().chain(shown).min()
                }
            }?;
            match zone.following(instant(from)?).next().map(|change| change.timestamp().as_second()) {
                Some(change) if from < change && change <= found => from = change,
                _ => return Some(Moment(found * 1000)),
            }
        }
    }

    /// The first match at `from` or later on a clock that stays at `offset`. All three are in seconds.
    fn next_at_offset(&self, from: i64, offset: i64) -> Option<i64> {
        let local = Offset::UTC.to_datetime(Timestamp::from_second(from + offset).ok()?);
        Some(Offset::UTC.to_timestamp(self.next_local(local)?).ok()?.as_second() - offset)
    }

    fn next_local(&self, from: DateTime) -> Option<DateTime> {
        self.patterns.iter().filter_map(|pattern| pattern.next_local(from)).min()
    }
}

fn never_fires(expression: &str) -> Invalid {
    Invalid::new("cron", format!("{} never fires: no date matches it", quoted(expression)))
}

impl Pattern {
    /// Whether a day of any year could match. For one that has none, croner would try every day up to the year 5000.
    fn has_a_day(&self) -> bool {
        let fields = &self.cron.pattern;
        let is_month = |first: &Date| {
            fields.month_match(first.month() as u32).unwrap_or(false)
                && self.month_length.is_none_or(|length| length == first.days_in_month())
        };
        let is_day = |day: Date| {
            let weekday = Weekday::from_days_from_sunday(day.weekday().to_sunday_zero_offset() as u32);
            fields.day_match(day.year().into(), day.month() as u32, day.day() as u32, weekday).unwrap_or(false)
        };
        let years = FIRST_YEAR..FIRST_YEAR + CALENDAR_CYCLE;
        let months = years.flat_map(|year| (1..=12).map(move |month| date(year, month, 1))).filter(is_month);
        months
            .flat_map(|first| (1..=first.days_in_month()).map(move |day| date(first.year(), first.month(), day)))
            .any(is_day)
    }

    fn next_local(&self, mut from: DateTime) -> Option<DateTime> {
        loop {
            let found = self.cron.find_next_occurrence(&from, true).ok().filter(|found| found.year() <= LAST_YEAR)?;
            if self.month_length.is_none_or(|length| length == found.days_in_month()) {
                return Some(found);
            }
            from = found.date().last_of_month().tomorrow().ok()?.at(0, 0, 0, 0);
        }
    }
}

impl TryFrom<Written> for Cron {
    type Error = Invalid;

    fn try_from(written: Written) -> Result<Self, Invalid> {
        let mut patterns = dialect::read(&written.expression, written.dialect)?;
        patterns.retain(Pattern::has_a_day);
        if patterns.is_empty() { Err(never_fires(&written.expression)) } else { Ok(Self { written, patterns }) }
    }
}

impl From<Cron> for Written {
    fn from(cron: Cron) -> Self {
        cron.written
    }
}
