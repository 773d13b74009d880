//! Each consumer's last sign of life, for operators.

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, sea_query::OnConflict};
use uuid::Uuid;

use super::{entities::consumer, error::Result, session::Session};
use crate::domain::Moment;

pub type ConsumerReport = consumer::Model;

impl Session {
    pub async fn report_consumer(&self, report: ConsumerReport) -> Result<()> {
        use consumer::Column::{Broker, Id, InFlight, SeenTime, Sent, Timer};
        let refresh = OnConflict::column(Id).update_columns([SeenTime, Timer, Broker, InFlight, Sent]).to_owned();
        consumer::Entity::insert(report.into_active_model())
            .on_conflict(refresh)
            .exec_without_returning(&self.db)
            .await?;
        Ok(())
    }

    /// Every consumer, oldest first. One that was killed stays until it is pruned; its `seen_time` tells.
    pub async fn consumers(&self) -> Result<Vec<ConsumerReport>> {
        Ok(consumer::Entity::find().order_by_asc(consumer::Column::Id).all(&self.db).await?)
    }

    pub async fn forget_consumer(&self, id: Uuid) -> Result<()> {
        consumer::Entity::delete_by_id(id).exec(&self.db).await?;
        Ok(())
    }

    pub async fn prune_consumers(&self, unseen_since: Moment) -> Result<()> {
        consumer::Entity::delete_many().filter(consumer::Column::SeenTime.lt(unseen_since.0)).exec(&self.db).await?;
        Ok(())
    }
}
