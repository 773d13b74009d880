//! Reads the Unix, Spring and Quartz forms, by rewriting what croner lacks into what it has.

use std::str::FromStr;

use croner::parser::{CronParser, FixedTimeRule};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Pattern;
use crate::domain::{Invalid, quoted};

/// Places among six or seven fields.
const DAY: usize = 3;
const WEEKDAY: usize = 5;
/// The lowest and highest second, minute, hour, day and month.
const BOUNDS: [(u16, u16); 5] = [(0, 59), (0, 59), (0, 23), (1, 31), (1, 12)];
const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// Unix and Spring number Monday 1, and Quartz numbers Sunday 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Unix,
    Spring,
    Quartz,
}

impl FromStr for Dialect {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_ascii_lowercase().as_str() {
            "unix" => Ok(Self::Unix),
            "spring" => Ok(Self::Spring),
            "quartz" => Ok(Self::Quartz),
            _ => Err(format!("{} is not a dialect; use unix, spring or quartz", quoted(text))),
        }
    }
}

pub(super) fn read(expression: &str, dialect: Option<Dialect>) -> Result<Vec<Pattern>, Invalid> {
    let refuse = |cause: &str| {
        let example = r#"write it like "30 9 * * MON-FRI", or with seconds first, "0 30 9 ? * MON-FRI""#;
        Invalid::new("cron", format!("{} {cause}; {example}", quoted(expression)))
    };
    let mut fields = split(expression);
    let dialect = match (fields.len(), dialect) {
        (1, _) if fields[0].starts_with('@') => Dialect::Unix,
        (5, None | Some(Dialect::Unix)) => Dialect::Unix,
        (5, _) => return Err(refuse("has 5 fields, but Spring and Quartz have 6 or 7")),
        (6 | 7, Some(Dialect::Unix)) => return Err(refuse("has more than the 5 fields of Unix cron")),
        (6 | 7, Some(dialect)) => dialect,
        (6 | 7, None) if counts_weekdays(&fields[WEEKDAY]) => {
            let reason = "is needed, as 1 is Monday in Spring and Sunday in Quartz; \
                          add \"dialect\": \"spring\" or \"quartz\", or name the weekdays, like MON-FRI";
            return Err(Invalid::new("dialect", reason));
        }
        (6 | 7, None) => Dialect::Quartz,
        (count, _) => return Err(refuse(&format!("needs 5, 6 or 7 fields with spaces between, and has {count}"))),
    };
    if let Some(item) = overlong_step(&fields) {
        let cause = format!("has the step {}, which is longer than its field (`every` takes any period)", quoted(item));
        return Err(refuse(&cause));
    }
    let parser = CronParser::builder()
        .sloppy_ranges(true)
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .alternative_weekdays(dialect == Dialect::Quartz)
        .dom_and_dow(dialect != Dialect::Unix || has_starred_day(&fields))
        .build();
    let pattern = |fields: &[String], month_length: Option<i8>| match parser.parse(&fields.join(" ")) {
        Ok(cron) => Ok(Pattern { cron, month_length }),
        Err(error) => {
            let cause: String = error.to_string().chars().filter(|c| !c.is_control()).take(200).collect();
            Err(refuse(&format!("cannot be read ({})", cause.trim_end_matches('.'))))
        }
    };
    if dialect == Dialect::Unix {
        if let [_, _, _, _, weekdays] = fields.as_mut_slice() {
            // croner itself reads a range that ends on Sunday.
            let unwrap = |item: &str| unwrap_range(item, (0, 6)).filter(|_| !item.contains("-SUN"));
            *weekdays = rewrite(weekdays, |item| Some(unwrap(item).unwrap_or_else(|| item.into())));
        }
        return Ok(vec![pattern(&fields, None)?]);
    }

    for (field, bounds) in fields.iter_mut().zip(BOUNDS) {
        *field = rewrite(field, |item| Some(unwrap_range(item, bounds).unwrap_or_else(|| item.into())));
    }
    fields[WEEKDAY] = rewrite(&fields[WEEKDAY], |item| Some(weekday(item, dialect)));
    let days = fields[DAY].clone();
    if !days.split(',').any(|item| from_end(item).is_some()) {
        return Ok(vec![pattern(&fields, None)?]);
    }
    let mut patterns = Vec::new();
    for length in 28..=31 {
        fields[DAY] = rewrite(&days, |item| match from_end(item) {
            Some((back, suffix)) => (back < length).then(|| format!("{}{suffix}", length - back)),
            None => Some(item.into()),
        });
        if !fields[DAY].is_empty() {
            patterns.push(pattern(&fields, Some(length))?);
        }
    }
    Ok(patterns)
}

