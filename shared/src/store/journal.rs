//! The stored steps of long writes. They count only once their write is committed.

use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QuerySelect};
use uuid::Uuid;

use super::{
    entities::journal::{Column, Entity, Model},
    error::Result,
    handle::{LiveWrites, Store},
    session::{Session, Transaction},
};

/// The number of the row that commits a write. Its steps are numbered from 1.
const COMMIT: i32 = 0;

/// The write counts as abandoned once this is dropped.
pub struct LiveWrite {
    pub id: Uuid,
    all: LiveWrites,
}

impl Drop for LiveWrite {
    fn drop(&mut self) {
        self.all.lock().remove(&self.id);
    }
}

impl Store {
    pub fn begin_long_write(&self) -> LiveWrite {
        let id = Uuid::now_v7();
        self.live_writes.lock().insert(id);
        LiveWrite { id, all: self.live_writes.clone() }
    }

    /// The writes that have rows in the journal and no request any more, the oldest first.
    pub async fn abandoned_writes(&self) -> Result<Vec<Uuid>> {
        let writes = Entity::find().select_only().column(Column::WriteId).distinct().order_by_asc(Column::WriteId);
        let mut ids: Vec<Uuid> = writes.into_tuple().all(&self.reader().db).await?;
        ids.retain(|id| !self.live_writes.lock().contains(id));
        Ok(ids)
    }
}

impl Session {
    pub async fn add_step(&self, write_id: Uuid, number: i32, step: String) -> Result<()> {
        Entity::insert(Model { write_id, number, step }.into_active_model()).exec_without_returning(&self.db).await?;
        Ok(())
    }

    pub async fn commit_steps(&self, write_id: Uuid, summary: String) -> Result<()> {
        self.add_step(write_id, COMMIT, summary).await
    }

    /// What the write was committed with, if it was.
    pub async fn committed_summary(&self, write_id: Uuid) -> Result<Option<String>> {
        Ok(Entity::find_by_id((write_id, COMMIT)).one(&self.db).await?.map(|row| row.step))
    }
}

impl Transaction {
    /// Takes the write's first step out of the journal. Once there is none, it forgets the write.
    pub async fn take_step(&self, write_id: Uuid) -> Result<Option<String>> {
        let steps = Entity::find().filter(Column::WriteId.eq(write_id)).filter(Column::Number.gt(COMMIT));
        let first = steps.order_by_asc(Column::Number).one(&self.db).await?;
        Entity::delete_by_id((write_id, first.as_ref().map_or(COMMIT, |row| row.number))).exec(&self.db).await?;
        Ok(first.map(|row| row.step))
    }
}
