//! The database's time, as known in this process.

use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use crate::domain::Moment;

/// Follows PostgreSQL's clock on this machine's monotonic one, so this machine's wall clock may be minutes off.
/// Until the first reading, and on SQLite, it is the wall clock. In a sandbox it stands still, and is set by hand.
#[derive(Default)]
pub struct Clock {
    source: Mutex<Source>,
}

#[derive(Clone, Copy, Default)]
enum Source {
    #[default]
    WallClock,
    Database(Reading),
    Stopped(Moment),
}

#[derive(Clone, Copy)]
struct Reading {
    taken: Instant,
    since_epoch: Duration,
}

impl Reading {
    fn at(self, instant: Instant) -> Duration {
        self.since_epoch + instant.saturating_duration_since(self.taken)
    }
}

impl Clock {
    /// Errs on the side of the past, so that a claim made at this time finds its rows due.
    pub fn now(&self) -> Moment {
        Moment(0) + self.since_epoch()
    }

    /// How long it is until `moment`; zero once it has come.
    pub fn until(&self, moment: Moment) -> Duration {
        moment.since(Moment(0)).saturating_sub(self.since_epoch())
    }

    /// Makes it show `moment` until it is set again. Only a database without a server goes by this clock alone.
    pub fn stop_at(&self, moment: Moment) {
        *self.source.lock() = Source::Stopped(moment);
    }

    pub fn is_stopped(&self) -> bool {
        matches!(*self.source.lock(), Source::Stopped(_))
    }

    fn since_epoch(&self) -> Duration {
        match *self.source.lock() {
            Source::WallClock => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Source::Database(reading) => reading.at(Instant::now()),
            Source::Stopped(moment) => moment.since(Moment(0)),
        }
    }

    /// The database read `since_epoch` off its clock at some instant between `asked` and `answered`. The estimate
    /// is kept if it agrees with that, because a slow answer says little; otherwise a clock has drifted or jumped.
    pub(super) fn observe(&self, since_epoch: Duration, asked: Instant, answered: Instant) {
        let mut source = self.source.lock();
        if !matches!(*source, Source::Database(known) if (known.at(asked)..=known.at(answered)).contains(&since_epoch))
        {
            *source = Source::Database(Reading { taken: answered, since_epoch });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_keeps_the_best_reading_and_follows_a_jump() {
        let (clock, start, ms) = (Clock::default(), Instant::now(), Duration::from_millis);
        let estimate = |at| match *clock.source.lock() {
            Source::Database(reading) => reading.at(start + ms(at)),
            _ => panic!("it has no reading"),
        };
        clock.observe(ms(5000), start, start + ms(40));
        assert_eq!(estimate(100), ms(5060));
        clock.observe(ms(5100), start + ms(100), start + ms(101));
        assert_eq!(estimate(200), ms(5199), "a quick answer improves it");
        clock.observe(ms(5200), start + ms(200), start + ms(290));
        assert_eq!(estimate(300), ms(5299), "a slow answer does not spoil it");
        clock.observe(ms(1300), start + ms(300), start + ms(301));
        assert_eq!(estimate(400), ms(1399), "the database's clock was set back");
    }
}
