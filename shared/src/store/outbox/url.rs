//! Where a source is. This is the one place where its driver is chosen.

use std::{fmt, str::FromStr};

use sqlx::{ConnectOptions, mysql::MySqlConnectOptions, postgres::PgConnectOptions};
use url::Url;

use super::{driver::Driver, mysql, postgres};

/// A checked URL of an application's database. It is shown without its password.
#[derive(Clone)]
pub enum SourceUrl {
    Postgres(Box<PgConnectOptions>),
    MySql(Box<MySqlConnectOptions>),
}

impl SourceUrl {
    pub(super) async fn connect(&self) -> sqlx::Result<Box<dyn Driver>> {
        Ok(match self {
            Self::Postgres(options) => Box::new(postgres::connect(options).await?),
            Self::MySql(options) => Box::new(mysql::connect(options).await?),
        })
    }
}

impl FromStr for SourceUrl {
    type Err = &'static str;

    /// The drivers' own errors can quote the URL, password included, so they are not passed on.
    fn from_str(url: &str) -> Result<Self, Self::Err> {
        const MALFORMED: &str = "is malformed (percent-encode special characters in the password)";
        let url = Url::parse(url).map_err(|_| MALFORMED)?;
        let parsed = match url.scheme() {
            // With a bare / in the password, the rest of it would be shown as the database's name.
            _ if url.path().contains('@') => return Err(MALFORMED),
            "postgres" | "postgresql" => PgConnectOptions::from_url(&url).map(|it| Self::Postgres(it.into())),
            "mysql" => MySqlConnectOptions::from_url(&url).map(|it| Self::MySql(it.into())),
            _ => return Err("must begin with postgres:// or mysql://"),
        };
        parsed.map_err(|_| MALFORMED)
    }
}

impl fmt::Display for SourceUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, host, port, name) = match self {
            Self::Postgres(options) => ("PostgreSQL", options.get_host(), options.get_port(), options.get_database()),
            Self::MySql(options) => ("MySQL", options.get_host(), options.get_port(), options.get_database()),
        };
        write!(f, "{kind} at {host}:{port}/{}", name.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_in_neither_the_description_nor_an_error() {
        let shown = |url: &str| url.parse::<SourceUrl>().map(|url| url.to_string());
        assert_eq!(shown("mysql://app:hunter2@db/shop").unwrap(), "MySQL at db:3306/shop");
        assert_eq!(shown("postgres://app:hunter2@db:6432/shop").unwrap(), "PostgreSQL at db:6432/shop");
        for url in ["mysql://app:hunter2@db:port/x", "mysql://app:1/hunter2@db/x", "redis://:hunter2@db", "hunter2"] {
            assert!(!shown(url).unwrap_err().contains("hunter2"));
        }
    }
}
