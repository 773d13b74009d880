//! A length of time as people write it: `90s`, `1h30m`, `2 days`, `PT15M`.

use std::{borrow::Cow, fmt, ops::Neg, str::FromStr, time::Duration};

use jiff::Span;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Zone, check_range, quoted};
use crate::domain::Moment;

const DAY_MS: i64 = 86_400_000;
/// Far above any use, and low enough that no sum of the parts overflows.
const MAX_YEARS: i64 = 1_000;

/// Months and days follow the calendar, so `1d` keeps the wall-clock time across a clock change and `24h` does not.
///
/// All three parts have the same sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Period {
    months: i64,
    days: i64,
    millis: i64,
}

impl Period {
    pub const ZERO: Self = Self { months: 0, days: 0, millis: 0 };

    pub fn is_negative(self) -> bool {
        self.months < 0 || self.days < 0 || self.millis < 0
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    /// Its signed length, if that is the same in every zone and on every date.
    pub fn fixed_millis(self) -> Option<i64> {
        (self.months == 0 && self.days == 0).then_some(self.millis)
    }

    /// With 24-hour days, for settings. `None` if it is negative or counts months.
    pub fn to_duration(self) -> Option<Duration> {
        let millis = u64::try_from(self.days * DAY_MS + self.millis).ok()?;
        (self.months == 0).then(|| Duration::from_millis(millis))
    }

    /// This long after `start` (before it, if negative), on the calendar of `zone`. `None` beyond the calendar's end.
    pub fn after(self, start: Moment, zone: &Zone) -> Option<Moment> {
        let mut moment = start;
        if self.fixed_millis().is_none() {
            let span = Span::new().try_months(self.months).ok()?.try_days(self.days).ok()?;
            moment = zone.moment(zone.local(start)?.checked_add(span).ok()?)?;
        }
        moment.0.checked_add(self.millis).map(Moment)
    }

    /// The same as a time to send at, which [`check_range`] must accept.
    pub fn after_in_range(self, start: Moment, zone: &Zone, now: Moment) -> Result<Moment, String> {
        check_range(self.after(start, zone).unwrap_or(Moment::MAX), now)
    }

    pub fn checked_mul(self, times: i64) -> Option<Self> {
        Self::bounded(self.months.checked_mul(times)?, self.days.checked_mul(times)?, self.millis.checked_mul(times)?)
    }

    fn bounded(months: i64, days: i64, millis: i64) -> Option<Self> {
        let within = |value: i64, per_year: i64| (-MAX_YEARS * per_year..=MAX_YEARS * per_year).contains(&value);
        (within(months, 12) && within(days, 366) && within(millis, 366 * DAY_MS)).then_some(Self {
            months,
            days,
            millis,
        })
    }

    fn of_span(span: Span) -> Option<Self> {
        let (sign, span) = (i64::from(span.signum()), span.abs());
        let seconds = i128::from(span.get_hours()) * 3600 + i128::from(span.get_minutes()) * 60;
        let millis = (seconds + i128::from(span.get_seconds())) * 1000 + i128::from(span.get_milliseconds());
        let nanos = (millis * 1000 + i128::from(span.get_microseconds())) * 1000 + i128::from(span.get_nanoseconds());
        // Rounded up: a delay must never end early.
        let millis = i64::try_from(nanos.unsigned_abs().div_ceil(1_000_000)).ok()?;
        let months = i64::from(span.get_years()) * 12 + i64::from(span.get_months());
        let days = i64::from(span.get_weeks()) * 7 + i64::from(span.get_days());
        Self::bounded(sign * months, sign * days, sign * millis)
    }
}

impl Neg for Period {
    type Output = Self;

    fn neg(self) -> Self {
        Self { months: -self.months, days: -self.days, millis: -self.millis }
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let refuse = |cause: &str| {
            format!("{} {cause}; write it like \"90s\", \"1h30m\", \"2 days\" or \"PT15M\"", quoted(text))
        };
        if text.parse::<f64>().is_ok_and(f64::is_finite) {
            return Err(refuse("has no unit"));
        }
        let is_iso = text.trim_start_matches(['+', '-']).starts_with(['P', 'p']);
        if !is_iso && text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
            return Err(refuse("could mean minutes (m) or months (mo)"));
        }
        // Python writes minus one hour as `-1 day, 23:00:00`.
        if text.starts_with('-') && text.contains("day") && text.contains(':') {
            return Err(refuse("has a sign that may or may not apply to its hours"));
        }
        let span = dotnet_hours(text)
            .unwrap_or_else(|| text.to_ascii_lowercase())
            .parse::<Span>()
            .map_err(|_| refuse("is not a duration"))?;
        Self::of_span(span).ok_or_else(|| refuse("is too long"))
    }
}

