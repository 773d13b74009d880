//! FAILED notifications by app, cause, channel and destination, and the replay or dismissal of one such group.

use std::{cmp::Reverse, collections::BTreeMap};

use punctual_channels::public_recipient;
use punctual_shared::{
    domain::{CancelReason, DestinationId, Invalid, Moment, NotificationId, Status, TriggerTime},
    store::{IndexPrefix, insight::FailedRow},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::unsettled::Unsettled;
use crate::{
    admission::RequestKind, caller::Caller, error::Result, input::read, notifications::Retried, service::Service,
    unit_of_work::UnitOfWork,
};

const MAX_ROWS: usize = 20_000;
/// However many apps and channels share that bound, each has this many rows read.
const MIN_ROWS_PER_PREFIX: usize = 100;
const MAX_GROUPS: usize = 200;

#[derive(Serialize, ToSchema)]
pub struct Failures {
    items: Vec<FailureSummary>,
    /// The FAILED notifications that were counted.
    total: i64,
    /// There are more: only about 20,000 of the latest are counted, and only 200 groups are listed.
    capped: bool,
    unsettled: Unsettled,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct FailureSummary {
    app: String,
    /// The cause, as in `lastError`.
    code: String,
    channel: String,
    /// An opaque name for a webhook's URL without its query, or for a channel.
    destination: String,
    count: i64,
    first_time: Moment,
    last_time: Moment,
    /// The notification that failed last.
    sample_id: NotificationId,
    /// Its recipient, without the parts of a URL that may be secret.
    to: Option<String>,
    /// Its last error.
    message: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Dismissed {
    affected: usize,
}

/// Each field that is given must match. The values are those of `GET /api/failures`.
#[derive(Deserialize, ToSchema)]
pub struct FailureFilter {
    #[serde(default, deserialize_with = "read::name")]
    app: Option<String>,
    #[serde(default, deserialize_with = "read::name")]
    code: Option<String>,
    #[serde(default, deserialize_with = "read::name")]
    channel: Option<String>,
    #[serde(default, deserialize_with = "read::parsed")]
    #[schema(value_type = Option<String>, pattern = "^[0-9a-f]{16}$")]
    destination: Option<DestinationId>,
    /// Leaves out those that failed after this time, such as a group's `lastTime`.
    #[serde(default, deserialize_with = "read::time")]
    #[schema(value_type = Option<Value>)]
    until: Option<TriggerTime>,
    /// A retry then also takes those that have `maxAttempts` 1 and whose attempt may have arrived, at the risk of a second copy.
    #[serde(default, deserialize_with = "read::flag")]
    uncertain: bool,
}

impl Service {
    /// The apps and channels share the bound on rows, and each gives its latest.
    pub async fn list_failures(&self, caller: &Caller) -> Result<Failures> {
        let (_permit, session) = (self.admit(&caller.app, RequestKind::Read).await?, self.store.reader());
        let prefixes = session.index_prefixes(caller.app_filter()).await?;
        let mut unfinished: Vec<(&IndexPrefix, Option<FailedRow>)> =
            failed(&prefixes).map(|prefix| (prefix, None)).collect();
        let (mut groups, mut left) = (BTreeMap::new(), MAX_ROWS);
        while left > 0 && !unfinished.is_empty() {
            let share = (left / unfinished.len()).max(MIN_ROWS_PER_PREFIX);
            for (prefix, after) in std::mem::take(&mut unfinished) {
                let mut rows = session.failed_rows(prefix, after.as_ref(), share + 1).await?;
                if rows.len() > share {
                    rows.truncate(share);
                    unfinished.push((prefix, rows.last().cloned()));
                }
                left = left.saturating_sub(rows.len());
                rows.into_iter().filter(|row| caller.lists_owner(&row.owner)).for_each(|row| tally(&mut groups, row));
            }
        }
        let mut items: Vec<FailureSummary> = groups.into_values().collect();
        items.sort_by_key(|group| Reverse((group.count, group.last_time)));
        let (total, capped) =
            (items.iter().map(|group| group.count).sum(), !unfinished.is_empty() || items.len() > MAX_GROUPS);
        items.truncate(MAX_GROUPS);
        for sample in session.find_all(&items.iter().map(|group| group.sample_id).collect::<Vec<_>>()).await? {
            if let Some(group) = items.iter_mut().find(|group| group.sample_id == sample.notification.id) {
                group.to = sample.notification.to.as_deref().map(public_recipient);
                group.message = sample.progress.last_error.map(|failure| failure.message);
            }
        }
        let unsettled = Unsettled::count(&session, &prefixes, self.now()).await?;
        Ok(Failures { items, total, capped, unsettled })
    }

    pub async fn retry_failures(&self, caller: &Caller, filter: FailureFilter) -> Result<Retried> {
        let (permit, mut total) = (self.admit(&caller.app, RequestKind::Write).await?, Retried::default());
        let retry = async |ids: &[NotificationId]| {
            total += self.retry_many(&permit, caller, ids, filter.uncertain).await?;
            Ok(())
        };
        self.for_each_failed_chunk(caller, &filter, retry).await.map(|()| total)
    }

    /// One that has been retried meanwhile is left alone, and so is a fallback that a failure has set off.
    pub async fn cancel_failures(&self, caller: &Caller, filter: FailureFilter) -> Result<Dismissed> {
        let (permit, mut affected) = (self.admit(&caller.app, RequestKind::Write).await?, 0);
        let cancel_chunk = async |ids: &[NotificationId]| {
            let cancel = async |work: &mut UnitOfWork<'_>| {
                let failed = work.transaction.lock(ids).await?.into_iter();
                let failed = failed.filter(|stored| stored.progress.status == Status::Failed);
                let ids: Vec<NotificationId> = failed.map(|stored| stored.notification.id).collect();
                Ok(work.cancel_only(&ids, CancelReason::Cancelled).await?.len())
            };
            affected += self.write_admitted(&permit, &caller.actor, cancel).await?;
            Ok(())
        };
        self.for_each_failed_chunk(caller, &filter, cancel_chunk).await.map(|()| Dismissed { affected })
    }

    /// The scan only goes forward, so a notification that is retried and fails again at once is not met twice.
    async fn for_each_failed_chunk(
        &self,
        caller: &Caller,
        filter: &FailureFilter,
        mut change: impl AsyncFnMut(&[NotificationId]) -> Result<()>,
    ) -> Result<()> {
        let until = filter.until.clone().map_or(Ok(Moment::MAX), |time| time.resolve(&caller.zone, self.now()));
        let until = until.map_err(|reason| Invalid::new("until", reason))?;
        let matches = |row: &&FailedRow| {
            caller.lists_owner(&row.owner)
                && row.finish_time <= until.0
                && filter.code.as_ref().is_none_or(|code| *code == row.code)
                && filter.destination.is_none_or(|DestinationId(destination)| destination == row.destination)
        };
        let mut prefixes = self.store.reader().index_prefixes(caller.app_filter()).await?;
        prefixes.retain(|prefix| filter.app.as_ref().is_none_or(|app| *app == prefix.app));
        for prefix in
            failed(&prefixes).filter(|prefix| filter.channel.as_ref().is_none_or(|channel| *channel == prefix.channel))
        {
            let mut rows = self.store.reader().failed_rows(prefix, None, self.store.rows_per_write()).await?;
            while !rows.is_empty() {
                let ids: Vec<NotificationId> = rows.iter().filter(matches).map(|row| NotificationId(row.id)).collect();
                change(&ids).await?;
                rows = self.store.reader().failed_rows(prefix, rows.last(), self.store.rows_per_write()).await?;
            }
        }
        Ok(())
    }
}

/// Where to look for FAILED notifications. An owner is in no index beside the status, so the rows found there must still be
/// sifted by owner.
fn failed(prefixes: &[IndexPrefix]) -> impl Iterator<Item = &IndexPrefix> {
    prefixes.iter().filter(|prefix| prefix.stage == Status::Failed.as_str())
}

fn tally(groups: &mut BTreeMap<(String, String, String, i64), FailureSummary>, row: FailedRow) {
    let (time, id) = (Moment(row.finish_time), NotificationId(row.id));
    let group =
        groups.entry((row.app.clone(), row.code.clone(), row.channel.clone(), row.destination)).or_insert_with(|| {
            FailureSummary {
                app: row.app,
                code: row.code,
                channel: row.channel,
                destination: DestinationId(row.destination).to_string(),
                count: 0,
                first_time: time,
                last_time: time,
                sample_id: id,
                to: None,
                message: None,
            }
        });
    group.count += 1;
    group.first_time = group.first_time.min(time);
    if time > group.last_time {
        (group.last_time, group.sample_id) = (time, id);
    }
}
