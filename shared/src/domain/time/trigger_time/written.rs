//! The grammar of a written date and time. It is wider than ISO 8601, because people, spreadsheets and the default
//! formats of programming languages write these.

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
    tz::Offset,
};

use super::DateOrder;

const NOT_A_TIME: &str = "is not a time";
const NOT_A_DAY: &str = "is not a day of the calendar";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

pub struct Written<'a> {
    /// Rounded up to the millisecond, so that nothing is sent early.
    pub local: DateTime,
    pub offset: Option<Offset>,
    /// Such as `CET`, if it stands in place of an offset.
    pub abbreviation: Option<&'a str>,
    /// The name in Java's `[Europe/Paris]`.
    pub zone: Option<&'a str>,
}

/// An error is the cause, worded to follow the quoted text.
pub fn read(text: &str, order: Option<DateOrder>) -> Result<Written<'_>, &'static str> {
    let (text, zone) = match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        Some((text, zone)) => (text, Some(zone)),
        None => (text, None),
    };
    let mut rest = Unread(without_remark(text));
    let weekday = rest.name(&WEEKDAYS);
    rest.skip_separators();
    let (year, month, day) = rest.date(order)?;
    let date = |year: &str| {
        let century = if year.len() == 2 { 2000 } else { 0 };
        Date::new(century + year.parse::<i16>().ok()?, month, day).ok()
    };
    let date = date(year.or_else(|| rest.final_year()).ok_or("has no four-digit year")?).ok_or(NOT_A_DAY)?;
    if weekday.is_some_and(|weekday| weekday != date.weekday().to_monday_one_offset()) {
        return Err("names another weekday than its date has");
    } else if rest.0.is_empty() {
        return Err("has no time of day");
    }
    rest.skip_space();
    let has_t = rest.take(&["T", ",", "at "]) == Some("T");
    let since_midnight = rest.time(has_t).ok_or("is not a time of day")?;
    let local = date.to_datetime(Time::midnight()).checked_add(since_midnight).map_err(|_| NOT_A_TIME)?;
    let (offset, abbreviation) = rest.ending().ok_or("does not end in an offset such as Z or +01:00")?;
    Ok(Written { local, offset, abbreviation, zone })
}

/// Leaves out the name of the zone that JavaScript puts after its offset, and the monotonic reading that Go appends.
fn without_remark(text: &str) -> &str {
    let javascript = text.split_once(" (").filter(|(time, name)| name.ends_with(')') && time.contains("GMT"));
    javascript.or_else(|| text.split_once(" m=")).map_or(text, |(time, _)| time)
}

/// The text that is still to be read.
#[derive(Clone, Copy)]
struct Unread<'a>(&'a str);

/// The year is missing if it follows the time, as in `Sun Mar 1 09:00:00 2037`.
type DateParts<'a> = (Option<&'a str>, i8, i8);

impl<'a> Unread<'a> {
    fn date(&mut self, order: Option<DateOrder>) -> Result<DateParts<'a>, &'static str> {
        let number = |digits: &str| digits.parse::<i8>().map_err(|_| NOT_A_DAY);
        if let Some(month) = self.name(&MONTHS) {
            self.skip_separators();
            let day = number(self.digits())?;
            return Ok((self.year(), month, day));
        }
        let first = self.digits();
        let mut after_separators = *self;
        after_separators.skip_separators();
        if let Some(month) = after_separators.name(&MONTHS) {
            *self = after_separators;
            return Ok((self.year(), month, number(first)?));
        } else if first.len() == 8 {
            return Ok((Some(&first[..4]), number(&first[4..6])?, number(&first[6..])?));
        }
        let separator = self.take(&["-", "/", ".", "年"]).ok_or(NOT_A_TIME)?;
        let second = self.digits();
        self.take(&[if separator == "年" { "月" } else { separator }]).ok_or(NOT_A_TIME)?;
        let third = self.digits();
        self.take(&["日"]);
        let (year, month, day) = match (first.len(), third.len(), order) {
            (4, 1 | 2, _) => (first, second, third),
            _ if separator == "年" => return Err("has no four-digit year"),
            (1 | 2, 2 | 4, Some(DateOrder::DayFirst)) => (third, second, first),
            (1 | 2, 2 | 4, Some(DateOrder::MonthFirst)) => (third, first, second),
            (1 | 2, 4, None) => return Err("does not start with its year, so day and month are ambiguous"),
            (1 | 2, 2, None) => return Err("has no four-digit year, so day and month are ambiguous"),
            _ => return Err(NOT_A_TIME),
        };
        Ok((Some(year), number(month)?, number(day)?))
    }

