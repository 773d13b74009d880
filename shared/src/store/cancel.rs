//! PENDING or FAILED to CANCELLED.

use sea_orm::{
    ActiveValue::Set,
    ColumnTrait, EntityTrait, QueryFilter,
    sea_query::{Expr, ExprTrait},
};

use super::{
    entities::delivery::{ActiveModel, Column, Entity},
    error::Result,
    session::{Transaction, is_among},
};
use crate::domain::{CancelReason, NotificationId, Progress, Status};

impl Transaction {
    /// Cancels those of a chunk of `ids` that could still be sent, and returns how each now stands.
    ///
    /// One that is being sent stays SENDING, and is CANCELLED unless that attempt succeeds. The first statement takes
    /// the row locks, which settle a race with a claim. The first cancel of a notification gives its reason.
    pub async fn cancel(
        &self,
        ids: &[NotificationId],
        reason: CancelReason,
        by: &str,
    ) -> Result<Vec<(NotificationId, Progress)>> {
        let unsent = Column::Status.is_in([Status::Pending, Status::Sending, Status::Failed].map(Status::as_str));
        let request = Entity::update_many()
            .col_expr(Column::CancelRequested, Expr::value(true))
            .col_expr(Column::Reason, Expr::col(Column::Reason).if_null(reason.as_str()))
            .col_expr(Column::CancelledBy, Expr::col(Column::CancelledBy).if_null(by));
        let mut rows = request.filter(is_among(Column::Id, ids)).filter(unsent).exec_with_returning(&self.db).await?;

        let idle = rows.extract_if(.., |row| row.status != Status::Sending.as_str());
        let idle: Vec<NotificationId> = idle.map(|row| NotificationId(row.id)).collect();
        if !idle.is_empty() {
            let cancelled = ActiveModel {
                status: Set(Status::Cancelled.as_str().into()),
                stage: Set(Status::Cancelled.stage().into()),
                due: Set(None),
                finish_time: Set(Some(self.now().0)),
                ..Default::default()
            };
            let end = Entity::update_many().set(cancelled).filter(is_among(Column::Id, &idle));
            rows.append(&mut end.exec_with_returning(&self.db).await?);
        }
        rows.iter().map(|row| Ok((NotificationId(row.id), row.progress(None)?))).collect()
    }
}
