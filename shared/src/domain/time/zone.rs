//! A time zone from the IANA database that is built into the binary, or a fixed offset from UTC.

use std::{borrow::Cow, env, fmt, path::Path, str::FromStr, sync::Arc};

use jiff::{
    Timestamp,
    civil::DateTime,
    fmt::temporal::DateTimeParser,
    tz::{self, Offset, TimeZone},
};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use windows_timezones::WindowsTimezone;

use super::quoted;
use crate::domain::{Moment, nearest_name};

/// Always has a name that reads back, such as `Asia/Tokyo` or `+09:00`, so it can be stored. Cheap to clone.
#[derive(Clone, PartialEq, Eq)]
pub struct Zone {
    rules: TimeZone,
    /// The name of a fixed offset, which has none in the IANA database.
    offset_name: Option<Arc<str>>,
}

impl Zone {
    pub const UTC: Self = Self { rules: TimeZone::UTC, offset_name: None };

    /// The zone of this IANA name, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        tz::db().get(name).ok().filter(|rules| !rules.is_unknown()).map(|rules| Self { rules, offset_name: None })
    }

    pub(super) fn fixed(offset: Offset) -> Self {
        let (sign, minutes) = (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
        let name = format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60);
        if offset.is_zero() {
            Self::UTC
        } else {
            Self { rules: TimeZone::fixed(offset), offset_name: Some(name.into()) }
        }
    }

    /// This machine's zone. An error says why it cannot be told, since a guess would send at the wrong hour.
    pub fn system() -> Result<Self, String> {
        const FILE: &str = "/etc/localtime";
        let source = match env::var_os("TZ") {
            Some(value) => format!("TZ={}", quoted(&value.to_string_lossy())),
            // The C library also takes a machine with neither, such as a minimal container, to be in UTC.
            None if Path::new(FILE).symlink_metadata().is_err() => return Ok(Self::UTC),
            None => FILE.into(),
        };
        let rules = TimeZone::try_system().ok().filter(|rules| !rules.is_unknown());
        let rules = rules.ok_or_else(|| format!("{source} is not a time zone"))?;
        if let Some(zone) = rules.iana_name().and_then(Self::named) {
            return Ok(zone);
        }
        let now = Timestamp::now();
        let offset = rules.to_offset(now);
        // A zone file may list a transition that changes nothing. Any zone that does change its clocks does so twice a year.
        match rules.following(now).take(4).all(|transition| transition.offset() == offset) {
            true if offset.seconds() % 60 == 0 => Ok(Self::fixed(offset)),
            _ => Err(format!("{source} changes its clocks, and does not say which IANA zone it is")),
        }
    }

    pub fn name(&self) -> &str {
        self.offset_name.as_deref().or(self.rules.iana_name()).unwrap_or("UTC")
    }

    pub fn as_jiff(&self) -> &TimeZone {
        &self.rules
    }

    /// Whether this is a bare offset that `other` also has at `moment`.
    pub(super) fn is_offset_of(&self, other: &Self, moment: Moment) -> bool {
        self.offset_name.is_some() && self.local(moment) == other.local(moment)
    }

    /// What the clocks here show at `moment`. `None` beyond the year 9999.
    pub fn local(&self, moment: Moment) -> Option<DateTime> {
        Some(self.rules.to_datetime(Timestamp::from_millisecond(moment.0).ok()?))
    }

    /// When the clocks here show `local`. A skipped time moves forward by the gap; one that occurs twice is the first.
    pub fn moment(&self, local: DateTime) -> Option<Moment> {
        Some(Moment(self.rules.to_ambiguous_timestamp(local).compatible().ok()?.as_millisecond()))
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self::UTC
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        // Java writes `GMT+08:00`. POSIX and the IANA database mean the opposite by `GMT+8`.
        let after_gmt = ["GMT", "UTC"].into_iter().find_map(|prefix| text.strip_prefix(prefix));
        let offset = after_gmt.filter(|offset| offset.len() >= "+0800".len()).unwrap_or(text);
        let zone = if offset.starts_with(['+', '-']) {
            let offset = DateTimeParser::new().parse_time_zone(offset).ok().and_then(|it| it.to_fixed_offset().ok());
            offset.filter(|offset| offset.seconds() % 60 == 0).map(Self::fixed)
        } else {
            let of_windows = || Self::named(text.parse::<WindowsTimezone>().ok()?.tzdb_id());
            Self::named(text).or_else(of_windows).or_else(|| (text == "Z").then_some(Self::UTC))
        };
        let is_abbreviation = (3..=4).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase());
        zone.ok_or_else(|| match nearest_zone(text) {
            _ if after_gmt.is_some_and(|hours| hours.parse::<i8>().is_ok()) => format!(
                "{} is ahead of UTC to some programs and behind it to others; write an offset like \"+08:00\"",
                quoted(text)
            ),
            _ if is_abbreviation => format!(
                "{} is an abbreviation, which can mean more than one zone; write a name like \"Europe/Berlin\"",
                quoted(text)
            ),
            Some(name) => format!("{} is not an IANA time zone; did you mean {name:?}?", quoted(text)),
            None => format!("{} is not an IANA time zone; write a name like \"Europe/Berlin\"", quoted(text)),
        })
    }
}

