//! The answers to requests that had an `Idempotency-Key`, kept so that a repeat gets the same and does nothing.

use sea_orm::{EntityTrait, IntoActiveModel, sea_query::OnConflict};
use uuid::Uuid;

use super::{entities::saved_answer, error::Result, session::Session};

pub type SavedAnswer = saved_answer::Model;

impl Session {
    pub async fn saved_answer(&self, id: Uuid) -> Result<Option<SavedAnswer>> {
        Ok(saved_answer::Entity::find_by_id(id).one(&self.db).await?)
    }

    /// Saves `answer` unless its request has one already, and says whether it did.
    pub async fn save_answer(&self, answer: SavedAnswer) -> Result<bool> {
        let keep = OnConflict::column(saved_answer::Column::Id).do_nothing().to_owned();
        let insert = saved_answer::Entity::insert(answer.into_active_model()).on_conflict(keep);
        Ok(insert.exec_without_returning(&self.db).await? == 1)
    }

    /// Saves `answer`, in place of any that its request has.
    pub async fn replace_answer(&self, answer: SavedAnswer) -> Result<()> {
        let replace =
            OnConflict::column(saved_answer::Column::Id).update_column(saved_answer::Column::Answer).to_owned();
        saved_answer::Entity::insert(answer.into_active_model())
            .on_conflict(replace)
            .exec_without_returning(&self.db)
            .await?;
        Ok(())
    }
}
