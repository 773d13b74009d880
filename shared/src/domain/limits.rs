//! How hard a destination may be driven by the whole consumer pool.

use std::{fmt, num::NonZeroU32, str::FromStr, time::Duration};

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    pub rate: Option<Rate>,
    /// The most sends in flight at once.
    pub concurrency: Option<NonZeroU32>,
}

impl Limits {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }
}

/// At most `count` sends in any stretch of `period`, written `20/m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Rate {
    pub count: NonZeroU32,
    pub period: Duration,
}

const UNITS: [(&[&str], u64); 4] =
    [(&["s", "sec", "second"], 1), (&["m", "min", "minute"], 60), (&["h", "hour"], 3600), (&["d", "day"], 86_400)];

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (count, unit) = text.split_once('/')?;
            let (_, seconds) = UNITS.iter().find(|(names, _)| names.contains(&unit.trim()))?;
            Some(Self { count: count.trim().parse().ok()?, period: Duration::from_secs(*seconds) })
        };
        read()
            .ok_or_else(|| format!("{text:?} is not a rate; write a count above zero per s, m, h or d, like \"20/m\""))
    }
}

impl TryFrom<String> for Rate {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, seconds)| *seconds == self.period.as_secs()) {
            Some((names, _)) => write!(f, "{}/{}", self.count, names[0]),
            None => write!(f, "{}/{:?}", self.count, self.period),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_is_a_count_per_unit() {
        for (text, shown) in [("20/m", "20/m"), (" 5 / second", "5/s"), ("1000/day", "1000/d")] {
            assert_eq!(text.parse::<Rate>().unwrap().to_string(), shown);
        }
        for text in ["20", "0/s", "-1/s", "20/week", "1.5/s", ""] {
            assert!(text.parse::<Rate>().unwrap_err().contains("\"20/m\""), "{text}");
        }
    }
}
