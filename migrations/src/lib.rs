//! The database schema of punctual, for PostgreSQL and SQLite.
//!
//! A released migration is never edited, and a new one only adds, so that older processes keep running beside it.

mod dialect;
mod m001_schema;
mod runner;

pub use runner::{apply, pending};
use sea_orm_migration::{MigrationTrait, MigratorTrait};

struct Migrator;

impl MigratorTrait for Migrator {
    fn migrations() -> Vec<Box<dyn MigrationTrait>> {
        vec![Box::new(m001_schema::Migration)]
    }
}
