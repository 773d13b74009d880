//! The time limit and the retry delays that a notification or a channel has in place of the settings.

use std::{fmt, ops::RangeInclusive, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use super::Period;

/// RFC 5321 lets a mail server take ten minutes after the final dot.
const TIMEOUTS: RangeInclusive<Duration> = Duration::from_millis(10)..=Duration::from_secs(600);
const DELAYS: RangeInclusive<Duration> = Duration::ZERO..=Duration::from_secs(365 * 86_400);

/// The time limit of one send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timeout(Period);

impl Timeout {
    pub fn duration(self) -> Duration {
        self.0.to_duration().unwrap_or(*TIMEOUTS.end())
    }
}

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        within(text, TIMEOUTS, "from 10ms to 10m").map(Self)
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The waits before the second and later attempts. As text they have commas between them, or are `none`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RetryDelays(Vec<Period>);

impl RetryDelays {
    pub const MAX_COUNT: usize = 100;

    pub fn of<Text: AsRef<str>>(items: &[Text]) -> Result<Self, String> {
        if items.len() > Self::MAX_COUNT {
            return Err(format!("has more than {} delays; maxAttempts repeats the last one", Self::MAX_COUNT));
        }
        items.iter().map(|item| within(item.as_ref(), DELAYS, "from 0s to 365d")).collect::<Result<_, _>>().map(Self)
    }

    pub fn durations(&self) -> Vec<Duration> {
        self.0.iter().filter_map(|delay| delay.to_duration()).collect()
    }
}

impl FromStr for RetryDelays {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let items: Vec<&str> = text.split(',').map(str::trim).collect();
        Self::of(if items == ["none"] { &[] } else { &items[..] })
    }
}

impl fmt::Display for RetryDelays {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<String> = self.0.iter().map(Period::to_string).collect();
        if items.is_empty() { f.write_str("none") } else { f.write_str(&items.join(",")) }
    }
}

fn within(text: &str, allowed: RangeInclusive<Duration>, in_words: &str) -> Result<Period, String> {
    let period: Period = text.parse()?;
    match period.to_duration() {
        Some(duration) if allowed.contains(&duration) => Ok(period),
        _ => Err(format!("{period} is out of range; it must be {in_words}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_read_back_from_their_text() {
        for (text, seconds) in [("5s, 1m30s,2 days", &[5, 90, 172_800][..]), ("none", &[]), ("0s", &[0])] {
            let delays: RetryDelays = text.parse().unwrap();
            assert_eq!(delays.durations(), seconds.iter().copied().map(Duration::from_secs).collect::<Vec<_>>());
            assert_eq!(delays.to_string().parse(), Ok(delays));
        }
    }

    #[test]
    fn what_is_out_of_range_is_refused_with_the_range() {
        for text in ["0s", "11m", "-5s", "1 month"] {
            assert!(text.parse::<Timeout>().unwrap_err().contains("10ms to 10m"), "{text}");
        }
        assert!("5s,-1s".parse::<RetryDelays>().unwrap_err().contains("0s to 365d"));
    }
}
