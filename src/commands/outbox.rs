//! `outbox schema`.

use clap::{Subcommand, ValueEnum};
use punctual_shared::store::outbox::{MYSQL_SCHEMA, POSTGRES_SCHEMA};

use super::output;

#[derive(Subcommand)]
pub enum Command {
    /// Print the SQL that makes the table punctual_outbox in an application's database
    Schema { database: Dialect },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    Postgres,
    Mysql,
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let Self::Schema { database } = self;
        let schema = match database {
            Dialect::Postgres => POSTGRES_SCHEMA,
            Dialect::Mysql => MYSQL_SCHEMA,
        };
        output::bytes(schema.as_bytes())
    }
}
