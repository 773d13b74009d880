//! One connection to any of the three databases, on which a test can keep a transaction open.

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection as _, MySqlConnection, PgConnection, SqliteConnection};

use crate::Database;
use crate::wait::PATIENCE;

/// Every method panics if its statement fails.
#[derive(Debug)]
pub enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    MySql(MySqlConnection),
}

/// Evaluates `$body` on the connection of whichever kind.
macro_rules! on_any {
    ($any:expr, $sql:expr, |$connection:ident| $body:expr) => {
        match $any {
            Connection::Sqlite($connection) => $body,
            Connection::Postgres($connection) => $body,
            Connection::MySql($connection) => $body,
        }
        .unwrap_or_else(|error| panic!("{error}, in: {}", $sql))
    };
}

impl Database {
    pub async fn connect(&self) -> Connection {
        let connected = match self.file() {
            Some(file) => {
                let options = SqliteConnectOptions::new().filename(file).busy_timeout(PATIENCE);
                SqliteConnection::connect_with(&options).await.map(Connection::Sqlite)
            }
            None if self.is_mysql() => MySqlConnection::connect(self.url()).await.map(Connection::MySql),
            None => PgConnection::connect(self.url()).await.map(Connection::Postgres),
        };
        connected.unwrap_or_else(|error| panic!("{error}, connecting to {}", self.url()))
    }
}

impl Connection {
    /// Runs one or more statements, and returns how many rows they changed.
    pub async fn execute(&mut self, sql: &str) -> u64 {
        on_any!(self, sql, |it| sqlx::raw_sql(AssertSqlSafe(sql)).execute(it).await.map(|done| done.rows_affected()))
    }

    /// The one `BIGINT` that a query returns, such as a count.
    pub async fn number(&mut self, sql: &str) -> i64 {
        on_any!(self, sql, |it| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(it).await)
    }

    /// The first column of every row, which must be `TEXT`.
    pub async fn texts(&mut self, sql: &str) -> Vec<String> {
        on_any!(self, sql, |it| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(it).await)
    }

    pub async fn close(self) {
        on_any!(self, "closing the connection", |it| it.close().await)
    }
}
