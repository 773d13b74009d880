//! Counts, cancels, moves and retries a whole group.
//!
//! A cancel or a retry is safe to repeat, so it commits a chunk at a time and keeps no one else waiting. A shift is not,
//! so it is one transaction, or one write in the journal.

use std::collections::BTreeMap;

use punctual_shared::{
    domain::{Edit, Invalid, Moment, NotificationId, Period, Status, StoredNotification, quoted},
    store::{Group, Transaction},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    admission::{Permit, RequestKind},
    caller::{Caller, OwnerChoice},
    error::{Error, Result},
    idempotency::save_with_change,
    input::read,
    journal::{LongWriteTurn, Step},
    notifications::retry::{Retried, is_zero},
    service::Service,
    unit_of_work::UnitOfWork,
};

/// A group that more schedules feed than this is answered with the first of them.
const MAX_SCHEDULES: usize = 100;

#[derive(Serialize, ToSchema)]
#[schema(as = Group)]
pub struct GroupView {
    group: String,
    total: u64,
    /// Has every status.
    counts: BTreeMap<Status, u64>,
    /// Null until one is sent.
    lateness: Option<Lateness>,
}

/// From a notification's due time to the start of the send that succeeded.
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

#[derive(Deserialize, ToSchema)]
pub struct Shift {
    /// A duration; negative is earlier. Days are calendar days in each notification's own zone.
    #[serde(deserialize_with = "read::required")]
    #[schema(value_type = String, examples("-2h"))]
    by: Period,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Affected {
    /// After a cancel, these were never sent and never will be.
    affected: usize,
    /// After a cancel, if there are any: those that get no further attempt, but are being sent or may have been.
    #[serde(skip_serializing_if = "is_zero")]
    uncertain: usize,
    /// If there are any: the ids of schedules that go on adding to the group.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    schedules: Vec<Uuid>,
}

/// A change of a group that has been admitted.
struct GroupChange {
    permit: Permit,
    turn: LongWriteTurn,
    members: Vec<NotificationId>,
    schedules: Vec<Uuid>,
}

impl Service {
    pub async fn count_group(&self, caller: &Caller, name: &str) -> Result<GroupView> {
        let _permit = self.admit(&caller.app, RequestKind::Read).await?;
        let found = self.store.snapshot().await?.count_group(caller.group(name), caller.token.is_some()).await?;
        let counts = Status::ALL.map(|status| (status, found.by_status.get(&status).copied().unwrap_or(0))).into();
        let (total, lateness) = (found.by_status.values().sum(), Lateness::of(&found.by_lateness));
        Ok(GroupView { group: name.into(), total, counts, lateness })
    }

    pub async fn cancel_group(&self, caller: &Caller, name: &str) -> Result<Affected> {
        let change = self.begin_change(caller, name, &[Status::Pending, Status::Sending, Status::Failed]).await?;
        let mut total = Affected { schedules: change.schedules, ..Affected::default() };
        for chunk in change.members.chunks(self.store.rows_per_write()) {
            for (_, progress) in
                self.write_admitted(&change.permit, &caller.actor, async |work| Ok(work.cancel(chunk).await?)).await?
            {
                let is_stopped = progress.status == Status::Cancelled && !progress.maybe_sent;
                *if is_stopped { &mut total.affected } else { &mut total.uncertain } += 1;
            }
        }
        let Affected { affected, uncertain, .. } = total;
        tracing::info!(app = caller.app, group = name, affected, uncertain, "cancelled a group");
        Ok(total)
    }

    pub async fn retry_group(&self, caller: &Caller, name: &str) -> Result<Retried> {
        let change = self.begin_change(caller, name, &[Status::Failed]).await?;
        let mut total = Retried::default();
        for chunk in change.members.chunks(self.store.rows_per_write()) {
            total += self.retry_many(&change.permit, caller, chunk, false).await?;
        }
        let Retried { affected, uncertain } = total;
        tracing::info!(app = caller.app, group = name, affected, uncertain, "retried a group");
        Ok(total)
    }

