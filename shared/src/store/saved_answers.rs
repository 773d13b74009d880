//! The answers to requests that had an `Idempotency-Key`, kept so that a repeat gets the same and does nothing.

use sea_orm::{
    ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::saved_answer,
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_any_of},
};
use crate::domain::Moment;

pub type SavedAnswer = saved_answer::Model;

impl Session {
    pub async fn saved_answer(&self, id: Uuid) -> Result<Option<SavedAnswer>> {
        Ok(saved_answer::Entity::find_by_id(id).one(&self.db).await?)
    }

    /// Those of `ids` that exist.
    pub async fn saved_answers(&self, ids: &[Uuid]) -> Result<Vec<SavedAnswer>> {
        let mut found = Vec::new();
        for chunk in ids.chunks(CHUNK_ROWS) {
            let among = is_any_of(saved_answer::Column::Id, chunk.iter().copied());
            found.append(&mut saved_answer::Entity::find().filter(among).all(&self.db).await?);
        }
        Ok(found)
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

impl Transaction {
    /// Saves `answers`, each in place of any that has its id.
    pub async fn replace_answers(&self, answers: Vec<SavedAnswer>) -> Result<()> {
        use saved_answer::Column::{Answer, CreateTime, RequestHash};
        self.update_models(answers, vec![CreateTime, RequestHash, Answer]).await
    }
}

/// A request that is under way has a row of its own in the same table, with no answer. Its time is renewed meanwhile.
impl Session {
    /// Says whether the reservation `id` was free, or had not been renewed since `stale_before`.
    pub async fn reserve_request(&self, id: Uuid, stale_before: Moment) -> Result<bool> {
        let stale = saved_answer::Entity::delete_by_id(id).filter(saved_answer::Column::CreateTime.lt(stale_before.0));
        stale.exec(&self.db).await?;
        self.save_answer(SavedAnswer { id, create_time: self.now().0, request_hash: 0, answer: Vec::new() }).await
    }

    pub async fn renew_request(&self, id: Uuid) -> Result<()> {
        let renew =
            saved_answer::Entity::update_many().col_expr(saved_answer::Column::CreateTime, Expr::value(self.now().0));
        renew.filter(saved_answer::Column::Id.eq(id)).exec(&self.db).await?;
        Ok(())
    }

    pub async fn release_request(&self, id: Uuid) -> Result<()> {
        saved_answer::Entity::delete_by_id(id).exec(&self.db).await?;
        Ok(())
    }
}
