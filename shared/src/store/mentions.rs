//! Finds the schedules, events, chains and saved answers whose JSON names a person or a template.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect, sea_query::OnConflict};
use uuid::Uuid;

use super::{
    entities::mention::{Column, Entity, Model},
    error::Result,
    session::{CHUNK_ROWS, Session, Transaction, is_any_of},
};
use crate::domain::Mention;

impl Session {
    /// The ids of whatever has one of `mentions`, in order. Two names may share a hash, so look at each before changing it.
    pub async fn subjects_with(&self, mentions: &[Mention]) -> Result<Vec<Uuid>> {
        let mut ids: Vec<Uuid> = Vec::new();
        for chunk in mentions.chunks(CHUNK_ROWS) {
            let subjects = Entity::find().select_only().column(Column::SubjectId);
            let subjects = subjects.filter(is_any_of(Column::NameHash, chunk.iter().map(|mention| mention.0)));
            ids.append(&mut subjects.into_tuple().all(&self.db).await?);
        }
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    pub(super) async fn delete_mentions_in(&self, subjects: &[Uuid]) -> Result<()> {
        Entity::delete_many().filter(is_any_of(Column::SubjectId, subjects.iter().copied())).exec(&self.db).await?;
        Ok(())
    }
}

impl Transaction {
    /// Makes `mentions` all that `subject` has.
    pub async fn set_mentions(&self, subject: Uuid, mentions: Vec<Mention>) -> Result<()> {
        self.delete_mentions_in(&[subject]).await?;
        self.add_mentions(mentions.into_iter().map(|mention| (mention, subject)).collect()).await
    }

    pub async fn add_mentions(&self, mentions: Vec<(Mention, Uuid)>) -> Result<()> {
        let models = mentions.into_iter().map(|(mention, subject_id)| Model { name_hash: mention.0, subject_id });
        let keep = OnConflict::new().do_nothing().to_owned();
        self.insert_models(models.collect(), |insert| _ = insert.on_conflict(keep)).await.map(drop)
    }

    pub async fn delete_mention(&self, mention: Mention) -> Result<()> {
        Entity::delete_many().filter(Column::NameHash.eq(mention.0)).exec(&self.db).await?;
        Ok(())
    }
}
