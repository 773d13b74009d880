//! Runs the migrations that a database lacks.
//!
//! SeaORM's own runner takes no lock. This one lets many processes start together.

use std::time::{Duration, Instant, SystemTime};

use sea_orm_migration::{
    MigrationTrait, MigratorTrait, SchemaManager,
    sea_orm::{
        ActiveValue::Set, ConnectionTrait, DatabaseConnection, DbBackend, DbErr, EntityTrait, SqliteTransactionMode,
        TransactionOptions, TransactionTrait,
    },
    seaql_migrations,
};

use crate::Migrator;

/// The two-key form shares no lock with the one-key form, which destinations use.
const TAKE_LOCK: &str = "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(hashtext('punctual'), 1)";

const REPORT_EVERY: Duration = Duration::from_secs(2);

/// Applies every missing migration in one transaction, and returns their names. So one that is killed changes nothing,
/// and can be run again. `report` is told now and then of one that takes long.
pub async fn apply(db: &DatabaseConnection, report: &(dyn Fn(String) + Sync)) -> Result<Vec<String>, DbErr> {
    let immediate = Some(SqliteTransactionMode::Immediate);
    let tx =
        db.begin_with_options(TransactionOptions { sqlite_transaction_mode: immediate, ..Default::default() }).await?;
    if tx.get_database_backend() == DbBackend::Postgres {
        tx.execute_unprepared(TAKE_LOCK).await?;
    }
    Migrator::install(&tx).await?;
    let mut applied = Vec::new();
    for migration in missing(&tx).await? {
        let (manager, started) = (SchemaManager::new(&tx), Instant::now());
        let mut running = migration.up(&manager);
        loop {
            match tokio::time::timeout(REPORT_EVERY, &mut running).await {
                Ok(result) => break result?,
                Err(_) => report(format!("applying {}: {} s so far", migration.name(), started.elapsed().as_secs())),
            }
        }
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed();
        let entry = seaql_migrations::ActiveModel { version: Set(migration.name().into()), applied_at: Set(seconds) };
        seaql_migrations::Entity::insert(entry).exec_without_returning(&tx).await?;
        applied.push(migration.name().into());
    }
    tx.commit().await?;
    Ok(applied)
}

/// The names of the migrations that [`apply`] would run. Writes nothing.
pub async fn pending(db: &DatabaseConnection) -> Result<Vec<String>, DbErr> {
    let installed = SchemaManager::new(db).has_table("seaql_migrations").await?;
    let pending = if installed { missing(db).await? } else { Migrator::migrations() };
    Ok(pending.iter().map(|migration| migration.name().into()).collect())
}

async fn missing(db: &impl ConnectionTrait) -> Result<Vec<Box<dyn MigrationTrait>>, DbErr> {
    let done = seaql_migrations::Entity::find().all(db).await?;
    let mut migrations = Migrator::migrations();
    if let Some(newer) = done.iter().find(|entry| migrations.iter().all(|known| known.name() != entry.version)) {
        return Err(DbErr::Migration(format!(
            "the database has the migration {}, which this version does not know; run the newer punctual that made it",
            newer.version
        )));
    }
    migrations.retain(|migration| !done.iter().any(|entry| entry.version == migration.name()));
    Ok(migrations)
}
