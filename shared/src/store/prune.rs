//! Deletes what has been finished for longer than it is kept.

use std::collections::HashSet;

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, event, notification, saved_answer, schedule},
    error::Result,
    session::{Session, Transaction, is_among},
};
use crate::domain::{Moment, NotificationId};

/// How far one pass over the finished notifications has come.
#[derive(Clone, Debug, Default)]
pub struct PruneCursor {
    /// The finish time from which to go on.
    from: i64,
    /// The rows that finished at that very time, and are kept.
    kept: Vec<Uuid>,
    pub is_done: bool,
}

impl Transaction {
    /// Deletes the next chunk of notifications that finished before `before`, and returns how many.
    ///
    /// A reminder that ended ahead of its time is kept until then. Otherwise its event would forget that it was
    /// cancelled or sent, and book it again.
    pub async fn prune_notifications(&self, before: Moment, cursor: &mut PruneCursor) -> Result<usize> {
        use delivery::Column::{FinishTime, Id};
        let count = self.backend.rows_per_write();
        let finished = delivery::Entity::find()
            .select_only()
            .columns([Id, FinishTime])
            .filter(FinishTime.between(cursor.from, before.0));
        let finished = finished.filter(Id.is_not_in(cursor.kept.clone())).order_by_asc(FinishTime).limit(count as u64);
        let finished = finished.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let finished: Vec<(Uuid, i64)> = finished.into_tuple().all(&self.db).await?;
        cursor.is_done = finished.len() < count;
        let Some(&(_, last)) = finished.last() else { return Ok(0) };

        let mut ids: Vec<NotificationId> = finished.iter().map(|(id, _)| NotificationId(*id)).collect();
        let kept = self.reminders_ahead(&ids).await?;
        ids.retain(|id| !kept.contains(id));
        if std::mem::replace(&mut cursor.from, last) != last {
            cursor.kept.clear();
        }
        cursor.kept.extend(
            finished.iter().filter(|(id, time)| *time == last && kept.contains(&NotificationId(*id))).map(|row| row.0),
        );

        delivery::Entity::delete_many().filter(is_among(Id, &ids)).exec(&self.db).await?;
        notification::Entity::delete_many().filter(is_among(notification::Column::Id, &ids)).exec(&self.db).await?;
        attempt::Entity::delete_many().filter(is_among(attempt::Column::NotificationId, &ids)).exec(&self.db).await?;
        Ok(ids.len())
    }

    /// Those of `ids` that stand for an event which is not cancelled, and whose planned time is still to come.
    async fn reminders_ahead(&self, ids: &[NotificationId]) -> Result<HashSet<NotificationId>> {
        use notification::Column::{EventId, FiringTime, Id};
        let ahead = notification::Entity::find().select_only().column(EventId).filter(is_among(Id, ids));
        let ahead =
            ahead.filter(Expr::col(FiringTime).gt(self.now().0)).into_tuple::<Option<Uuid>>().all(&self.db).await?;
        let events: Vec<NotificationId> = ahead.into_iter().flatten().map(NotificationId).collect();
        let events = event::Entity::find().filter(is_among(event::Column::Id, &events)).all(&self.db).await?;
        let standing = events.iter().filter(|event| !event.cancelled);
        Ok(standing
            .flat_map(|event| serde_json::from_str::<Vec<NotificationId>>(&event.reminders).unwrap_or_default())
            .collect())
    }
}

impl Session {
    /// Deletes a chunk each of the schedules, events and saved answers from before `before`, and returns how many.
    pub async fn prune_calendars_and_answers(&self, before: Moment) -> Result<usize> {
        let schedules =
            self.prune_rows::<schedule::Entity>(schedule::Column::Id, schedule::Column::FinishTime, before).await?;
        let events = self.prune_rows::<event::Entity>(event::Column::Id, event::Column::FinishTime, before).await?;
        let answers =
            self.prune_rows::<saved_answer::Entity>(saved_answer::Column::Id, saved_answer::Column::CreateTime, before);
        Ok(schedules + events + answers.await?)
    }

    async fn prune_rows<Table: EntityTrait>(
        &self,
        id: Table::Column,
        time: Table::Column,
        before: Moment,
    ) -> Result<usize> {
        let old = Table::find()
            .select_only()
            .column(id)
            .filter(time.lt(before.0))
            .order_by_asc(time)
            .limit(self.backend.rows_per_write() as u64);
        let old = old.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked).into_query();
        let delete = Table::delete_many().filter(id.in_subquery(old));
        Ok(delete.exec(&self.db.with_long_time_limit()).await?.rows_affected as usize)
    }
}
