//! Adds what campaigns need: text that is stored once, corrections, pauses, rates and counts.

use sea_orm_migration::{
    MigrationTrait, SchemaManager, async_trait,
    sea_orm::{DbBackend, DbErr, DeriveMigrationName},
};

use crate::dialect;

#[derive(DeriveMigrationName)]
pub(crate) struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        dialect::execute(manager, include_str!("m006_campaigns.sql")).await?;
        let triggers = match manager.get_database_backend() {
            DbBackend::Postgres => include_str!("m006_campaigns.postgres.sql"),
            _ => include_str!("m006_campaigns.sqlite.sql"),
        };
        dialect::execute(manager, triggers).await
    }
}
