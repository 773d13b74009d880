//! The grammar of a written date and time. It is wider than ISO 8601, because people and spreadsheets write these.

use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
    tz::Offset,
};

use super::DateOrder;

const NOT_A_TIME: &str = "is not a time";

pub struct Written<'a> {
    /// Rounded up to the millisecond, so that nothing is sent early.
    pub local: DateTime,
    pub offset: Option<Offset>,
    /// The name in Java's `[Europe/Paris]`.
    pub zone: Option<&'a str>,
}

/// An error is the cause, worded to follow the quoted text.
pub fn read(text: &str, order: Option<DateOrder>) -> Result<Written<'_>, &'static str> {
    let (text, zone) = match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        Some((text, zone)) => (text, Some(zone)),
        None => (text, None),
    };
    let mut rest = NextStep(text);
    let date = rest.date(order)?;
    if rest.0.is_empty() {
        return Err("has no time of day");
    }
    rest.take(&["T", ","]);
    let since_midnight = rest.time().ok_or("is not a time of day")?;
    let local = date.to_datetime(Time::midnight()).checked_add(since_midnight).map_err(|_| NOT_A_TIME)?;
    if rest.0.is_empty() {
        return Ok(Written { local, offset: None, zone });
    }
    let offset = rest.offset().filter(|_| rest.0.is_empty()).ok_or("does not end in an offset such as Z or +01:00")?;
    Ok(Written { local, offset: Some(offset), zone })
}

/// The text that is still to be read.
struct NextStep<'a>(&'a str);

impl<'a> NextStep<'a> {
    fn date(&mut self, order: Option<DateOrder>) -> Result<Date, &'static str> {
        let first = self.digits();
        let separator = self.take(&["-", "/", "."]).ok_or(NOT_A_TIME)?;
        let second = self.digits();
        self.take(&[separator]).ok_or(NOT_A_TIME)?;
        let third = self.digits();
        let (year, month, day) = match (first.len(), third.len(), order) {
            (4, 1 | 2, _) => (first, second, third),
            (1 | 2, 2 | 4, Some(DateOrder::DayFirst)) => (third, second, first),
            (1 | 2, 2 | 4, Some(DateOrder::MonthFirst)) => (third, first, second),
            (1 | 2, 4, None) => return Err("does not start with its year, so day and month are ambiguous"),
            (1 | 2, 2, None) => return Err("has no four-digit year, so day and month are ambiguous"),
            _ => return Err(NOT_A_TIME),
        };
        let century = if year.len() == 2 { 2000 } else { 0 };
        let date = || Date::new(century + year.parse::<i16>().ok()?, month.parse().ok()?, day.parse().ok()?).ok();
        date().ok_or("is not a day of the calendar")
    }

    fn time(&mut self) -> Option<SignedDuration> {
        self.skip_space();
        let hour = self.number(1, 23)?;
        self.take(&[":"])?;
        let minute = self.number(2, 59)?;
        let millis = if self.take(&[":"]).is_some() { self.number(2, 60)? * 1000 + self.fraction() } else { 0 };
        self.skip_space();
        let hour = match self.take(&["am", "pm"]) {
            Some(_) if !(1..=12).contains(&hour) => return None,
            Some("am") => hour % 12,
            Some(_) => hour % 12 + 12,
            None => hour,
        };
        self.skip_space();
        Some(SignedDuration::from_millis((hour * 60 + minute) * 60_000 + millis))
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
        let minutes = NextStep(hours).number(1, 23)? * 60 + NextStep(minutes).number(2, 59)?;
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
