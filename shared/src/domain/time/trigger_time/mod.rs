//! Reads the time at which a notification is wanted.

mod abbreviations;
mod written;

use std::time::Duration;

use jiff::{civil::DateTime, tz::Offset};

use super::{Zone, quoted};
use crate::domain::Moment;

const YEAR_2000: Moment = Moment(946_684_800_000);
const CENTURY_MS: i64 = 36_525 * 86_400_000;
const MAX_PAST: Duration = Duration::from_secs(24 * 3600);
/// As seconds this is the year 5138, and as milliseconds 1973: no accepted time is on the wrong side of it.
const FIRST_EPOCH_MILLIS: f64 = 1e11;

/// Settles whether `03/04/2027` is in April or in March.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A time as it was written, before a zone and the present give it a meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TriggerTime {
    Now,
    /// An instant that says nothing of where its writer is: an epoch time, or one in UTC.
    Exact(Moment),
    /// An instant that was written with a zone, or with an offset other than zero.
    Zoned(Moment, Zone),
    Local(DateTime),
    /// A time with an abbreviation such as `CST`, which only its zone can give a meaning.
    Abbreviated(DateTime, Box<str>),
}

/// Refuses a time that can only be a mistake, such as a unit mixed up or a value left at zero.
pub fn check_range(time: Moment, now: Moment) -> Result<Moment, String> {
    if time < YEAR_2000 {
        Err(format!("{time} is before the year 2000; to send at once, write \"now\""))
    } else if time.0.saturating_sub(now.0) > CENTURY_MS {
        Err(format!("{time} is over 100 years ahead; check the year, or the unit of an epoch time"))
    } else {
        Ok(time)
    }
}

/// Refuses a time so long past that it is more likely a slip, such as last year's number, than a wish to send at once.
pub fn check_recent(time: Moment, now: Moment) -> Result<(), String> {
    if now.since(time) <= MAX_PAST {
        return Ok(());
    }
    Err(format!("{time} is over 24 hours past; to send at once, write \"now\", or give expiresAfter"))
}

impl TriggerTime {
    /// Without an `order`, a date that ends with its year is refused.
    pub fn parse(text: &str, order: Option<DateOrder>) -> Result<Self, String> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("now") {
            return Ok(Self::Now);
        }
        if let Some(number) = text.parse::<f64>().ok().filter(|number| number.is_finite()) {
            let millis = if number.abs() < FIRST_EPOCH_MILLIS { number * 1000.0 } else { number };
            // The slack absorbs the binary error of a fraction such as .123; anything more is rounded up.
            return Ok(Self::Exact(Moment((millis - 0.002).ceil() as i64)));
        }
        if let Some(millis) = dotnet_epoch_millis(text) {
            return Ok(Self::Exact(Moment(millis)));
        }
        let refuse = |cause: &str| {
            format!("{} {cause}; write it like \"2027-03-01T09:00\" or \"2027-03-01T09:00:00+01:00\"", quoted(text))
        };
        let written = written::read(text, order).map_err(refuse)?;
        let mut offset = written.offset;
        if let Some(abbreviation) = written.abbreviation.map(str::to_ascii_uppercase) {
            offset = abbreviations::only_offset(&abbreviation, written.local);
            if offset.is_none() {
                return Ok(Self::Abbreviated(written.local, abbreviation.into()));
            }
        }
        let time = match (offset, written.zone) {
            // The offset gives the instant. Java's brackets may hold no name, as in `[GMT+08:00]`.
            (Some(offset), name) => {
                let zone = name.and_then(Zone::named).or_else(|| (!offset.is_zero()).then(|| Zone::fixed(offset)));
                at_offset(written.local, offset).map(|time| zone.map_or(Self::Exact(time), |it| Self::Zoned(time, it)))
            }
            (None, Some(name)) => {
                let zone: Zone = name.parse()?;
                zone.moment(written.local).map(|time| Self::Zoned(time, zone))
            }
            (None, None) => Some(Self::Local(written.local)),
        };
        time.ok_or_else(|| refuse("is over 100 years ahead"))
    }

    /// The zone that this was written in, or else `default`. An offset that agrees with `default` also gives that,
    /// because a zone knows its clock changes and an offset does not.
    pub fn zone_or<'a>(&'a self, default: &'a Zone) -> &'a Zone {
        match self {
            Self::Zoned(time, written) if !written.is_offset_of(default, *time) => written,
            _ => default,
        }
    }

    pub fn resolve(&self, zone: &Zone, now: Moment) -> Result<Moment, String> {
        match *self {
            Self::Now => Ok(now),
            Self::Exact(time) | Self::Zoned(time, _) => check_range(time, now),
            Self::Abbreviated(local, ref abbreviation) => {
                let offset = abbreviations::offset_in(zone.as_jiff(), abbreviation, local).ok_or_else(|| {
                    format!(
                        "{abbreviation} can mean more than one offset, and {zone} does not use it at {local}; \
                         write an offset such as +08:00, or give the timeZone that uses it"
                    )
                })?;
                check_range(at_offset(local, offset).unwrap_or(Moment::MAX), now)
            }
            Self::Local(local) => match zone.moment(local) {
                Some(time) => check_range(time, now),
                None => Err(format!("{local} is over 100 years ahead; check the year")),
            },
        }
    }
}

