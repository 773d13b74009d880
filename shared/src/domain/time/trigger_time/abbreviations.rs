//! Tells the offset that an abbreviation such as `CET` stands for, where it can stand for only one.

use std::{collections::HashMap, sync::LazyLock};

use jiff::{
    civil::{DateTime, date},
    tz::{self, Offset, TimeZone},
};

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

/// Every zone that uses it must show it at `local`, with the same offset. So `CST` is refused, which China and America share,
/// and so is `CET` in July, by which people often mean summer time. An error is worded to follow the quoted text.
pub fn offset_at(abbreviation: &str, local: DateTime) -> Result<Offset, &'static str> {
    let zones = USERS.get(&abbreviation.to_ascii_uppercase()).ok_or("does not end in an offset such as Z or +01:00")?;
    let mut offsets = zones.iter().map(|zone| {
        let info = zone.to_offset_info(zone.to_timestamp(local).ok()?);
        info.abbreviation().eq_ignore_ascii_case(abbreviation).then(|| info.offset())
    });
    let first = offsets.next().flatten().filter(|first| offsets.all(|other| other == Some(*first)));
    first.ok_or("ends in an abbreviation that can mean more than one offset")
}