/// Rewrites .NET's `1.02:00:00` as `26:00:00`, since its days have 24 hours.
fn dotnet_hours(text: &str) -> Option<String> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (days_and_hours, rest) = text.split_once(':')?;
    let (days, hours) = days_and_hours.split_once('.').filter(|(_, hours)| hours.len() == 2)?;
    Some(format!("{sign}{}:{rest}", u64::from(days.parse::<u32>().ok()?) * 24 + hours.parse::<u64>().ok()?))
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0s");
        }
        if self.is_negative() {
            f.write_str("-")?;
        }
        let ms = self.millis.abs();
        let clock = [(ms / 3_600_000, "h"), (ms / 60_000 % 60, "m"), (ms / 1000 % 60, "s"), (ms % 1000, "ms")];
        let parts = [(self.months.abs(), "mo"), (self.days.abs(), "d")].into_iter().chain(clock);
        parts.filter(|(count, _)| *count > 0).try_for_each(|(count, unit)| write!(f, "{count}{unit}"))
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::time::fixtures::{at, seeded};

    fn period(text: &str) -> Period {
        text.parse().unwrap()
    }

    #[test]
    fn every_usual_spelling_is_read() {
        for (text, shown) in [
            ("90s", "1m30s"),
            ("1h30m", "1h30m"),
            ("1.5h", "1h30m"),
            (" 2 Days ", "2d"),
            ("1 week, 2 hours", "7d2h"),
            ("PT15M", "15m"),
            ("P1Y2DT0.5S", "12mo2d500ms"),
            ("500ms", "500ms"),
            ("1us", "1ms"),
            ("24h", "24h"),
            ("-2h", "-2h"),
            ("+2h", "2h"),
            ("0s", "0s"),
            ("1h30m0s", "1h30m"),
            ("1.02:00:00", "26h"),
            ("-1.02:00:00.5000000", "-26h500ms"),
            ("00:15:00", "15m"),
            ("0:15:00.250000", "15m250ms"),
            ("2 days, 3:00:00", "2d3h"),
        ] {
            assert_eq!(period(text).to_string(), shown, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("90", "no unit"),
            ("1.5", "no unit"),
            ("5M", "minutes (m) or months"),
            ("soon", "not a duration"),
            ("1:30", "not a duration"),
            ("-1 day, 23:00:00", "may or may not apply"),
            ("", "not a duration"),
            ("5000 years", "too long"),
        ] {
            let error = text.parse::<Period>().unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn days_follow_the_calendar_and_hours_do_not() {
        let zone = "America/New_York".parse().unwrap();
        for (start, by, end) in [
            ("2027-03-13T14:00Z", "1d", "2027-03-14T13:00Z"),
            ("2027-03-13T14:00Z", "24h", "2027-03-14T14:00Z"),
            ("2027-03-14T13:00Z", "-1d", "2027-03-13T14:00Z"),
            ("2027-01-31T14:00Z", "1mo", "2027-02-28T14:00Z"),
            ("2027-11-07T06:30Z", "1s", "2027-11-07T06:30:01Z"),
        ] {
            assert_eq!(period(by).after(at(start), &zone), Some(at(end)), "{start} + {by}");
        }
        assert_eq!(period("1d").after(Moment::MAX, &zone), None);
    }

    #[test]
    fn a_setting_has_24_hour_days_and_no_months_or_sign() {
        assert_eq!(period("30d").to_duration(), Some(Duration::from_secs(30 * 86_400)));
        assert_eq!(period("1mo").to_duration(), None);
        assert_eq!(period("-1s").to_duration(), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_shown_reads_back(months in 0..1200_i64, days in 0..40_000_i64, millis in 0..1_i64 << 44, back: bool) {
            let period = Period { months, days, millis };
            let period = if back { -period } else { period };
            prop_assert_eq!(period.to_string().parse(), Ok(period));
        }

        #[test]
        fn no_text_or_start_causes_a_panic(text in "[-+P]?([0-9.]{1,20} ?(y|mo|w|d|h|m|s|ms|ns|T|\\PC)){0,4}", start: i64) {
            if let Ok(period) = text.parse::<Period>() {
                let end = period.after(Moment(start), &Zone::UTC);
                prop_assert!(end.is_none_or(|end| (end.0 < start) == period.is_negative()));
            }
        }
    }
}
