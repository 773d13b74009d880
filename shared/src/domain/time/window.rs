//! The hours in which a notification may be sent.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Zone, quoted};
use crate::domain::Moment;

const MINUTE_MS: i64 = 60_000;
const DAY_MINUTES: u16 = 24 * 60;
const DAY_MS: i64 = DAY_MINUTES as i64 * MINUTE_MS;

/// Open while the local clock shows `from` or later, and earlier than `to`.
///
/// If `to` is the earlier of the two it runs over midnight, and `days` are the days on which it opens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "Written")]
pub struct Window {
    from: TimeOfDay,
    to: TimeOfDay,
    /// Left out, it is every day.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    days: Vec<Day>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with from, to and perhaps days")]
struct Written {
    from: TimeOfDay,
    to: TimeOfDay,
    days: Option<Vec<Day>>,
}

impl TryFrom<Written> for Window {
    type Error = String;

    fn try_from(Written { from, to, days }: Written) -> Result<Self, String> {
        Self::new(from, to, days)
    }
}

impl Window {
    pub fn new(from: TimeOfDay, to: TimeOfDay, days: Option<Vec<Day>>) -> Result<Self, String> {
        if from == to || from.0 == DAY_MINUTES {
            return Err(format!("from {from} to {to} is no stretch of time; a whole day is \"00:00\" to \"24:00\""));
        }
        if days.as_ref().is_some_and(Vec::is_empty) {
            return Err("with no days it never opens; leave days out for every day".into());
        }
        let mut days = days.unwrap_or_default();
        days.sort();
        days.dedup();
        Ok(Self { from, to, days })
    }

    /// The first open reading of a clock that never changes, at `local` or later. Both count from 1970-01-01T00:00.
    fn next_open_local(&self, local: i64) -> i64 {
        let today = local.div_euclid(DAY_MS);
        let end = i64::from(if self.to > self.from { self.to.0 } else { self.to.0 + DAY_MINUTES }) * MINUTE_MS;
        (today - 1..=today + 7)
            .filter(|day| self.days.is_empty() || self.days.contains(&Day::of_epoch_day(*day)))
            .find(|day| local < day * DAY_MS + end)
            .map_or(local, |day| local.max(day * DAY_MS + i64::from(self.from.0) * MINUTE_MS))
    }
}

/// A window and the zone whose clocks it goes by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ZonedWindow {
    pub window: Window,
    pub zone: Zone,
}

impl ZonedWindow {
    /// `at` if the window is open then, else when it next opens. Outside the calendar's range it is always open.
    pub fn next_open(&self, at: Moment) -> Moment {
        let zone = self.zone.as_jiff();
        let mut from = at.0;
        // Each round looks at one stretch in which the zone's offset does not change.
        while let Ok(instant) = Timestamp::from_millisecond(from) {
            let offset = i64::from(zone.to_offset(instant).seconds()) * 1000;
            let opens = self.window.next_open_local(from + offset) - offset;
            match zone.following(instant).next().map(|change| change.timestamp().as_millisecond()) {
                Some(change) if from < change && change <= opens => from = change,
                _ => return Moment(opens),
            }
        }
        at
    }
}

/// Hours and minutes, from `00:00` to `24:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "08:00")]
pub struct TimeOfDay(u16);

impl TimeOfDay {
    pub fn minutes_since_midnight(self) -> u16 {
        self.0
    }
}

impl FromStr for TimeOfDay {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (hour, minute) = text.trim().split_once(':')?;
            let minute = minute.strip_suffix(":00").unwrap_or(minute);
            let minute = minute.parse::<u8>().ok().filter(|number| minute.len() == 2 && *number < 60)?;
            Some(u16::from(hour.parse::<u8>().ok()?) * 60 + u16::from(minute)).filter(|total| *total <= DAY_MINUTES)
        };
        read().map(Self).ok_or_else(|| format!("{} is not a time of day; write it like \"08:00\"", quoted(text)))
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:02}:{:02}", self.0 / 60, self.0 % 60)
    }
}