    fn year(&mut self) -> Option<&'a str> {
        let mut rest = *self;
        rest.skip_separators();
        Some(rest.digits()).filter(|year| year.len() == 4).inspect(|_| *self = rest)
    }

    /// Takes a year off the end of the text.
    fn final_year(&mut self) -> Option<&'a str> {
        let (rest, year) = self.0.rsplit_once(' ')?;
        (year.len() == 4 && year.bytes().all(|byte| byte.is_ascii_digit())).then_some(year).inspect(|_| self.0 = rest)
    }

    /// ISO 8601 may leave out the colons, but only after its `T`.
    fn time(&mut self, has_t: bool) -> Option<SignedDuration> {
        self.skip_space();
        let half_in_front = self.take(&["上午", "下午"]);
        self.skip_space();
        let digits = self.digits();
        let (hour, minute, second) = if has_t && matches!(digits.len(), 4 | 6) {
            (&digits[..2], &digits[2..4], digits.get(4..6))
        } else {
            self.take(&[":"])?;
            (digits, self.digits(), self.take(&[":"]).map(|_| self.digits()))
        };
        let (hour, minute) = (Unread(hour).number(1, 23)?, Unread(minute).number(2, 59)?);
        let millis = second.map_or(Some(0), |second| Some(Unread(second).number(2, 60)? * 1000 + self.fraction()))?;
        self.skip_space();
        let hour = match half_in_front.or_else(|| self.take(&["am", "pm"])) {
            Some(_) if !(1..=12).contains(&hour) => return None,
            Some("am" | "上午") => hour % 12,
            Some(_) => hour % 12 + 12,
            None => hour,
        };
        self.skip_space();
        Some(SignedDuration::from_millis((hour * 60 + minute) * 60_000 + millis))
    }

    /// An offset, an abbreviation or neither. Go writes both, and the offset then decides.
    fn ending(mut self) -> Option<(Option<Offset>, Option<&'a str>)> {
        let text = self.0;
        let is_abbreviation =
            |text: &str| (3..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphabetic());
        // Go calls a zone that has no abbreviation by its offset, as in `+0800 +08`.
        let is_name_of = |name: &str, offset: Offset| is_abbreviation(name) || Unread(name).offset() == Some(offset);
        match self.offset() {
            Some(offset) if self.0.is_empty() || self.0.strip_prefix(' ').is_some_and(|it| is_name_of(it, offset)) => {
                Some((Some(offset), None))
            }
            None if is_abbreviation(text) => Some((None, Some(text))),
            _ => text.is_empty().then_some((None, None)),
        }
    }

    fn fraction(&mut self) -> i64 {
        if self.take(&[".", ","]).is_none() {
            return 0;
        }
        let mut digits = self.digits().bytes().map(|digit| i64::from(digit - b'0'));
        let millis = (0..3).fold(0, |millis, _| millis * 10 + digits.next().unwrap_or(0));
        millis + i64::from(digits.any(|digit| digit > 0))
    }

    fn offset(&mut self) -> Option<Offset> {
        if self.take(&["Z", "UTC", "GMT"]).is_some() && self.0.is_empty() {
            return Some(Offset::UTC);
        }
        let sign = if self.take(&["+", "-"])? == "-" { -1 } else { 1 };
        let digits = self.digits();
        let (hours, minutes) = match digits.len() {
            4 => digits.split_at(2),
            1 | 2 if self.take(&[":"]).is_some() => (digits, self.digits()),
            1 | 2 => (digits, "00"),
            _ => return None,
        };
        let minutes = Unread(hours).number(1, 23)? * 60 + Unread(minutes).number(2, 59)?;
        Offset::from_seconds(i32::try_from(sign * minutes * 60).ok()?).ok()
    }

    fn number(&mut self, fewest_digits: usize, most: i64) -> Option<i64> {
        let digits = self.digits();
        digits.parse().ok().filter(|number| (fewest_digits..=2).contains(&digits.len()) && *number <= most)
    }

    fn digits(&mut self) -> &'a str {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        digits
    }

    /// Consumes one of `names`, or its first three letters, and returns its place from 1.
    fn name(&mut self, names: &[&'static str]) -> Option<i8> {
        (1..).zip(names).find(|(_, name)| self.take(&[name, &name[..3]]).is_some()).map(|(place, _)| place)
    }

    fn skip_separators(&mut self) {
        self.0 = self.0.trim_start_matches([' ', ',', '-', '.']);
    }

    /// Consumes whichever of `words` comes next, in any letter case.
    fn take(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let word = words.iter().find(|word| self.0.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word)))?;
        self.0 = &self.0[word.len()..];
        Some(word)
    }

    fn skip_space(&mut self) {
        self.0 = self.0.trim_start();
    }
}
