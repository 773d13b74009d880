//! The table `punctual_outbox` in an application's own database: PostgreSQL or MySQL.
//!
//! Reading takes no lock and keeps no cursor. Ids do not commit in order, so every read starts at the first row that is
//! left, and a row is deleted once it has taken effect.

mod batch;
mod driver;
mod error;
mod mysql;
mod postgres;
mod row;
mod table;
mod url;

pub use self::{
    error::SourceError,
    mysql::SCHEMA as MYSQL_SCHEMA,
    postgres::SCHEMA as POSTGRES_SCHEMA,
    row::{OutboxCounts, OutboxRow, RowId},
    table::OutboxTable,
    url::SourceUrl,
};