impl TryFrom<String> for TimeOfDay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<TimeOfDay> for String {
    fn from(time: TimeOfDay) -> Self {
        time.to_string()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Day {
    const ALL: [Self; 7] = [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
    const NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

    fn of_epoch_day(day: i64) -> Self {
        // 1970-01-01 was a Thursday.
        Self::ALL[(day + 3).rem_euclid(7) as usize]
    }
}

impl TryFrom<String> for Day {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let start = text.trim().to_ascii_lowercase();
        match Self::NAMES.iter().position(|name| start.len() >= 3 && name.starts_with(&start)) {
            Some(index) => Ok(Self::ALL[index]),
            None => Err(format!("{} is not a day; use mon, tue, wed, thu, fri, sat or sun", quoted(&text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, from_value, json};

    use super::*;
    use crate::domain::time::fixtures::{AWKWARD_ZONES, at, seeded};

    fn new_york(window: Value) -> ZonedWindow {
        from_value(json!({"window": window, "zone": "America/New_York"})).unwrap()
    }

    #[test]
    fn a_closed_window_gives_its_next_opening() {
        for (from, to, days, now, opens) in [
            ("08:00", "21:00", None, "2027-01-04T12:00-05", "2027-01-04T12:00-05"),
            ("08:00", "21:00", None, "2027-01-04T07:59-05", "2027-01-04T08:00-05"),
            ("08:00", "21:00", None, "2027-01-04T21:00-05", "2027-01-05T08:00-05"),
            ("08:00", "21:00", Some(["mon"]), "2027-01-04T21:00-05", "2027-01-11T08:00-05"),
            ("00:00", "24:00", Some(["Sunday"]), "2027-01-04T00:00-05", "2027-01-10T00:00-05"),
            ("22:00", "06:00", Some(["fri"]), "2027-01-09T05:00-05", "2027-01-09T05:00-05"),
            ("22:00", "06:00", Some(["fri"]), "2027-01-08T05:00-05", "2027-01-08T22:00-05"),
            ("08:00", "21:00", None, "2027-03-13T22:00-05", "2027-03-14T08:00-04"),
            ("02:30", "04:00", None, "2027-03-14T01:00-05", "2027-03-14T03:00-04"),
            ("02:15", "02:45", None, "2027-03-14T01:00-05", "2027-03-15T02:15-04"),
            ("01:15", "01:30", None, "2027-11-07T01:45-04", "2027-11-07T01:15-05"),
        ] {
            let window = new_york(json!({"from": from, "to": to, "days": days}));
            assert_eq!(window.next_open(at(now)), at(opens), "{from} to {to} at {now}");
        }
    }

    #[test]
    fn a_window_is_stored_in_one_spelling_that_reads_back() {
        let window = new_york(json!({"from": "8:00", "to": "21:00:00", "days": ["TUE", "mon", "tue"]}));
        let text = serde_json::to_string(&window).unwrap();
        assert_eq!(text, r#"{"window":{"from":"08:00","to":"21:00","days":["mon","tue"]},"zone":"America/New_York"}"#);
        assert_eq!(serde_json::from_str::<ZonedWindow>(&text).unwrap(), window);
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (window, cause) in [
            (json!({"from": "08:00", "to": "08:00"}), "no stretch of time"),
            (json!({"from": "8am", "to": "21:00"}), "not a time of day"),
            (json!({"from": "08:00", "to": "24:01"}), "not a time of day"),
            (json!({"from": "08:00", "to": "21:00", "days": []}), "never opens"),
            (json!({"from": "08:00", "to": "21:00", "days": ["mo"]}), "not a day"),
            (json!({"from": "08:00"}), "missing field `to`"),
        ] {
            let error = from_value::<Window>(window).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    fn is_open(ZonedWindow { window, zone }: &ZonedWindow, at: Moment) -> bool {
        let local = zone.local(at).unwrap();
        let time = TimeOfDay(local.hour() as u16 * 60 + local.minute() as u16);
        let on = |day: jiff::civil::Weekday| window.days.contains(&Day::ALL[day.to_monday_zero_offset() as usize]);
        if window.from < window.to {
            on(local.weekday()) && window.from <= time && time < window.to
        } else {
            on(local.weekday()) && window.from <= time || on(local.weekday().previous()) && time < window.to
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_next_opening_is_the_one_that_a_walk_of_the_clock_finds(
            (from, length) in (0..96_u16, 1..96_u16),
            days in proptest::sample::subsequence(Day::ALL.to_vec(), 1..=7),
            (zone, change, quarters_before) in (0..AWKWARD_ZONES.len(), 0..8_usize, 0..200_i64),
        ) {
            const QUARTER: i64 = 15 * MINUTE_MS;
            let window = Window::new(TimeOfDay(from * 15), TimeOfDay((from + length) % 96 * 15), Some(days)).unwrap();
            let window = ZonedWindow { window, zone: AWKWARD_ZONES[zone].parse().unwrap() };
            let first: Timestamp = "2024-01-01T00:00Z".parse().unwrap();
            let change = window.zone.as_jiff().following(first).nth(change).map_or(first, |change| change.timestamp());
            let start = change.as_millisecond() - quarters_before * QUARTER;
            let walked = (0..).map(|step| Moment(start + step * QUARTER)).find(|at| is_open(&window, *at));
            prop_assert_eq!(Some(window.next_open(Moment(start))), walked);
        }

        #[test]
        fn any_moment_has_an_answer_that_is_not_earlier(ms: i64, shift in 0..30_u32) {
            let at = Moment(ms >> shift);
            let window = new_york(json!({"from": "08:00", "to": "09:00"}));
            prop_assert!(window.next_open(at) >= at);
        }
    }
}
