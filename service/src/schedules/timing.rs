//! The fields that say when a schedule fires, as a caller gave them.

use std::collections::BTreeSet;

use punctual_shared::domain::{
    Invalid, Moment, Period, TriggerTime, Window, Zone,
    calendar::{Cron, Dialect, LocalDate, Rhythm, Timing},
};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::input::read;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TimingFields {
    /// Five fields (Unix), or six or seven with seconds first (Spring, Quartz).
    #[serde(deserialize_with = "read::cron")]
    #[schema(examples("30 9 * * MON-FRI"))]
    cron: Option<String>,
    /// Needed for a numeric weekday among six or seven fields.
    #[serde(deserialize_with = "read::parsed")]
    dialect: Option<Dialect>,
    /// A second or more, counted from `startTime` or from now.
    #[serde(deserialize_with = "read::period")]
    #[schema(value_type = Option<String>, examples("15m"))]
    every: Option<Period>,
    /// A second or more, counted from the end of each firing. The first is at `startTime`, or now.
    #[serde(deserialize_with = "read::period")]
    #[schema(value_type = Option<String>, examples("5m"))]
    fixed_delay: Option<Period>,
    /// In any form of `triggerTime`. No firing is earlier.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>, examples("2037-03-01T09:00"))]
    start_time: Option<TriggerTime>,
    /// In any form of `triggerTime`. No firing is later.
    #[serde(deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>)]
    end_time: Option<TriggerTime>,
    #[serde(deserialize_with = "read::dates")]
    #[schema(value_type = Option<Vec<LocalDate>>, max_items = 1000)]
    skip_dates: Option<BTreeSet<LocalDate>>,
}

impl TimingFields {
    /// The one of `startTime` and `endTime` that was written in a zone.
    pub fn zoned_time(&self) -> Option<&TriggerTime> {
        [&self.start_time, &self.end_time].into_iter().flatten().find(|time| matches!(time, TriggerTime::Zoned(..)))
    }

    /// The count of `every` goes on from the rhythm `before` an edit, if that had the same period.
    pub fn validate(
        self,
        zone: Zone,
        window: Option<Window>,
        before: Option<&Rhythm>,
        now: Moment,
    ) -> Result<Timing, Invalid> {
        let resolve = |name: &str, time: Option<TriggerTime>| {
            time.map(|time| time.resolve(&zone, now)).transpose().map_err(|reason| Invalid::new(name, reason))
        };
        let (start_time, end_time) = (resolve("startTime", self.start_time)?, resolve("endTime", self.end_time)?);
        if let Some((start, end)) = start_time.zip(end_time).filter(|(start, end)| end < start) {
            return Err(Invalid::new("endTime", format!("{end} is before startTime, {start}")));
        }
        let skip_dates = self.skip_dates.unwrap_or_default();
        let anchor = match before {
            Some(Rhythm::Every { period, anchor }) if Some(*period) == self.every => *anchor,
            _ => now,
        };
        let rhythm = match (self.cron, self.every) {
            (None, None) if self.fixed_delay.is_some() && (self.dialect.is_some() || !skip_dates.is_empty()) => {
                return Err(Invalid::new("fixedDelay", "takes neither dialect nor skipDates"));
            }
            (None, None) if let Some(period) = self.fixed_delay => Rhythm::FixedDelay(period),
            _ if self.fixed_delay.is_some() => {
                return Err(Invalid::new("fixedDelay", "cannot be given together with cron or every; keep one"));
            }
            (Some(expression), None) => Rhythm::Cron(Cron::new(&expression, self.dialect)?),
            (None, Some(_)) if self.dialect.is_some() => {
                return Err(Invalid::new("dialect", "is about cron; leave it out with every"));
            }
            (None, Some(period)) => Rhythm::Every { period, anchor: start_time.unwrap_or(anchor) },
            (Some(_), Some(_)) => return Err(Invalid::new("cron", "cannot be given together with every; keep one")),
            (None, None) => {
                let reason =
                    r#"is required unless every or fixedDelay is given; write "cron": "0 9 * * MON" or "every": "15m""#;
                return Err(Invalid::new("cron", reason));
            }
        };
        Ok(Timing { rhythm, zone, start_time, end_time, skip_dates, window, resume_time: None })
    }
}
