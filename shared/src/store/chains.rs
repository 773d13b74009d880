//! Chains. A step is made only under the row lock of the one before it, and whoever stops a chain takes those locks too.

use sea_orm::{
    ColumnTrait, EntityTrait, QueryFilter, QuerySelect,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{attempt, delivery, notification},
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_among},
};
use crate::domain::{Failure, NotificationId};

impl Session {
    /// Each of `parents` whose next step has been made, with that step.
    pub async fn next_steps(&self, parents: &[NotificationId]) -> Result<Vec<(NotificationId, NotificationId)>> {
        use notification::Column::{Id, ParentId};
        let mut steps: Vec<(Uuid, Uuid)> = Vec::new();
        for chunk in parents.chunks(CHUNK_ROWS) {
            let rows = notification::Entity::find().select_only().columns([ParentId, Id]);
            steps.append(&mut rows.filter(is_among(ParentId, chunk)).into_tuple().all(&self.db).await?);
        }
        Ok(steps.into_iter().map(|(parent, step)| (NotificationId(parent), NotificationId(step))).collect())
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
