//! A database of one test's own, and raw SQL on it.

use std::path::PathBuf;

use anyhow::Result;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;
use url::Url;

use super::cleanup;
use crate::wait::PATIENCE;
use crate::{Postgres, process, shared};

/// An empty database, removed on drop. Punctual creates the tables when it starts.
#[derive(Debug)]
pub struct Database {
    url: String,
    home: Home,
}

#[derive(Debug)]
enum Home {
    File(TempDir),
    SharedServer { server_url: String, name: String },
    PrivateServer,
}

/// Evaluates `$body` on a new connection of the right kind, and panics if it fails.
macro_rules! connected {
    ($database:expr, $sql:expr, |$connection:ident| $body:expr) => {{
        let outcome: Result<_, sqlx::Error> = async {
            if let Some(file) = $database.file() {
                let options = SqliteConnectOptions::new().filename(file).busy_timeout(PATIENCE);
                let mut $connection = SqliteConnection::connect_with(&options).await?;
                let value = $body;
                $connection.close().await.map(|()| value)
            } else {
                let mut $connection = PgConnection::connect(&$database.url).await?;
                let value = $body;
                $connection.close().await.map(|()| value)
            }
        }
        .await;
        outcome.unwrap_or_else(|error| panic!("{error}, in: {}", $sql))
    }};
}

impl Database {
    /// A SQLite file that does not exist yet.
    pub fn sqlite() -> Self {
        let folder = process::scratch("sqlite").expect("a folder for SQLite");
        Self { url: format!("sqlite://{}", folder.path().join("punctual.db").display()), home: Home::File(folder) }
    }

    /// A new database on the shared PostgreSQL.
    pub async fn postgres() -> Self {
        let server_url = shared::required(shared::DATABASE_URL);
        let name = cleanup::unique_name();
        let mut url = Url::parse(&server_url).expect("TEST_DATABASE_URL is a URL");
        url.set_path(&name);
        administer(&server_url, format!("CREATE DATABASE {name}")).await.expect("a database at TEST_DATABASE_URL");
        Self { url: url.into(), home: Home::SharedServer { server_url, name } }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The file, if this is SQLite.
    pub fn file(&self) -> Option<PathBuf> {
        match &self.home {
            Home::File(folder) => Some(folder.path().join("punctual.db")),
            Home::SharedServer { .. } | Home::PrivateServer => None,
        }
    }

    pub fn is_sqlite(&self) -> bool {
        self.file().is_some()
    }

    /// Runs one or more statements, and returns how many rows they changed.
    pub async fn execute(&self, sql: &str) -> u64 {
        connected!(self, sql, |connection| sqlx::raw_sql(AssertSqlSafe(sql))
            .execute(&mut connection)
            .await?
            .rows_affected())
    }

    /// The one `BIGINT` that a query returns, such as a count.
    pub async fn number(&self, sql: &str) -> i64 {
        connected!(self, sql, |connection| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut connection).await?)
    }

    /// Every row of every table as one line of text, which begins with the table's name.
    pub async fn dump(&self) -> Vec<String> {
        const ON_SQLITE: &str = "SELECT 'SELECT ' || quote(t.name || ': ') || ' || '
                || group_concat('quote(\"' || c.name || '\")', ' || '', '' || ') || ' FROM \"' || t.name || '\"'
            FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' GROUP BY t.name";
        const ON_POSTGRES: &str = "SELECT format('SELECT %L || t::text FROM %I t', tablename || ': ', tablename)
            FROM pg_tables WHERE schemaname = current_schema()";
        let mut rows = Vec::new();
        for select in self.texts(if self.is_sqlite() { ON_SQLITE } else { ON_POSTGRES }).await {
            rows.append(&mut self.texts(&select).await);
        }
        rows
    }

    /// The first column of every row, which must be `TEXT`.
    pub async fn texts(&self, sql: &str) -> Vec<String> {
        connected!(self, sql, |connection| sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut connection).await?)
    }
}

impl Postgres {
    /// Its default database, for a [`Stack`](crate::Stack).
    pub fn database(&self) -> Database {
        Database { url: self.url(), home: Home::PrivateServer }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Home::SharedServer { server_url, name } = &self.home {
            cleanup::remove(name, administer(server_url, format!("DROP DATABASE {name} WITH (FORCE)")));
        }
    }
}

async fn administer(server_url: &str, statement: String) -> Result<()> {
    let mut connection = PgConnection::connect(server_url).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
