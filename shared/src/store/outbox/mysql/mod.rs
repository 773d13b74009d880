//! An outbox in MySQL.
//!
//! Each statement commits by itself, so a relay that has frozen holds no lock. MySQL has no arrays, so a statement on
//! some rows has a placeholder for each, and is not kept prepared.

use async_trait::async_trait;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, MySqlConnection, Result, mysql::MySqlConnectOptions};

use super::{
    batch::Candidate,
    driver::Driver,
    row::{CountColumns, OutboxCounts, OutboxRow, RowColumns, RowId},
};

pub const SCHEMA: &str = include_str!("schema.sql");

/// Under REPEATABLE READ, deleting a row that is gone already would lock the gap in which the application inserts.
const SETTINGS: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET SESSION autocommit = 1, innodb_lock_wait_timeout = 8, lock_wait_timeout = 8, max_execution_time = 8000";
/// MySQL would rather scan a small table, and would then wait for the application's uncommitted rows.
const DELETE: &str = "DELETE punctual_outbox FROM punctual_outbox FORCE INDEX (PRIMARY)";
const REFUSE: &str = "UPDATE punctual_outbox FORCE INDEX (PRIMARY) SET error = ?";

pub(super) async fn connect(options: &MySqlConnectOptions) -> Result<MySqlConnection> {
    let mut connection = options.clone().disable_statement_logging().connect().await?;
    connection.execute(SETTINGS).await?;
    Ok(connection)
}

#[async_trait]
impl Driver for MySqlConnection {
    async fn candidates(&mut self, limit: i64) -> Result<Vec<Candidate>> {
        let query =
            sqlx::query_as::<_, (i64, i64, i64)>(include_str!("candidates.sql")).bind(limit).bind(limit).bind(limit);
        Ok(query.fetch_all(self).await?.into_iter().map(Candidate::from).collect())
    }

    async fn rows(&mut self, ids: &[i64], max_body_bytes: i64) -> Result<Vec<OutboxRow>> {
        let sql = format!("{} AND id IN ({}) ORDER BY id", include_str!("rows.sql"), placeholders(ids.len()));
        let query = sqlx::query_as::<_, RowColumns>(AssertSqlSafe(sql)).persistent(false).bind(max_body_bytes);
        let query = ids.iter().fold(query, |query, id| query.bind(id));
        Ok(query.fetch_all(self).await?.into_iter().map(OutboxRow::from).collect())
    }

    async fn delete(&mut self, rows: &[RowId]) -> Result<()> {
        change(self, DELETE, None, rows).await
    }

    async fn refuse(&mut self, rows: &[RowId], cause: &str) -> Result<()> {
        change(self, REFUSE, Some(cause), rows).await
    }

    async fn counts(&mut self) -> Result<OutboxCounts> {
        sqlx::query_as::<_, CountColumns>(include_str!("counts.sql")).fetch_one(self).await.map(OutboxCounts::from)
    }
}

/// Runs `statement`, which may take one `value`, on `rows`.
async fn change(connection: &mut MySqlConnection, statement: &str, value: Option<&str>, rows: &[RowId]) -> Result<()> {
    let list = placeholders(rows.len());
    let query = sqlx::query(AssertSqlSafe(format!("{statement} WHERE id IN ({list}) AND uuid IN ({list})")));
    let query = value.into_iter().fold(query, |query, value| query.bind(value));
    let query = rows.iter().fold(query, |query, row| query.bind(row.number));
    let query = rows.iter().fold(query, |query, row| query.bind(&row.uuid));
    query.persistent(false).execute(connection).await.map(drop)
}

fn placeholders(count: usize) -> String {
    vec!["?"; count].join(", ")
}
