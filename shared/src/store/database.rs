//! Which database to use. This is the one place where a backend is chosen.

use std::{fmt, fs::File, path::Path, str::FromStr, sync::Arc};

use super::{backend::Backend, postgres::Postgres, sqlite::Sqlite};

const EXAMPLES: &str = "write postgres://user:password@host:5432/database or sqlite://punctual.db";

/// A checked database URL. It is shown without its password.
#[derive(Clone)]
pub struct Database(pub(super) Arc<dyn Backend>);

impl Database {
    /// A SQLite file that need not survive a crash.
    pub fn throwaway(file: &Path) -> Self {
        Self(Arc::new(Sqlite::throwaway(file)))
    }

    /// `postgres` or `sqlite`.
    pub fn kind(&self) -> &'static str {
        self.0.kind()
    }

    /// The file that holds the database, if it has no server.
    pub fn file(&self) -> Option<&Path> {
        self.0.file()
    }

    /// Whether it has a server, which has a clock of its own and can be shared by several processes.
    pub fn has_server(&self) -> bool {
        self.file().is_none()
    }

    /// The same database, with our tables in `schema`.
    pub fn in_schema(&self, schema: &str) -> Result<Self, String> {
        let is_plain = schema.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        if !is_plain || !(1..=63).contains(&schema.len()) {
            return Err("must be up to 63 small letters, digits and _, like punctual".into());
        }
        self.0.in_schema(schema).map(Self).ok_or_else(|| format!("{self} has no schemas; leave it out"))
    }

    /// Keeps other processes from serving a database that has no server, for as long as the result lives.
    pub fn reserve(&self) -> anyhow::Result<Option<File>> {
        self.0.reserve()
    }
}

impl FromStr for Database {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let backend: Result<Arc<dyn Backend>, String> = match url.split_once(':').map(|(scheme, _)| scheme) {
            Some("postgres" | "postgresql") => Postgres::new(url).map(|backend| Arc::new(backend) as _),
            Some("sqlite") => Sqlite::new(url).map(|backend| Arc::new(backend) as _),
            _ => Err("only PostgreSQL and SQLite are supported".into()),
        };
        backend.map(Self).map_err(|cause| format!("{cause}; {EXAMPLES}"))
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_in_neither_the_description_nor_an_error() {
        let shown = "postgres://app:hunter2@db:6432/main".parse::<Database>().unwrap().to_string();
        assert_eq!(shown, "PostgreSQL at db:6432/main");
        for url in
            ["postgres://app:hunter2@db:port/x", "mysql://app:hunter2@db/x", "hunter2", "sqlite::memory:", "sqlite://"]
        {
            let error = url.parse::<Database>().err().unwrap();
            assert!(error.contains(EXAMPLES) && !error.contains("hunter2"), "{error}");
        }
    }
}
