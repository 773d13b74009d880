//! The table that says which migrations a database has had.

use std::time::SystemTime;

use sea_orm_migration::{
    SchemaManager,
    sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr, Statement},
};

const TABLE: &str = "punctual_migrations";
/// 0.1.0 noted its one migration in SeaORM's own table, which may hold another program's too.
const SHARED_TABLE: &str = "seaql_migrations";
const FIRST_ENTRY: &str = "version = 'm001_schema'";

/// The names of the migrations that have been applied.
pub(crate) async fn read(db: &DatabaseTransaction) -> Result<Vec<String>, DbErr> {
    let sql = if SchemaManager::new(db).has_table(TABLE).await? {
        format!("SELECT version FROM {TABLE}")
    } else if has_shared_table(db).await? {
        format!("SELECT version FROM {SHARED_TABLE} WHERE {FIRST_ENTRY}")
    } else {
        return Ok(Vec::new());
    };
    db.query_all_raw(Statement::from_string(db.get_database_backend(), sql))
        .await?
        .iter()
        .map(|row| row.try_get("", "version"))
        .collect()
}

/// Makes the table if it is missing, and moves the entry of 0.1.0 into it.
pub(crate) async fn create(db: &DatabaseTransaction) -> Result<(), DbErr> {
    db.execute_unprepared(&format!(
        "CREATE TABLE IF NOT EXISTS {TABLE} (version TEXT PRIMARY KEY, applied_at BIGINT NOT NULL)"
    ))
    .await?;
    if has_shared_table(db).await? {
        let entry = format!("FROM {SHARED_TABLE} WHERE {FIRST_ENTRY}");
        db.execute_unprepared(&format!("INSERT INTO {TABLE} SELECT version, applied_at {entry}; DELETE {entry}"))
            .await?;
    }
    Ok(())
}

pub(crate) async fn add(db: &DatabaseTransaction, name: &str) -> Result<(), DbErr> {
    let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
    let insert = format!("INSERT INTO {TABLE} VALUES ($1, $2)");
    db.execute_raw(Statement::from_sql_and_values(db.get_database_backend(), insert, [name.into(), seconds.into()]))
        .await
        .map(drop)
}

/// Only beside our own tables can an entry in it be ours.
async fn has_shared_table(db: &DatabaseTransaction) -> Result<bool, DbErr> {
    let manager = SchemaManager::new(db);
    Ok(manager.has_table(SHARED_TABLE).await? && manager.has_table("unposted_letter").await?)
}