    /// If one new time is out of range, nothing moves.
    pub async fn shift_group(&self, caller: &Caller, name: &str, Shift { by }: Shift) -> Result<Affected> {
        // One that is being sent may be PENDING again by the time that it is locked.
        let change = self.begin_change(caller, name, &[Status::Pending, Status::Sending]).await?;
        let answer = |affected: usize| Affected { affected, schedules: change.schedules.clone(), uncertain: 0 };
        let log = |done: &Affected| {
            tracing::info!(app = caller.app, group = name, affected = done.affected, %by, "shifted a group");
        };
        let (request, rows_per_write) = (caller.idempotent_request.as_deref(), self.store.rows_per_write());
        let Some(mut journal) = self.journal_for(&change.turn, caller, change.members.len()) else {
            let shift_at_once = async |work: &mut UnitOfWork<'_>| {
                let mut affected = 0;
                for chunk in change.members.chunks(rows_per_write) {
                    let edits = shift_all(work.transaction.lock(chunk).await?, by, self.now())?;
                    affected += edits.len();
                    work.edit(edits).await?;
                }
                save_with_change(&work.transaction, request, answer(affected)).await
            };
            return self.write_admitted(&change.permit, &caller.actor, shift_at_once).await.inspect(log);
        };
        let (mut moving, now) = (Vec::new(), self.now());
        for chunk in change.members.chunks(rows_per_write) {
            let rows = self.store.reader().find_all(chunk).await?;
            moving.extend(rows.iter().map(|stored| (stored.progress.due, stored.notification.id)));
            shift_all(rows, by, now)?;
        }
        // The ones that are due first move first, before their old time comes.
        moving.retain(|(due, _)| due.is_some());
        moving.sort_unstable();
        for chunk in moving.chunks(rows_per_write) {
            journal.add(Step::Shift { ids: chunk.iter().map(|(_, id)| *id).collect(), by, now }).await?;
        }
        let save_answer = async |transaction: &Transaction| {
            save_with_change(transaction, request, answer(moving.len())).await.map(drop)
        };
        Ok(answer(journal.commit(save_answer).await?.replaced)).inspect(log)
    }

    /// Refuses a change that would pass over unsent notifications of this name because it names no owner, or no app.
    ///
    /// What the app made for an owner always counts. What tokens made counts only if the caller's own group is empty, or
    /// any user could block the app's changes. Other apps' count only then, too.
    async fn begin_change(&self, caller: &Caller, name: &str, statuses: &[Status]) -> Result<GroupChange> {
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        let turn = self.take_long_write_turn(&caller.app).await?;
        let (snapshot, group, what) =
            (self.store.snapshot().await?, caller.group(name), format!("the group {}", quoted(name)));
        let is_empty = snapshot.is_group_empty(group).await?;
        if caller.owner_choice == OwnerChoice::Unsaid && snapshot.has_owners_namesake(group, is_empty).await? {
            return Err(Error::owner_required(&what));
        }
        if caller.spans_apps
            && is_empty
            && let Some(app) = snapshot.app_with_namesake(group).await?
        {
            return Err(Error::app_required(&what, &app));
        }
        // A caller who names no owner also hears of its owners' schedules.
        let schedules =
            snapshot.schedules_feeding(Group { owner: caller.owner_filter(), ..group }, MAX_SCHEDULES).await?;
        Ok(GroupChange { permit, turn, members: snapshot.group_members(group, statuses).await?, schedules })
    }
}

fn shift_all(rows: Vec<StoredNotification>, by: Period, now: Moment) -> Result<Vec<Edit>, Invalid> {
    let edits: Result<Vec<Edit>, String> =
        rows.into_iter().filter_map(|stored| stored.shift(by, now).transpose()).collect();
    edits.map_err(|reason| Invalid::new("by", format!("nothing was moved, because {reason}")))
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
