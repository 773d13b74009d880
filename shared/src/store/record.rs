//! SENDING to whatever the attempt came to.

use std::collections::HashSet;

use sea_orm::{
    ActiveValue::Set,
    ColumnTrait, DbErr, EntityTrait, FromQueryResult, QueryFilter, QueryResult, QuerySelect,
    sea_query::{LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, delivery::AlarmColumns, to_json},
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_among},
};
use crate::domain::{Alarm, AttemptOutcome, AttemptResult, Moment, NotificationId, Status};

/// A row that a result has changed.
#[derive(Clone, Copy, Debug)]
pub struct RecordedRow<'a> {
    pub result: &'a AttemptResult,
    /// CANCELLED, if a cancel was waiting and so overruled the result.
    pub status: Status,
    /// For its next attempt. The lane is the stored one, since its schedule may have been readdressed meanwhile.
    pub alarm: Option<Alarm>,
    /// Whether its person was erased during the attempt, so that nothing of them may be written again.
    pub is_erased: bool,
}

impl Session {
    /// Records successes, which are sorted by id and distinct. It collides if another transaction holds one of the rows.
    ///
    /// It is safe to repeat, and a result that a newer claim has overtaken changes nothing.
    pub async fn record_sent(&self, results: &[&AttemptResult]) -> Result<()> {
        self.update_sent(results).await.map(drop)
    }

    async fn update_sent(&self, results: &[&AttemptResult]) -> Result<Vec<QueryResult>> {
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let rows = results.iter().map(|result| {
            let revision = Some(result.claimed.notification.revision).filter(|revision| *revision > 0);
            vec![
                result.id().0.into(),
                result.claimed.attempt.into(),
                result.ended.0.into(),
                result.lateness().into(),
                result.sent_as.as_ref().map(to_json).into(),
                revision.into(),
            ]
        });
        self.backend.record_sent(&self.db, rows.collect()).await
    }

    async fn update_unsent(&self, results: &[&AttemptResult]) -> Result<Vec<QueryResult>> {
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let rows = results.iter().map(|AttemptResult { claimed, outcome, ended, .. }| {
            let new_lane = matches!(outcome, AttemptOutcome::Released { .. }).then_some(claimed.lane);
            vec![
                claimed.notification.id.0.into(),
                claimed.attempt.into(),
                claimed.lease_until.0.into(),
                outcome.status().as_str().into(),
                outcome.due().map(|due| due.0).into(),
                ended.0.into(),
                outcome.failure().map(|failure| failure.code.clone()).into(),
                outcome.failure().map(|failure| failure.outcome.as_str().to_owned()).into(),
                new_lane.map(|lane| lane.target.0).into(),
                outcome.cancel_reason().map(|reason| reason.as_str().to_owned()).into(),
                new_lane.map(|lane| lane.group.0).into(),
                i32::from(matches!(outcome, AttemptOutcome::Deferred { .. })).into(),
            ]
        });
        self.backend.record_unsent(&self.db, rows.collect()).await
    }
}

impl Transaction {
    /// Locks those of `ids` that no other transaction holds, and returns the ones that another does hold.
    pub async fn lock_unless_held(&self, ids: &[NotificationId]) -> Result<HashSet<NotificationId>> {
        let select = |ids: &[NotificationId]| {
            delivery::Entity::find()
                .select_only()
                .column(delivery::Column::Id)
                .filter(is_among(delivery::Column::Id, ids))
        };
        let mut held = HashSet::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            let lock = select(chunk).lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
            let locked: HashSet<Uuid> = lock.into_tuple().all(&self.db).await?.into_iter().collect();
            // The others are held, unless they have been pruned.
            let others: Vec<NotificationId> = chunk.iter().copied().filter(|id| !locked.contains(&id.0)).collect();
            if !others.is_empty() {
                held.extend(select(&others).into_tuple::<Uuid>().all(&self.db).await?.into_iter().map(NotificationId));
            }
        }
        Ok(held)
    }

    /// Records results of any kind with their failed attempts, and returns the rows that they changed. The results are
    /// sorted by id and distinct, and their rows are locked. It is as safe to repeat as [`Session::record_sent`].
    pub async fn record<'a>(&self, results: &[&'a AttemptResult]) -> Result<Vec<RecordedRow<'a>>> {
        let (mut sent, mut unsent, mut recorded) = (Vec::new(), Vec::new(), Vec::new());
        for result in results.iter().copied() {
            match result.outcome {
                AttemptOutcome::Sent => sent.push(result),
                AttemptOutcome::Accepted { until } => self.leave_open(result, until).await?,
                _ => unsent.push(result),
            }
        }
        for row in self.update_sent(&sent).await?.into_iter().chain(self.update_unsent(&unsent).await?) {
            let id = NotificationId(row.try_get("", "id")?);
            let Ok(index) = results.binary_search_by_key(&id, |result| result.id()) else { continue };
            let status: Status = row.try_get::<String>("", "status")?.parse().map_err(DbErr::Type)?;
            let alarm = (status == Status::Pending).then(|| AlarmColumns::from_query_result(&row, "")).transpose()?;
            let (alarm, is_erased) = (alarm.map(Alarm::from), row.try_get("", "erased")?);
            recorded.push(RecordedRow { result: results[index], status, alarm, is_erased });
        }
        self.insert_models(recorded.iter().filter_map(failed_attempt).collect(), |_| {}).await?;
        Ok(recorded)
    }

    /// Keeps an attempt SENDING until `until`, unless its app's report has overtaken this.
    async fn leave_open(&self, AttemptResult { claimed, started, .. }: &AttemptResult, until: Moment) -> Result<()> {
        use delivery::Column::{Attempts, Id, LeaseUntil};
        let open = delivery::ActiveModel {
            lease_until: Set(Some(until.0)),
            accepted_attempt: Set(Some(claimed.attempt)),
            accepted_start_time: Set(Some(started.0)),
            sent_revision: Set(Some(claimed.notification.revision)),
            ..Default::default()
        };
        let guards =
            [Id.eq(claimed.notification.id.0), Attempts.eq(claimed.attempt), LeaseUntil.eq(claimed.lease_until.0)];
        guards.into_iter().fold(delivery::Entity::update_many().set(open), QueryFilter::filter).exec(&self.db).await?;
        Ok(())
    }
}

fn failed_attempt(RecordedRow { result, is_erased, .. }: &RecordedRow<'_>) -> Option<attempt::Model> {
    let failure = result.outcome.failure()?;
    Some(attempt::Model {
        notification_id: result.id().0,
        number: result.claimed.attempt,
        time: result.ended.0,
        code: failure.code.clone(),
        message: if *is_erased { String::new() } else { failure.message.clone() },
        outcome: failure.outcome.as_str().into(),
    })
}