fn nearest_zone(given: &str) -> Option<String> {
    // The nearest name to "GMT+8" is Etc/GMT+8, which is eight hours *behind* UTC.
    if given.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    fn city(name: &str) -> &str {
        name.rsplit('/').next().unwrap_or(name)
    }
    let names: Vec<String> = tz::db().available().map(|name| name.as_str().to_owned()).collect();
    let places = || names.iter().filter(|name| name.contains('/'));
    let nearest = nearest_name(city(given), places().map(|name| city(name)))?;
    let likeness = strsim::normalized_damerau_levenshtein(&city(given).to_lowercase(), &nearest.to_lowercase());
    places().find(|name| likeness > 0.7 && city(name) == nearest).cloned()
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Zone {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Cow::<str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::time::fixtures::at;

    #[test]
    fn a_name_is_read_in_any_case_and_echoed_in_its_own() {
        for (text, name) in [
            ("asia/SHANGHAI", "Asia/Shanghai"),
            ("utc", "UTC"),
            (" Europe/Kyiv ", "Europe/Kyiv"),
            ("+08:00", "+08:00"),
            ("-0330", "-03:30"),
            ("+00:00", "UTC"),
            ("Z", "UTC"),
            ("GMT+08:00", "+08:00"),
            ("UTC-03:30", "-03:30"),
            ("China Standard Time", "Asia/Shanghai"),
            ("W. Europe Standard Time", "Europe/Berlin"),
        ] {
            assert_eq!(text.parse::<Zone>().unwrap().name(), name);
        }
    }

    #[test]
    fn an_unknown_name_suggests_the_nearest_but_an_offset_suggests_none() {
        for (text, hint) in [
            ("Europe/Berln", "mean \"Europe/Berlin\""),
            ("New York", "mean \"America/New_York\""),
            ("America/Tokyo", "mean \"Asia/Tokyo\""),
            ("GMT+8", "behind it to others"),
            ("CST", "more than one zone"),
            ("Etc/Unknown", "a name like"),
            ("", "a name like"),
        ] {
            let error = text.parse::<Zone>().unwrap_err();
            assert!(error.contains(hint), "{error}");
        }
    }

    #[test]
    fn the_database_has_the_changes_of_2026() {
        for (zone, hour) in [("America/Vancouver", 5), ("America/Edmonton", 6), ("Africa/Casablanca", 12)] {
            let local = zone.parse::<Zone>().unwrap().local(at("2027-01-15T12:00Z")).unwrap();
            assert_eq!(local.hour(), hour, "{zone}");
        }
    }
}
