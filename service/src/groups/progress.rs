//! Says how far a group has come, and when it will finish.

use std::collections::BTreeMap;

use punctual_shared::{
    domain::{Moment, Rate, Status, StoredNotification},
    store::GroupHold,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::change::MAX_SCHEDULES;
use crate::{admission::RequestKind, caller::Caller, error::Result, service::Service};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Group)]
pub struct GroupView {
    group: String,
    total: u64,
    /// Has every status.
    counts: BTreeMap<Status, u64>,
    /// Null until one is sent.
    lateness: Option<Lateness>,
    paused: bool,
    /// The group's own.
    rate: Option<String>,
    /// Null while the group is empty.
    first_trigger_time: Option<Moment>,
    last_trigger_time: Option<Moment>,
    /// The earliest that the last one can go, by its time and the rates of the group and the channel. Null while the group
    /// is paused, or has nothing left to send.
    expected_finish_time: Option<Moment>,
    /// If there are any: the ids of schedules that go on adding to it. A browser token is shown none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    schedules: Vec<Uuid>,
}

/// From a notification's due time to the start of the send that succeeded, cut to three significant digits.
#[derive(Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Lateness {
    p50_ms: i64,
    p99_ms: i64,
    max_ms: i64,
}

impl Lateness {
    fn of(counts: &BTreeMap<i64, u64>) -> Option<Self> {
        let total: u64 = counts.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            counts.iter().find_map(|(lateness, count)| {
                seen += count;
                (seen * 100 >= total * percent).then_some(*lateness)
            })
        };
        Some(Self { p50_ms: percentile(50)?, p99_ms: percentile(99)?, max_ms: percentile(100)? })
    }
}

impl Service {
    pub async fn get_group(&self, caller: &Caller, name: &str) -> Result<GroupView> {
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let (snapshot, group, for_token) = (self.store.snapshot().await?, caller.group(name), caller.token.is_some());
        let (found, ends) =
            (snapshot.count_group(group, for_token).await?, snapshot.ends_of_group(group, 1, for_token).await?);
        let GroupHold { is_paused, rate } = snapshot.group_hold(group).await?;
        let schedules = if for_token { Vec::new() } else { snapshot.schedules_feeding(group, MAX_SCHEDULES).await? };
        let unfinished = found.of(&[Status::Pending, Status::Sending]);
        let trigger_time = |end: Option<&StoredNotification>| end.map(|stored| stored.notification.trigger_time);
        Ok(GroupView {
            group: name.into(),
            total: found.of(&Status::ALL),
            counts: Status::ALL.map(|status| (status, found.of(&[status]))).into(),
            lateness: Lateness::of(&found.by_lateness),
            paused: is_paused,
            rate: rate.map(|rate| rate.to_string()),
            first_trigger_time: trigger_time(ends.first()),
            last_trigger_time: trigger_time(ends.last()),
            expected_finish_time: self.finish_time(&ends, unfinished, rate).filter(|_| unfinished > 0 && !is_paused),
            schedules,
        })
    }

    /// The channel of the last member stands for all.
    fn finish_time(&self, ends: &[StoredNotification], unfinished: u64, rate: Option<Rate>) -> Option<Moment> {
        let time = |stored: &StoredNotification| stored.progress.due.unwrap_or(stored.notification.trigger_time);
        let (start, last) = (time(ends.first()?).max(self.now()), ends.last()?);
        let of_channel =
            self.channels.required_lane_target(&last.notification).and_then(|it| self.channels.limits(it)?.rate);
        let sending = rate.into_iter().chain(of_channel).map(|rate| rate.time_for(unfinished)).max();
        Some((start + sending.unwrap_or_default()).max(time(last)).min(Moment::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_the_least_lateness_that_covers_its_share() {
        let counts = BTreeMap::from([(1, 50), (2, 48), (30, 1), (400, 1)]);
        assert_eq!(Lateness::of(&counts), Some(Lateness { p50_ms: 1, p99_ms: 30, max_ms: 400 }));
        assert_eq!(Lateness::of(&BTreeMap::new()), None);
    }
}
