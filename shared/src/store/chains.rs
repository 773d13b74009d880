//! Chains. A step is made only under the row lock of the one before it, and whoever stops a chain takes those locks too.

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QuerySelect,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, notification},
    error::Result,
    firings::IS_UNSENT,
    session::{CHUNK_ROWS, Session, Transaction, is_among},
};
use crate::domain::{Failure, NotificationId};

/// How one notification comes from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kin {
    Steps,
    /// By snoozing.
    Copies,
    StepsAndCopies,
}

#[derive(Clone, Copy, Debug)]
pub struct Offspring {
    pub origin: NotificationId,
    pub id: NotificationId,
}

impl Session {
    /// The notifications that were made from any of `ids`, in one of the ways that `kin` names.
    pub async fn made_from(&self, ids: &[NotificationId], kin: Kin) -> Result<Vec<Offspring>> {
        use notification::Column::{CopyOf, Id, ParentId};
        let columns: &[notification::Column] = match kin {
            Kin::Steps => &[ParentId],
            Kin::Copies => &[CopyOf],
            Kin::StepsAndCopies => &[ParentId, CopyOf],
        };
        let mut pairs: Vec<(Uuid, Uuid)> = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            for origin in columns.iter().copied() {
                let rows = notification::Entity::find().select_only().columns([origin, Id]);
                pairs.append(&mut rows.filter(is_among(origin, chunk)).into_tuple().all(&self.db).await?);
            }
        }
        Ok(pairs
            .into_iter()
            .map(|(origin, id)| Offspring { origin: NotificationId(origin), id: NotificationId(id) })
            .collect())
    }

    /// The ids of [`Self::made_from`].
    pub async fn ids_made_from(&self, ids: &[NotificationId], kin: Kin) -> Result<Vec<NotificationId>> {
        Ok(self.made_from(ids, kin).await?.into_iter().map(|offspring| offspring.id).collect())
    }

    /// All the steps that have been made after `id`, in order.
    pub async fn later_steps(&self, id: NotificationId) -> Result<Vec<NotificationId>> {
        let mut chain = vec![id];
        while let Some(step) = self.ids_made_from(&chain[chain.len() - 1..], Kin::Steps).await?.pop() {
            chain.push(step);
        }
        Ok(chain.split_off(1))
    }

    /// The steps and the snoozed copies of a schedule's firings that could still be sent.
    pub async fn unsent_offspring(&self, schedule: Uuid) -> Result<Vec<NotificationId>> {
        use notification::Column::{FiringTime, Id, ScheduleId};
        let rows = notification::Entity::find().select_only().column(Id).filter(ScheduleId.eq(schedule));
        let rows = rows.filter(FiringTime.is_null()).filter(Expr::cust(IS_UNSENT));
        let ids: Vec<Uuid> = rows.into_tuple().all(&self.db.with_long_time_limit()).await?;
        Ok(ids.into_iter().map(NotificationId).collect())
    }
}

impl Transaction {
    /// Keeps a chunk of notifications from having a next step made, even by a bounce.
    pub async fn stop_chains_at(&self, ids: &[NotificationId]) -> Result<()> {
        let stop = delivery::Entity::update_many().col_expr(delivery::Column::CancelRequested, Expr::value(true));
        stop.filter(is_among(delivery::Column::Id, ids)).exec(&self.db).await?;
        Ok(())
    }

    /// The first acknowledgement gives the time.
    pub async fn acknowledge(&self, id: NotificationId) -> Result<()> {
        use delivery::Column::{AckTime, Id};
        let ack = delivery::Entity::update_many().col_expr(AckTime, Expr::value(self.now().0));
        ack.filter(Id.eq(id.0)).filter(AckTime.is_null()).exec(&self.db).await?;
        Ok(())
    }

    /// Notes that the `attempt` which made a locked notification SENT has failed after all. The first report stands.
    pub async fn note_bounce(&self, id: NotificationId, attempt: i32, failure: &Failure) -> Result<()> {
        let model = attempt::Model {
            notification_id: id.0,
            number: attempt,
            time: self.now().0,
            code: failure.code.clone(),
            message: failure.message.clone(),
            outcome: failure.outcome.as_str().into(),
        };
        let keep = OnConflict::new().do_nothing().to_owned();
        self.insert_models(vec![model], |insert| _ = insert.on_conflict(keep)).await?;
        let note = delivery::Entity::update_many().col_expr(delivery::Column::LastCode, Expr::value(&failure.code));
        note.filter(delivery::Column::Id.eq(id.0)).exec(&self.db).await?;
        Ok(())
    }
}
