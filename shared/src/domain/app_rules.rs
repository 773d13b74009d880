//! What an app chooses for all of its notifications.

use std::{collections::BTreeMap, fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

use super::{Notification, Period, Status, quoted};

const MAX_CAP_COUNT: u16 = 1000;
const MAX_CAP_PERIOD: Duration = Duration::from_secs(366 * 86_400);

/// Its JSON is stored, so a field must keep its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct AppRules {
    /// By category.
    pub caps: BTreeMap<String, Cap>,
    /// How long its finished notifications are kept, if that is shorter than the server's time.
    pub retention: Option<Period>,
    /// The endings that cause a callback. `None` is all of them.
    pub callback_on: Option<Vec<Status>>,
}

impl AppRules {
    pub fn cap_of(&self, notification: &Notification) -> Option<Cap> {
        self.caps.get(notification.extras.category.as_ref().filter(|_| notification.contact.is_some())?).copied()
    }

    pub fn hears_of(&self, status: Status) -> bool {
        status.is_finished() && self.callback_on.as_ref().is_none_or(|endings| endings.contains(&status))
    }
}

/// At most `count` notifications to one contact in any stretch of a period, written `3/7d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cap {
    pub count: u16,
    period: Period,
}

impl Cap {
    pub fn period(self) -> Duration {
        self.period.to_duration().unwrap_or(MAX_CAP_PERIOD)
    }
}

impl FromStr for Cap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (count, period) = text.split_once('/')?;
            // A bare unit, as in `3/d`, is one of it.
            let period: Period = period.parse().or_else(|_| format!("1{}", period.trim()).parse()).ok()?;
            period.to_duration().filter(|length| !length.is_zero() && *length <= MAX_CAP_PERIOD)?;
            Some(Self { count: count.trim().parse().ok().filter(|count| *count <= MAX_CAP_COUNT)?, period })
        };
        let advice = format!("write a count of up to {MAX_CAP_COUNT} in up to 366 days, like \"3/7d\"");
        read().ok_or_else(|| format!("{} is not a cap; {advice}", quoted(text)))
    }
}

impl TryFrom<String> for Cap {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Cap> for String {
    fn from(cap: Cap) -> Self {
        cap.to_string()
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.count, self.period)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_is_a_count_in_a_fixed_period() {
        for (text, read) in [("3/7d", "3/7d"), (" 1 / d", "1/1d"), ("0/1h", "0/1h"), ("10/2 weeks", "10/14d")] {
            assert_eq!(text.parse::<Cap>().unwrap().to_string(), read);
        }
        for text in ["3", "3/", "-1/7d", "1001/7d", "3/0s", "3/-1d", "3/1mo", "3/400d"] {
            assert!(text.parse::<Cap>().is_err(), "{text}");
        }
    }
}