/// The words for an expression with `L-3`, or `None` if it has no such day.
pub(super) fn describe_from_end(expression: &str, dialect: Option<Dialect>) -> Option<String> {
    let mut fields = split(expression);
    let days = fields.get_mut(DAY).filter(|days| days.split(',').any(|item| from_end(item).is_some()))?;
    let days = std::mem::replace(days, "*".into());
    let words = days.split(',').map(|item| match from_end(item) {
        Some((back, suffix)) => {
            let nearest = if suffix.is_empty() { "" } else { "on the weekday nearest to " };
            format!("{nearest}{back} day{} before the last day of the month", if back == 1 { "" } else { "s" })
        }
        None => format!("on day {item}"),
    });
    let rest = read(&fields.join(" "), dialect).ok()?.pop()?.cron.describe();
    Some(format!("{}, {}.", rest.trim_end_matches('.'), words.collect::<Vec<_>>().join(" and ")))
}

fn split(expression: &str) -> Vec<String> {
    expression.split_whitespace().map(str::to_ascii_uppercase).collect()
}

fn rewrite(list: &str, item: impl Fn(&str) -> Option<String>) -> String {
    list.split(',').filter_map(item).collect::<Vec<_>>().join(",")
}

/// Unix cron fires when the day of the month or the weekday matches. But if either field begins with a star, even as
/// in `*/2`, Vixie cron and cronie want both to match.
fn has_starred_day(fields: &[String]) -> bool {
    matches!(fields, [_, _, day, _, weekday] if day.starts_with('*') || weekday.starts_with('*'))
}

/// `*/90` among the minutes would fire every hour, which is never what was meant.
fn overlong_step(fields: &[String]) -> Option<&str> {
    let lengths = [60, 60, 24, 31, 12, 7].into_iter().skip(usize::from(fields.len() == 5));
    fields.iter().zip(lengths).find_map(|(field, length)| {
        let step = |item: &str| item.split_once('/')?.1.parse::<u32>().ok();
        field.split(',').find(|item| step(item).is_some_and(|step| step > length))
    })
}

/// Whether it has a number that the dialects read differently. The one after `#` is not such a number.
fn counts_weekdays(field: &str) -> bool {
    let days = field.split(',').filter_map(|item| item.split('#').next());
    days.filter(|days| *days != "*/1").any(|days| days.contains(|c: char| c.is_ascii_digit()))
}

fn weekday(item: &str, dialect: Dialect) -> String {
    match (dialect, item.strip_prefix("*/")) {
        (Dialect::Quartz, _) if item == "L" => "SAT".into(),
        (Dialect::Spring, Some(step)) => format!("1-7/{step}"),
        (Dialect::Spring, _) if item.starts_with("7-") => item.replacen('7', "0", 1),
        _ => item.into(),
    }
}

/// Lists the values of a range that runs over its field's end, such as the hours `22-2`.
fn unwrap_range(item: &str, (low, high): (u16, u16)) -> Option<String> {
    let names: &[&str] = match high {
        6 => &WEEKDAYS,
        12 => &MONTHS,
        _ => &[],
    };
    let value = |text: &str| {
        let by_name = || (low..).zip(names).find(|(_, name)| **name == text).map(|(number, _)| number);
        text.parse().ok().or_else(by_name).filter(|value| (low..=high).contains(value))
    };
    let (range, step) = item.split_once('/').unwrap_or((item, "1"));
    let (first, last) = range.split_once('-')?;
    let (first, last, step) = (value(first)?, value(last)?, step.parse().ok().filter(|step| *step > 0)?);
    let values = (first..=high).chain(low..=last).step_by(step).map(|value| value.to_string());
    (first > last).then(|| values.collect::<Vec<_>>().join(","))
}

/// The `3` and any `W` of `L-3W`.
fn from_end(item: &str) -> Option<(i8, &str)> {
    let rest = item.strip_prefix("L-")?;
    let (back, suffix) = rest.strip_suffix('W').map_or((rest, ""), |back| (back, "W"));
    Some((back.parse().ok().filter(|back| (0..=30).contains(back))?, suffix))
}