/// .NET's `/Date(2119482000000+0100)/`, whose number is in UTC whatever follows it.
fn dotnet_epoch_millis(text: &str) -> Option<i64> {
    text.strip_prefix("/Date(")?.strip_suffix(")/")?.split(['+', '-']).next()?.parse().ok()
}

fn at_offset(local: DateTime, offset: Offset) -> Option<Moment> {
    Some(Moment(offset.to_timestamp(local).ok()?.as_millisecond()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::time::fixtures::{AWKWARD_ZONES, at, read_trigger_time, seeded};

    const NOW: &str = "2027-01-01T00:00Z";

    fn read(text: &str, zone: &str) -> Result<Moment, String> {
        read_trigger_time(text, &zone.parse().unwrap(), at(NOW))
    }

    #[test]
    fn every_form_of_one_instant_is_that_instant() {
        for text in [
            "2037-03-01T01:00:00Z",
            "2037-03-01t01:00:00.000z",
            "2037-03-01T09:00:00",
            "2037-03-01T09:00",
            " 2037-03-01 09:00 ",
            "2037/3/1 9:00",
            "2037.3.1 9:00:00",
            "2037-03-01 9:00\u{202f}AM",
            "2037-02-28 8:00 pm -05:00",
            "2037-03-01 12:00 AM -01",
            "2037-03-01 06:30:00 +0530",
            "2037-03-01 01:00:00 UTC",
            "2037-03-01T02:00:00+01:00[Europe/Paris]",
            "2037-03-01T02:00[Europe/Paris]",
            "2037-03-01T01:00Z[UTC]",
            "2037-03-01T09:00+08:00[GMT+08:00]",
            "Sun Mar 01 2037 02:00:00 GMT+0100 (Central European Standard Time)",
            "Sun Mar 01 2037 09:00:00 GMT+0800 (中国标准时间)",
            "Sun, 01 Mar 2037 01:00:00 GMT",
            "Sun, 01 Mar 2037 02:00:00 +0100",
            "Sunday, 01-Mar-2037 01:00:00 UTC",
            "Sun Mar 01 02:00:00 CET 2037",
            "Sun Mar 01 09:00:00 GMT+08:00 2037",
            "Sun Mar 01 09:00:00 CST 2037",
            "Sun Mar  1 09:00:00 2037",
            "Mar 1, 2037, 9:00:00\u{202f}AM",
            "March 1, 2037 at 9:00 AM",
            "1 Mar 2037 09:00",
            "2037-03-01 02:00:00 +0100 CET",
            "2037-03-01 09:00:00 +0800 CST m=+0.000012001",
            "2037-03-01 09:00:00 +0800 +08",
            "2037-03-01T09:00:00.0000000",
            "20370301T010000Z",
            "20370301T0900",
            "2037年3月1日 9:00",
            "2037年03月01日 上午9:00:00",
            "/Date(2119482000000+0100)/",
            "2119482000",
            "2119482000.0",
            "2119482000000",
        ] {
            assert_eq!(read(text, "Asia/Shanghai"), Ok(at("2037-03-01T01:00Z")), "{text}");
        }
    }

    #[test]
    fn the_edges_have_their_stated_meaning() {
        for (text, right) in [
            ("2027-03-14T02:30", "2027-03-14T07:30Z"),
            ("2027-11-07T01:30", "2027-11-07T05:30Z"),
            ("NOW", NOW),
            ("2027-11-07 01:30 EST", "2027-11-07T06:30Z"),
            ("Thu Jul 01 09:00:00 CEST 2027", "2027-07-01T07:00Z"),
            ("2027年3月1日 下午3:05", "2027-03-01T20:05Z"),
            ("2026-12-31T23:59Z", "2026-12-31T23:59Z"),
            ("2027-03-01T09:00:00.0001Z", "2027-03-01T09:00:00.001Z"),
            ("2027-03-01T09:00:59.9999999Z", "2027-03-01T09:01Z"),
            ("2027-06-30T23:59:60Z", "2027-07-01T00:00Z"),
            ("2119482000.123", "2037-03-01T01:00:00.123Z"),
        ] {
            assert_eq!(read(text, "America/New_York"), Ok(at(right)), "{text}");
        }
    }

    #[test]
    fn a_written_zone_is_kept_unless_it_is_only_the_offset_of_the_default() {
        let default: Zone = "Europe/Berlin".parse().unwrap();
        for (text, zone) in [
            ("2037-03-01T03:00+09:00", "+09:00"),
            ("2037-03-01T03:00[Asia/Tokyo]", "Asia/Tokyo"),
            ("2037-03-01T03:00+01:00[Europe/Paris]", "Europe/Paris"),
            ("2037-03-01T03:00+08:00[GMT+08:00]", "+08:00"),
            ("2037-03-01T03:00+01:00", "Europe/Berlin"),
            ("2037-07-01T03:00+01:00", "+01:00"),
            ("2037-03-01T03:00Z", "Europe/Berlin"),
            ("2037-03-01T03:00+00:00", "Europe/Berlin"),
            ("2037-03-01T03:00", "Europe/Berlin"),
        ] {
            assert_eq!(TriggerTime::parse(text, None).unwrap().zone_or(&default).name(), zone, "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("2027-03-01", "no time of day"),
            ("03/04/2027", "day and month are ambiguous"),
            ("03/04/2027 09:00", "day and month are ambiguous"),
            ("3/4/27 9:00", "four-digit year"),
            ("1999-12-31T23:59:59Z", "before the year 2000"),
            ("0", "before the year 2000"),
            ("2200-01-01T00:00Z", "over 100 years"),
            ("9999-12-31T23:59:59", "over 100 years"),
            ("2119482000000000", "over 100 years"),
            ("2027-02-30T09:00", "not a day of the calendar"),
            ("2027-03-01T25:00", "not a time of day"),
            ("2027-03-01 13:00 PM", "not a time of day"),
            ("2027-03-01T09:00+25:00", "offset"),
            ("2027-03-01 09:00 CST", "more than one offset"),
            ("Mon Mar 01 09:00:00 IST 2027", "more than one offset"),
            ("Fri Jan 15 15:00:00 AST 2027", "more than one offset"),
            ("2027-07-01 09:00 CET", "more than one offset"),
            ("2027-03-01 09:00 +0100 +02", "offset"),
            ("2027-03-01 09:00 (Berlin)", "offset"),
            ("Tue, 01 Mar 2027 09:00:00 GMT", "another weekday"),
            ("1 Mar 27 09:00", "four-digit year"),
            ("Mon Mar 01 2027", "no time of day"),
            ("2027-03-01 0900", "not a time of day"),
            ("2027-03-01T09:00[Europe/Pariss]", "Europe/Paris"),
            ("tomorrow", "is not a time"),
            ("", "is not a time"),
        ] {
            let error = read(text, "UTC").unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_date_order_settles_a_date_that_ends_with_its_year() {
        let read = |text, order| TriggerTime::parse(text, Some(order)).unwrap().resolve(&Zone::UTC, at(NOW)).unwrap();
        assert_eq!(read("03.04.2027 09:00", DateOrder::DayFirst), at("2027-04-03T09:00Z"));
        assert_eq!(read("3/4/27, 9:00 PM", DateOrder::MonthFirst), at("2027-03-04T21:00Z"));
        assert_eq!(read("2027-03-04 09:00", DateOrder::DayFirst), at("2027-03-04T09:00Z"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_instant_reads_back_in_every_form(ms in YEAR_2000.0..4_900_000_000_000, zone in 0..AWKWARD_ZONES.len()) {
            let (time, name) = (Moment(ms), AWKWARD_ZONES[zone]);
            for text in [time.to_string(), ms.to_string(), format!("{}.{:03}", ms / 1000, ms % 1000)] {
                prop_assert_eq!(read(&text, name), Ok(time));
            }
            let zone: Zone = name.parse().unwrap();
            let local = zone.local(time).unwrap();
            let first = read(&local.to_string(), name).unwrap();
            prop_assert!(first <= time && zone.local(first) == Some(local));
        }

        #[test]
        fn no_mix_of_words_causes_a_panic(text in "(Sun|Mar|March|2037|20370301|[0-9]{1,6}|[-+:., T(年月日)]|GMT|CET|下午| m=){0,14}") {
            prop_assert!(read(&text, "UTC").ok().is_none_or(|time| check_range(time, at(NOW)).is_ok()));
        }

        #[test]
        fn any_text_is_refused_or_in_range(text in "[0-9]{0,5}[-/.][0-9]{0,2}[-/.][0-9]{0,4}[T ][0-9:.]{0,12}\\PC{0,6}") {
            prop_assert!(read(&text, "UTC").ok().is_none_or(|time| check_range(time, at(NOW)).is_ok()));
        }
    }
}
