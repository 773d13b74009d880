//! Tells the offset that an abbreviation such as `CET` stands for, by itself or in a zone.

use std::{collections::HashMap, sync::LazyLock};

use jiff::{
    civil::{DateTime, date},
    tz::{self, Offset, TimeZone},
};

/// Java also prints these for zones that the IANA database calls otherwise, such as `AST` for Riyadh.
const JAVA_ALSO_USES: [&str; 4] = ["AST", "BST", "EET", "WAT"];

/// The zones that use each abbreviation in winter or in summer.
static USERS: LazyLock<HashMap<String, Vec<TimeZone>>> = LazyLock::new(|| {
    let mut users: HashMap<String, Vec<TimeZone>> = HashMap::new();
    for zone in tz::db().available().filter_map(|name| tz::db().get(name.as_str()).ok()) {
        for time in [1, 7].into_iter().filter_map(|month| zone.to_timestamp(date(2030, month, 15).into()).ok()) {
            users.entry(zone.to_offset_info(time).abbreviation().to_ascii_uppercase()).or_default().push(zone.clone());
        }
    }
    users
});

/// The offset of `abbreviation` if every zone that uses it shows it at `local`, with that offset. So `CST` has none, since China
/// and America share it, and neither has `CET` in July, by which people often mean summer time.
pub fn only_offset(abbreviation: &str, local: DateTime) -> Option<Offset> {
    let zones = USERS.get(abbreviation).filter(|_| !JAVA_ALSO_USES.contains(&abbreviation))?;
    let mut offsets = zones.iter().map(|zone| offset_in(zone, abbreviation, local));
    offsets.next().flatten().filter(|first| offsets.all(|other| other == Some(*first)))
}

/// The offset of `zone` while its clocks show `local` and `abbreviation`, which also settles an hour that occurs twice.
pub fn offset_in(zone: &TimeZone, abbreviation: &str, local: DateTime) -> Option<Offset> {
    let times = zone.to_ambiguous_timestamp(local);
    let mut infos = [times.earlier(), times.later()].into_iter().flatten().map(|time| zone.to_offset_info(time));
    infos.find(|info| info.abbreviation().eq_ignore_ascii_case(abbreviation)).map(|info| info.offset())
}
