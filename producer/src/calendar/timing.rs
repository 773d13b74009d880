//! The fields that say when a schedule fires, as a caller gave them.

use std::collections::BTreeSet;

use punctual_shared::{
    calendar::{Cron, Dialect, LocalDate, Rhythm, Timing},
    notification::{Invalid, Moment},
    rules::{Period, TriggerTime, Window, Zone},
};

use crate::request::{Given, Object};

const CRON_BYTES: usize = 1 << 10;
const SKIP_DATES: usize = 1000;
const SHORTEST_PERIOD_MS: i64 = 1000;

#[derive(Clone, Debug, Default)]
pub struct TimingDraft {
    cron: Option<String>,
    dialect: Option<Dialect>,
    every: Option<Period>,
    /// Where the count of `every` began. It outlasts an edit that leaves `every` as it was.
    anchor: Option<Moment>,
    start_time: Option<TriggerTime>,
    end_time: Option<TriggerTime>,
    skip_dates: Option<BTreeSet<LocalDate>>,
}

impl TimingDraft {
    pub fn of(timing: &Timing) -> Self {
        let limits = Self {
            start_time: timing.start_time.map(TriggerTime::Exact),
            end_time: timing.end_time.map(TriggerTime::Exact),
            skip_dates: Some(timing.skip_dates.clone()),
            ..Self::default()
        };
        match &timing.rhythm {
            Rhythm::Cron(cron) => Self { cron: Some(cron.expression().into()), dialect: cron.dialect(), ..limits },
            Rhythm::Every { period, anchor } => Self { every: Some(*period), anchor: Some(*anchor), ..limits },
        }
    }

    /// Takes its fields out of `object`. Null clears one, and either of `cron` and `every` replaces the other.
    pub fn patched(mut self, object: &mut Object<'_>) -> Result<Self, Invalid> {
        let is_cleared = |name: &str| object.get(name).is_some_and(Given::is_null);
        let clears_rhythm = is_cleared("cron") && self.cron.is_some() || is_cleared("every") && self.every.is_some();
        let cron = object.optional("cron", |given| given.text(CRON_BYTES))?;
        let every = object.optional("every", read_period)?;
        if cron.is_some() || every.is_some() || clears_rhythm {
            self.anchor = self.anchor.filter(|_| every == self.every);
            self.dialect = self.dialect.filter(|_| cron.is_some());
            (self.cron, self.every) = (cron, every);
        }
        object.patch("dialect", &mut self.dialect, Given::parsed)?;
        object.patch("startTime", &mut self.start_time, Given::time)?;
        object.patch("endTime", &mut self.end_time, Given::time)?;
        object.patch("skipDates", &mut self.skip_dates, |given| {
            given.items(SKIP_DATES)?.into_iter().map(Given::parsed).collect()
        })?;
        Ok(self)
    }

    /// The one of `startTime` and `endTime` that was written in a zone.
    pub fn zoned_time(&self) -> Option<&TriggerTime> {
        [&self.start_time, &self.end_time].into_iter().flatten().find(|time| matches!(time, TriggerTime::Zoned(..)))
    }

    pub fn finish(self, zone: Zone, window: Option<Window>, now: Moment) -> Result<Timing, Invalid> {
        let resolve = |name: &str, time: Option<TriggerTime>| {
            time.map(|time| time.resolve(&zone, now)).transpose().map_err(|reason| Invalid::new(name, reason))
        };
        let (start_time, end_time) = (resolve("startTime", self.start_time)?, resolve("endTime", self.end_time)?);
        if let Some((start, end)) = start_time.zip(end_time).filter(|(start, end)| end < start) {
            return Err(Invalid::new("endTime", format!("{end} is before startTime, {start}")));
        }
        let rhythm = match (self.cron, self.every) {
            (Some(expression), None) => Rhythm::Cron(Cron::new(&expression, self.dialect)?),
            (None, Some(_)) if self.dialect.is_some() => {
                return Err(Invalid::new("dialect", "is about cron; leave it out with every"));
            }
            (None, Some(period)) => Rhythm::Every { period, anchor: start_time.or(self.anchor).unwrap_or(now) },
            (Some(_), Some(_)) => return Err(Invalid::new("cron", "cannot be given together with every; keep one")),
            (None, None) => {
                let reason = r#"is required unless every is given; write "cron": "0 9 * * MON" or "every": "15m""#;
                return Err(Invalid::new("cron", reason));
            }
        };
        Ok(Timing { rhythm, zone, start_time, end_time, skip_dates: self.skip_dates.unwrap_or_default(), window })
    }
}

fn read_period(given: Given<'_>) -> Result<Period, String> {
    let period: Period = given.parsed()?;
    match period.is_negative() || period.fixed_millis().is_some_and(|millis| millis < SHORTEST_PERIOD_MS) {
        true => Err(format!("{period} is less than a second; write it like \"15m\"")),
        false => Ok(period),
    }
}
