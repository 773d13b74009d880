//! The answers to requests that had an `Idempotency-Key`, kept so that a repeat gets the same and does nothing.

use sea_orm::{ConnectionTrait, DbErr, EntityTrait, IntoActiveModel, sea_query::OnConflict};
use uuid::Uuid;

use super::{QUICK, SLOW, Store, StoreError, entity::saved_answer};
use crate::notification::Moment;

pub type SavedAnswer = saved_answer::Model;

impl Store {
    pub async fn saved_answer(&self, id: Uuid) -> Result<Option<SavedAnswer>, StoreError> {
        self.within(QUICK, saved_answer::Entity::find_by_id(id).one(&self.reader())).await
    }

    /// For a request whose change was committed by itself. If it already has an answer, that one stays.
    pub async fn save_answer(&self, answer: SavedAnswer) -> Result<(), StoreError> {
        self.within(QUICK, insert_if_absent(&self.writer(), answer)).await.map(drop)
    }

    /// Deletes up to `count` answers that were saved before `before`, and returns how many.
    pub async fn prune_answers(&self, before: Moment, count: usize) -> Result<usize, StoreError> {
        let mut sql = self.sql();
        let text = format!(
            "DELETE FROM saved_answer WHERE id IN (
                 SELECT id FROM saved_answer WHERE create_time < {} ORDER BY create_time LIMIT {} {})",
            sql.bind(before.0),
            sql.bind(count as i64),
            sql.locking("FOR UPDATE SKIP LOCKED")
        );
        Ok(self.within(SLOW, sql.execute(&self.writer(), text)).await? as usize)
    }
}

/// Saves `answer`, if there is one, in the transaction of the change that it tells of. If a concurrent repeat of the
/// request has saved its own, this fails as a collision, so the change is not made twice.
pub(super) async fn save_with_change(tx: &impl ConnectionTrait, answer: Option<SavedAnswer>) -> Result<(), DbErr> {
    let Some(answer) = answer else { return Ok(()) };
    if insert_if_absent(tx, answer).await? { Ok(()) } else { Err(DbErr::RecordNotInserted) }
}

async fn insert_if_absent(db: &impl ConnectionTrait, answer: SavedAnswer) -> Result<bool, DbErr> {
    let keep = OnConflict::column(saved_answer::Column::Id).do_nothing().to_owned();
    let insert = saved_answer::Entity::insert(answer.into_active_model()).on_conflict(keep);
    Ok(insert.exec_without_returning(db).await? == 1)
}
