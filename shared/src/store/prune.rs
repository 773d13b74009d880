//! Deletes what has been finished for longer than it is kept.

use std::{collections::HashSet, time::Instant};

use sea_orm::{
    ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, ExprTrait, LockBehavior, LockType},
};
use uuid::Uuid;

use super::{
    chains::Kin,
    entities::{attempt, cap_use, delivery, event, inbox_item, notification, saved_answer, schedule},
    error::Result,
    handle::Store,
    session::{Transaction, is_among, is_any_of},
};
use crate::domain::{Moment, NotificationId, without_annex};

/// About how many finished rows of all apps are read at once, in search of one app's.
const ROWS_PER_LOOK: u64 = 5000;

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
        let kept = self.still_needed(&ids).await?;
        ids.retain(|id| !kept.contains(id));
        if std::mem::replace(&mut cursor.from, last) != last {
            cursor.kept.clear();
        }
        cursor.kept.extend(
            finished.iter().filter(|(id, time)| *time == last && kept.contains(&NotificationId(*id))).map(|row| row.0),
        );

        self.delete_notifications(&ids).await.map(|()| ids.len())
    }

    async fn delete_notifications(&self, ids: &[NotificationId]) -> Result<()> {
        let text_ids = self.text_ids(ids).await?;
        delivery::Entity::delete_many().filter(is_among(delivery::Column::Id, ids)).exec(&self.db).await?;
        notification::Entity::delete_many().filter(is_among(notification::Column::Id, ids)).exec(&self.db).await?;
        attempt::Entity::delete_many().filter(is_among(attempt::Column::NotificationId, ids)).exec(&self.db).await?;
        inbox_item::Entity::delete_many().filter(is_among(inbox_item::Column::Id, ids)).exec(&self.db).await?;
        self.delete_unused_texts(&text_ids).await?;
        self.delete_mentions_in(&ids.iter().map(|id| id.0).collect::<Vec<_>>()).await
    }

    /// Those of a chunk of finished notifications that must be kept for now.
    ///
    /// A reminder that ended ahead of its time is kept until then, or its event would forget that it was cancelled or sent,
    /// and book it again. One that a step or a copy was made from outlasts that, since acknowledgements, cancels and
    /// erasures reach it only this way.
    async fn still_needed(&self, ids: &[NotificationId]) -> Result<HashSet<NotificationId>> {
        let mut kept = self.reminders_ahead(ids).await?;
        kept.extend(self.made_from(ids, Kin::StepsAndCopies).await?.into_iter().map(|offspring| offspring.origin));
        Ok(kept)
    }

    /// Deletes those of a chunk of `ids` that finished by `before` and are not needed, and then what was kept only for
    /// them. Returns how many.
    async fn prune_with_origins(&self, mut ids: Vec<NotificationId>, before: Moment) -> Result<usize> {
        let mut pruned = 0;
        while !ids.is_empty() {
            let (mut rows, kept) = (self.lock(&ids).await?, self.still_needed(&ids).await?);
            rows.retain(|row| !kept.contains(&row.notification.id));
            rows.retain(|row| row.progress.finish_time.is_some_and(|time| time <= before));
            self.delete_notifications(&rows.iter().map(|row| row.notification.id).collect::<Vec<_>>()).await?;
            pruned += rows.len();
            ids = rows.iter().filter_map(|row| row.notification.parent_id.or(row.notification.copy_of)).collect();
        }
        Ok(pruned)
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

impl Store {
    /// Deletes the notifications and callbacks that finished before `before` in an app with a shorter retention, and
    /// returns how many. Other apps' rows lie between them, so a watermark keeps each from being read more than once.
    pub async fn prune_app(&self, app: &str, before: Moment) -> Result<usize> {
        use delivery::Column::{App, FinishTime, Id};
        let (mark, mut pruned) = (format!("pruned in {app}"), 0);
        let mut from = self.reader().watermark(&mark).await?.map_or(0, |mark| mark.value);
        while from < before.0 {
            let finished = || delivery::Entity::find().select_only().filter(FinishTime.gt(from));
            let end = finished().column(FinishTime).order_by_asc(FinishTime).offset(ROWS_PER_LOOK).limit(1);
            let until =
                end.into_tuple().one(&self.reader().db).await?.map_or(before.0, |end| std::cmp::min(end, before.0));
            let rows = finished().columns([Id, App]).filter(FinishTime.lte(until));
            let rows: Vec<(Uuid, String)> = rows.into_tuple().all(&self.reader().db).await?;
            let own = rows.into_iter().filter(|(_, name)| without_annex(name) == app);
            let own: Vec<NotificationId> = own.map(|(id, _)| NotificationId(id)).collect();
            for chunk in own.chunks(self.rows_per_write()) {
                let (started, transaction) = (Instant::now(), self.begin().await?);
                pruned += transaction.prune_with_origins(chunk.to_vec(), before).await?;
                transaction.commit().await?;
                if chunk.len() == self.rows_per_write() {
                    // It rests for as long as it worked, since a claim's commit waits for the same log.
                    tokio::time::sleep(started.elapsed()).await;
                }
            }
            self.writer().set_watermark(&mark, until).await?;
            from = until;
        }
        Ok(pruned)
    }

    /// Deletes a chunk each of the schedules and events that ended before `before`, in `app` or in all, and returns how many.
    pub async fn prune_calendars(&self, app: Option<&str>, before: Moment) -> Result<usize> {
        // The app is hidden from the planner, which would otherwise walk through all that it has.
        let ended =
            |is_old: Expr| Condition::all().add(is_old).add_option(app.map(|it| Expr::cust("app || ''").eq(it)));
        let schedules = ended(schedule::Column::FinishTime.lt(before.0));
        let events = ended(event::Column::FinishTime.lt(before.0));
        Ok(self.prune_rows::<schedule::Entity>(schedule::Column::Id, schedules).await?
            + self.prune_rows::<event::Entity>(event::Column::Id, events).await?)
    }

    /// Deletes a chunk each of the answers that were saved before `before`, and of the sends that no cap counts any more.
    pub async fn prune_answers_and_cap_uses(&self, before: Moment) -> Result<usize> {
        let answers = saved_answer::Column::CreateTime.lt(before.0).into();
        let uses = cap_use::Column::ExpireTime.lt(self.clock().now().0).into();
        Ok(self.prune_rows::<saved_answer::Entity>(saved_answer::Column::Id, answers).await?
            + self.prune_rows::<cap_use::Entity>(cap_use::Column::Id, uses).await?)
    }

    async fn prune_rows<Table: EntityTrait>(&self, id: Table::Column, is_old: Condition) -> Result<usize> {
        let old = Table::find().select_only().column(id).filter(is_old.clone()).limit(self.rows_per_write() as u64);
        let ids: Vec<Uuid> = old.into_tuple().all(&self.reader().db.with_long_time_limit()).await?;
        if ids.is_empty() {
            return Ok(0);
        }
        let transaction = self.begin().await?;
        let still_old = Table::find().select_only().column(id).filter(is_any_of(id, ids.into_iter())).filter(is_old);
        let still_old = still_old.lock_with_behavior(LockType::Update, LockBehavior::SkipLocked);
        let ids: Vec<Uuid> = still_old.into_tuple().all(&transaction.db).await?;
        Table::delete_many().filter(is_any_of(id, ids.iter().copied())).exec(&transaction.db).await?;
        transaction.delete_mentions_in(&ids).await?;
        transaction.commit().await.map(|()| ids.len())
    }
}
