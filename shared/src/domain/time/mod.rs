//! How times, durations and windows are read and applied. Plain functions with no I/O.

mod period;
mod trigger_time;
mod window;
mod zone;

#[cfg(test)]
pub(crate) use fixtures::read_trigger_time;
pub use period::Period;
pub use trigger_time::{DateOrder, TriggerTime, check_range, check_recent};
pub use window::{Day, TimeOfDay, Window, ZonedWindow};
pub use zone::Zone;

use super::quoted;

#[cfg(test)]
mod fixtures {
    use proptest::test_runner::{Config, RngSeed};

    use super::{TriggerTime, Zone};
    use crate::domain::Moment;

    /// Zones with half-hour changes, changes at midnight, and changes that follow the moon.
    pub const AWKWARD_ZONES: [&str; 6] =
        ["UTC", "America/New_York", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca", "Asia/Kathmandu"];

    pub fn seeded() -> Config {
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
    }

    pub fn read_trigger_time(text: &str, zone: &Zone, now: Moment) -> Result<Moment, String> {
        TriggerTime::parse(text, None)?.resolve(zone, now)
    }

    pub fn at(text: &str) -> Moment {
        Moment(text.parse::<jiff::Timestamp>().unwrap().as_millisecond())
    }
}
