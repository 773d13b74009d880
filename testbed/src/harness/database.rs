//! A database of one test's own, and raw SQL on it.

use std::path::PathBuf;

use anyhow::Result;
use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection};
use tempfile::TempDir;
use url::Url;

use super::cleanup;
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

impl Database {
    /// A SQLite file that does not exist yet.
    pub fn sqlite() -> Self {
        let folder = process::scratch("sqlite").expect("a folder for SQLite");
        Self { url: format!("sqlite://{}", folder.path().join("punctual.db").display()), home: Home::File(folder) }
    }

    /// A new database on the shared PostgreSQL.
    pub async fn postgres() -> Self {
        Self::on_server(&shared::required(shared::DATABASE_URL)).await
    }

    /// A new database on the shared MySQL, which only `cargo xtask test --all` starts.
    pub async fn mysql() -> Self {
        Self::on_server(&shared::required(shared::MYSQL_URL)).await
    }

    /// A new database on a PostgreSQL or a MySQL.
    pub async fn on_server(server_url: &str) -> Self {
        let name = cleanup::unique_name();
        let mut url = Url::parse(server_url).expect("the server has a URL");
        url.set_path(&name);
        administer(server_url, format!("CREATE DATABASE {name}")).await.expect("a database on the test server");
        Self { url: url.into(), home: Home::SharedServer { server_url: server_url.into(), name } }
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

    pub fn is_mysql(&self) -> bool {
        is_mysql(&self.url)
    }

    /// Runs one or more statements, and returns how many rows they changed.
    pub async fn execute(&self, sql: &str) -> u64 {
        let mut connection = self.connect().await;
        let changed = connection.execute(sql).await;
        connection.close().await;
        changed
    }

    /// The one `BIGINT` that a query returns, such as a count.
    pub async fn number(&self, sql: &str) -> i64 {
        let mut connection = self.connect().await;
        let number = connection.number(sql).await;
        connection.close().await;
        number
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
        let mut connection = self.connect().await;
        let texts = connection.texts(sql).await;
        connection.close().await;
        texts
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
            let force = if self.is_mysql() { "" } else { "WITH (FORCE)" };
            cleanup::remove(name, administer(server_url, format!("DROP DATABASE {name} {force}")));
        }
    }
}

fn is_mysql(url: &str) -> bool {
    url.starts_with("mysql:")
}

async fn administer(server_url: &str, statement: String) -> Result<()> {
    if is_mysql(server_url) {
        let mut connection = MySqlConnection::connect(server_url).await?;
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
        return Ok(connection.close().await?);
    }
    let mut connection = PgConnection::connect(server_url).await?;
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
