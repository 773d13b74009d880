//! Gives each app and campaign lanes of its own, and adds what else keeps one neighbour from delaying another.

use std::hash::Hasher;

use fnv::FnvHasher;
use sea_orm_migration::{
    MigrationTrait, SchemaManager, async_trait,
    sea_orm::{ConnectionTrait, DbErr, DeriveMigrationName, Statement},
    sea_query::Query,
};

use crate::dialect;

const NAMES_PER_INSERT: usize = 1000;

#[derive(DeriveMigrationName)]
pub(crate) struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, manager: &SchemaManager) -> Result<(), DbErr> {
        hash_names(manager).await?;
        dialect::execute(manager, include_str!("m003_lanes.sql")).await
    }
}

/// Fills a table with the hash of each app and group that needs a lane, since SQL cannot work it out.
async fn hash_names(manager: &SchemaManager<'_>) -> Result<(), DbErr> {
    const NAMES: &str = "SELECT app AS name FROM delivery WHERE status IN ('PENDING', 'SENDING', 'FAILED')
        UNION SELECT (SELECT group_name FROM notification n WHERE n.id = d.id) FROM delivery d
        WHERE bulk AND status IN ('PENDING', 'SENDING', 'FAILED')";
    dialect::execute(manager, "CREATE TABLE name_hash (name {name} PRIMARY KEY, hash INTEGER NOT NULL)").await?;
    let db = manager.get_connection();
    let rows = db.query_all_raw(Statement::from_string(manager.get_database_backend(), NAMES)).await?;
    let names: Vec<Option<String>> = rows.iter().map(|row| row.try_get("", "name")).collect::<Result<_, _>>()?;
    let names: Vec<String> = names.into_iter().flatten().collect();
    for chunk in names.chunks(NAMES_PER_INSERT) {
        let rows = chunk.iter().map(|name| [name.into(), hash(name).into()]);
        db.execute(Query::insert().into_table("name_hash").columns(["name", "hash"]).values_from_panic(rows)).await?;
    }
    Ok(())
}

/// The domain's `NameHash`, which a migration cannot import.
fn hash(name: &str) -> i32 {
    let mut hasher = FnvHasher::default();
    hasher.write(name.as_bytes());
    (hasher.finish() ^ hasher.finish() >> 32) as i32 | 1
}
