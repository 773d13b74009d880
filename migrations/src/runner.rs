//! Runs the migrations that a database lacks.
//!
//! SeaORM's own runner takes no lock, and shares its table with any other program that uses SeaORM.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use sea_orm_migration::{
    MigrationTrait, SchemaManager,
    sea_orm::{ConnectionTrait, DatabaseTransaction, DbBackend, DbErr, Statement},
};

use crate::{ledger, migrations};

/// The two-key form shares no lock with the one-key form, which destinations use.
const TAKE_LOCK: &str = "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('punctual'), 1)";

const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Applies every missing migration in the transaction, and returns their names. So one that is killed changes nothing,
/// and can be run again. `report` is told now and then of one that takes long.
///
/// If none is missing it creates nothing, so a role that may only read and write rows can run it.
pub async fn apply(
    db: &DatabaseTransaction,
    schema: Option<&str>,
    report: &(dyn Fn(String) + Sync),
) -> Result<Vec<String>, DbErr> {
    if db.get_database_backend() == DbBackend::Postgres {
        with_progress("waiting for another migration to end", report, db.execute_unprepared(TAKE_LOCK)).await?;
    }
    let mut applied = Vec::new();
    for migration in missing(db).await? {
        if applied.is_empty() {
            create_schema(db, schema).await?;
            ledger::create(db).await?;
        }
        with_progress(&format!("applying {}", migration.name()), report, migration.up(&SchemaManager::new(db)))
            .await
            .map_err(explain_clash)?;
        ledger::add(db, migration.name()).await?;
        applied.push(migration.name().into());
    }
    Ok(applied)
}

/// The names of the migrations that [`apply`] would run. Writes nothing.
pub async fn pending(db: &DatabaseTransaction) -> Result<Vec<String>, DbErr> {
    Ok(missing(db).await?.iter().map(|migration| migration.name().into()).collect())
}

async fn with_progress<T>(what: &str, report: &(dyn Fn(String) + Sync), work: impl Future<Output = T>) -> T {
    let (mut work, started) = (pin!(work), Instant::now());
    loop {
        match tokio::time::timeout(REPORT_EVERY, &mut work).await {
            Ok(value) => return value,
            Err(_) => report(format!("{what}: {} s so far", started.elapsed().as_secs())),
        }
    }
}

async fn missing(db: &DatabaseTransaction) -> Result<Vec<Box<dyn MigrationTrait>>, DbErr> {
    check_encoding(db).await?;
    let (done, mut migrations) = (ledger::read(db).await?, migrations());
    if let Some(newer) = done.iter().find(|name| migrations.iter().all(|known| known.name() != *name)) {
        let advice = "run the newer punctual that made it";
        return Err(DbErr::Migration(format!(
            "it has the migration {newer}, which this version does not know; {advice}"
        )));
    }
    migrations.retain(|migration| !done.iter().any(|name| name == migration.name()));
    Ok(migrations)
}

/// SQL_ASCII stores any bytes as they come, so it can hold every text too.
async fn check_encoding(db: &DatabaseTransaction) -> Result<(), DbErr> {
    if db.get_database_backend() != DbBackend::Postgres {
        return Ok(());
    }
    match postgres_text(db, "SELECT current_setting('server_encoding')").await?.as_deref() {
        Some("UTF8" | "SQL_ASCII") | None => Ok(()),
        Some(encoding) => Err(DbErr::Migration(format!(
            "its encoding is {encoding}, which cannot hold every text; use a database that is made with ENCODING 'UTF8'"
        ))),
    }
}

/// `IF NOT EXISTS` would need the right to create a schema even if it is there.
async fn create_schema(db: &DatabaseTransaction, schema: Option<&str>) -> Result<(), DbErr> {
    if let Some(schema) = schema
        && postgres_text(db, "SELECT current_schema()::text").await?.is_none()
    {
        db.execute_unprepared(&format!("CREATE SCHEMA \"{schema}\"")).await?;
    }
    Ok(())
}

async fn postgres_text(db: &DatabaseTransaction, sql: &str) -> Result<Option<String>, DbErr> {
    db.query_one_raw(Statement::from_string(DbBackend::Postgres, sql))
        .await?
        .map_or(Ok(None), |row| row.try_get_by_index(0))
}

fn explain_clash(error: DbErr) -> DbErr {
    match error.to_string() {
        cause if cause.contains("already exists") => DbErr::Migration(format!(
            "{cause}; another program has a table of that name, so give punctual a schema of its own with \
             database_schema, or a database of its own"
        )),
        _ => error,
    }
}
