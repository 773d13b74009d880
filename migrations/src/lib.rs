//! The database schema of punctual, for PostgreSQL and SQLite.
//!
//! A released migration is never edited.

mod dialect;
mod ledger;
mod m001_schema;
mod m002_safe_defaults;
mod m003_lanes;
mod m004_contacts;
mod m005_jobs;
mod m006_campaigns;
mod m007_channels;
mod m008_search;
mod runner;

pub use runner::{apply, pending};
use sea_orm_migration::MigrationTrait;

fn migrations() -> Vec<Box<dyn MigrationTrait>> {
    vec![
        Box::new(m001_schema::Migration),
        Box::new(m002_safe_defaults::Migration),
        Box::new(m003_lanes::Migration),
        Box::new(m004_contacts::Migration),
        Box::new(m005_jobs::Migration),
        Box::new(m006_campaigns::Migration),
        Box::new(m007_channels::Migration),
        Box::new(m008_search::Migration),
    ]
}
