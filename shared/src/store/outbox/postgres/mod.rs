//! An outbox in PostgreSQL.
//!
//! A pooler may lend the same session to the application next. So settings last for one transaction, and no statement
//! stays prepared.

use async_trait::async_trait;
use sqlx::{
    ConnectOptions, Connection, FromRow, PgConnection, Postgres, Result,
    postgres::{PgArguments, PgConnectOptions, PgRow},
    query::Query,
};

use super::{
    batch::Candidate,
    driver::Driver,
    row::{CountColumns, OutboxCounts, OutboxRow, RowColumns, RowId},
};

pub const SCHEMA: &str = include_str!("schema.sql");

/// An outbox is nearly always empty when it is analyzed, so the planner must be kept from scanning a backlog. The time
/// limits keep a relay that has frozen, or has given up, from holding anything in the application's database.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;
    SET LOCAL statement_timeout = '8s'; SET LOCAL idle_in_transaction_session_timeout = '5s'";
const DELETE: &str = "DELETE FROM punctual_outbox WHERE id = ANY($1) AND uuid::text = ANY($2)";
const REFUSE: &str = "UPDATE punctual_outbox SET error = $3 WHERE id = ANY($1) AND uuid::text = ANY($2)";

type Statement<'a> = Query<'a, Postgres, PgArguments>;

pub(super) async fn connect(options: &PgConnectOptions) -> Result<PgConnection> {
    // A stock PgBouncer refuses `extra_float_digits`, and no statement reads a float.
    let options = options.clone().application_name("punctual outbox").extra_float_digits(None);
    options.disable_statement_logging().connect().await
}

#[async_trait]
impl Driver for PgConnection {
    async fn candidates(&mut self, limit: i64) -> Result<Vec<Candidate>> {
        let rows = run(self, sqlx::query(include_str!("candidates.sql")).bind(limit)).await?;
        rows.iter().map(|row| <(i64, i64, i64)>::from_row(row).map(Candidate::from)).collect()
    }

    async fn rows(&mut self, ids: &[i64], max_body_bytes: i64) -> Result<Vec<OutboxRow>> {
        let rows = run(self, sqlx::query(include_str!("rows.sql")).bind(ids).bind(max_body_bytes)).await?;
        rows.iter().map(|row| RowColumns::from_row(row).map(OutboxRow::from)).collect()
    }

    async fn delete(&mut self, rows: &[RowId]) -> Result<()> {
        run(self, on_rows(DELETE, rows)).await.map(drop)
    }

    async fn refuse(&mut self, rows: &[RowId], cause: &str) -> Result<()> {
        run(self, on_rows(REFUSE, rows).bind(cause)).await.map(drop)
    }

    async fn counts(&mut self) -> Result<OutboxCounts> {
        let rows = run(self, sqlx::query(include_str!("counts.sql"))).await?;
        CountColumns::from_row(rows.first().ok_or(sqlx::Error::RowNotFound)?).map(OutboxCounts::from)
    }
}

fn on_rows(sql: &'static str, rows: &[RowId]) -> Statement<'static> {
    let (numbers, uuids): (Vec<i64>, Vec<&str>) = rows.iter().map(|row| (row.number, row.uuid.as_str())).unzip();
    sqlx::query(sql).bind(numbers).bind(uuids)
}

async fn run(connection: &mut PgConnection, statement: Statement<'_>) -> Result<Vec<PgRow>> {
    let mut transaction = connection.begin_with(BEGIN).await?;
    let rows = statement.persistent(false).fetch_all(&mut *transaction).await?;
    transaction.commit().await.map(|()| rows)
}
