//! Cancels and retries a whole group, and checks that a change of one reaches the group that its caller means.
//!
//! A cancel or a retry is safe to repeat, so it commits a chunk at a time and keeps no one else waiting.

use punctual_shared::{
    domain::{NotificationId, Status, quoted},
    store::{Group, Session},
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    admission::{Permit, RequestKind},
    caller::{Caller, OwnerChoice},
    dry_run::Forecast,
    error::{Error, Result},
    journal::LongWriteTurn,
    notifications::retry::{Retried, is_zero},
    service::Service,
};

/// A group that more schedules feed than this is answered with the first of them.
pub(super) const MAX_SCHEDULES: usize = 100;

#[derive(Default, Serialize, ToSchema)]
pub struct Affected {
    /// After a cancel, these were never sent and never will be.
    pub(super) affected: usize,
    /// If there are any: those that a cancel or a correction may have come too late for. They are being sent, or may have been.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) uncertain: usize,
    /// If there are any: the ids of schedules that go on adding to the group.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) schedules: Vec<Uuid>,
    /// After a dry run.
    #[serde(flatten)]
    pub(super) forecast: Forecast,
}

/// A change of a group that has been admitted.
pub(super) struct GroupChange {
    pub permit: Permit,
    pub turn: LongWriteTurn,
    pub members: Vec<NotificationId>,
    pub schedules: Vec<Uuid>,
}

impl Service {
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

    pub(super) async fn begin_change(&self, caller: &Caller, name: &str, statuses: &[Status]) -> Result<GroupChange> {
        let permit = self.admit(&caller.app, RequestKind::Write).await?;
        let turn = self.take_long_write_turn(&caller.app).await?;
        let snapshot = self.store.snapshot().await?;
        let schedules = check_choice(&snapshot, caller, name).await?;
        Ok(GroupChange {
            permit,
            turn,
            members: snapshot.group_members(caller.group(name), statuses).await?,
            schedules,
        })
    }
}

/// Refuses a change that would pass over unsent notifications of this name because it names no owner, or no app. Returns
/// the schedules that feed the group.
///
/// What the app made for an owner always counts. What tokens made counts only if the caller's own group is empty, or
/// any user could block the app's changes. Other apps' count only then, too.
pub(super) async fn check_choice(snapshot: &Session, caller: &Caller, name: &str) -> Result<Vec<Uuid>> {
    let (group, what) = (caller.group(name), format!("the group {}", quoted(name)));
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
    Ok(snapshot.schedules_feeding(Group { owner: caller.owner_filter(), ..group }, MAX_SCHEDULES).await?)
}
