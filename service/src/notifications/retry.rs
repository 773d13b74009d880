//! Gives FAILED notifications a fresh round of attempts: one by request, many at once, or by their dead letters.

use std::{collections::HashSet, ops::AddAssign};

use punctual_shared::{
    domain::{NotificationId, Status, StoredNotification},
    store::StoreError,
    timer::Replay,
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{find::Target, view::NotificationView};
use crate::{
    admission::Permit,
    caller::Caller,
    error::{Error, Result},
    input::Object,
    service::Service,
    unit_of_work::UnitOfWork,
};

/// What a retry of many did.
#[derive(Clone, Copy, Debug, Default, Serialize, ToSchema)]
pub struct Retried {
    pub affected: usize,
    /// If there are any: those left FAILED, because they have `maxAttempts` 1 and that attempt may have arrived.
    #[serde(skip_serializing_if = "is_zero")]
    pub uncertain: usize,
}

pub(crate) fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl AddAssign for Retried {
    fn add_assign(&mut self, more: Self) {
        self.affected += more.affected;
        self.uncertain += more.uncertain;
    }
}

impl Service {
    /// The fields of `patch` are changed in the same transaction, so the old ones are never tried again.
    pub async fn retry_notification(
        &self,
        caller: &Caller,
        target: Target<'_>,
        patch: Object<'_>,
    ) -> Result<NotificationView> {
        let templates = self.templates_for_patch(caller, target, &patch).await?;
        let retry = async |work: &mut UnitOfWork<'_>, stored: StoredNotification| {
            let refusal = match (stored.progress.status, stored.notification.expire_time) {
                (Status::Failed, Some(expiry)) => Error::conflict("expired", format!("it expired at {expiry}")),
                (status, _) => {
                    Error::conflict("not_failed", format!("only a FAILED one is retried, and it is {status}"))
                }
            };
            let retried = work.retry(vec![stored]).await?.pop().ok_or(refusal)?;
            if patch.names().next().is_none() {
                return Ok(retried);
            }
            self.save_patch(work, caller, retried, &patch, templates.clone()).await
        };
        Ok(NotificationView::for_caller(self.change(caller, target, retry).await?, caller))
    }

    /// Retries a chunk of `ids`. Only `even_if_uncertain` does that include one that may have had its only send.
    pub(crate) async fn retry_many(
        &self,
        permit: &Permit,
        caller: &Caller,
        ids: &[NotificationId],
        even_if_uncertain: bool,
    ) -> Result<Retried> {
        let retry = async |work: &mut UnitOfWork<'_>| {
            let rows = work.transaction.lock(ids).await?;
            Ok(retry_locked(work, rows, even_if_uncertain).await?)
        };
        self.write_admitted(permit, &caller.actor, retry).await
    }

    /// Retries the notifications of dead letters that an operator has moved back, unless they have moved on since.
    pub async fn replay_dead_letters(&self, replays: &[Replay]) -> Result<Retried, StoreError> {
        let (ids, replays): (Vec<NotificationId>, HashSet<&Replay>) =
            replays.iter().map(|replay| (replay.id, replay)).unzip();
        let mut work = self.begin().await?;
        let mut rows = work.transaction.lock(&ids).await?;
        rows.retain(|stored| {
            replays.contains(&Replay { id: stored.notification.id, attempts: stored.progress.attempts })
        });
        let retried = retry_locked(&mut work, rows, false).await?;
        work.commit().await.map(|()| retried)
    }
}

async fn retry_locked(
    work: &mut UnitOfWork<'_>,
    mut rows: Vec<StoredNotification>,
    even_if_uncertain: bool,
) -> Result<Retried, StoreError> {
    let is_uncertain = |stored: &mut StoredNotification| {
        stored.progress.status == Status::Failed && stored.may_have_had_its_only_send()
    };
    let uncertain = rows.extract_if(.., |stored| !even_if_uncertain && is_uncertain(stored)).count();
    Ok(Retried { affected: work.retry(rows).await?.len(), uncertain })
}
