//! Notifications, schedules and events, and what the API and the consumer pool need for them.

use sea_orm_migration::{prelude::*, sea_orm::DbBackend};

use crate::dialect;

#[derive(DeriveMigrationName)]
pub(crate) struct Migration;

/// A claim changes no indexed column, so with half of each page free it rewrites the row in place (a HOT update).
/// A record adds a second entry to the primary key, which has room for it too. A batch's ids live too briefly to be
/// worth compressing.
const POSTGRES_STORAGE: &str = "
    ALTER TABLE delivery SET (fillfactor = 45, autovacuum_vacuum_scale_factor = 0.02);
    ALTER INDEX delivery_pkey SET (fillfactor = 45);
    ALTER TABLE unfinished_batch ALTER ids SET STORAGE EXTERNAL";

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        dialect::execute(manager, include_str!("m001_schema.sql")).await?;
        if manager.get_database_backend() == DbBackend::Postgres {
            dialect::execute(manager, POSTGRES_STORAGE).await?;
        }
        Ok(())
    }
}
