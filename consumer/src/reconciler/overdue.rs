//! Sets new alarms for PENDING rows whose time has passed.

use std::{collections::HashSet, time::Duration};

use punctual_shared::{
    domain::{Lane, Position},
    store::PendingScan,
};

use crate::Consumer;

/// A row that is less late than this is probably being claimed.
const GRACE: Duration = Duration::from_secs(1);
/// Bounds the memory of a pass. Forgetting a lane only repeats its alarm.
const MAX_REMEMBERED: usize = 100_000;

/// One alarm for a lane's first row is enough: its consumer drains the lane from there.
pub(crate) async fn pass(consumer: &Consumer) -> anyhow::Result<usize> {
    let until = consumer.service.now() - GRACE;
    let (mut scan, mut armed) = (PendingScan::new(Position::START, until), 0);
    let mut seen: HashSet<Lane> = HashSet::new();
    while let Some(mut alarms) = scan.next_page(&consumer.service.store.reader()).await? {
        alarms.retain(|alarm| seen.insert(alarm.lane));
        consumer.service.timer.publish(&mut alarms).await?;
        armed += alarms.len();
        if seen.len() > MAX_REMEMBERED {
            seen.clear();
        }
    }
    Ok(armed)
}
