//! An application with an outbox.

use std::ops::Deref;

use serde_json::Value;
use testbed::{Database, Launch, Stack, eventually};

use super::BINARY;

pub struct Shop(Database);

impl Deref for Shop {
    type Target = Database;

    fn deref(&self) -> &Database {
        &self.0
    }
}

impl Shop {
    pub async fn open(database: Database) -> Self {
        let shop = Self(database);
        shop.make_outbox().await;
        shop
    }

    pub async fn make_outbox(&self) {
        let dialect = if self.is_mysql() { "mysql" } else { "postgres" };
        self.execute(&Launch::new(BINARY).run(&["outbox", "schema", dialect]).await.expect_success()).await;
    }

    /// A punctual that relays this outbox as the source and the app `shop`.
    pub fn relay(&self, stack: &Stack) -> Launch {
        let config = "[sources.shop]\nurl = { env = \"SHOP_DATABASE_URL\" }\napp = \"shop\"";
        stack.punctual(BINARY).set("time_zone", "UTC").config(config).env("SHOP_DATABASE_URL", self.url())
    }

    /// Commits `rows` together.
    pub async fn write(&self, rows: &[String]) {
        self.execute(&insert(rows)).await;
    }

    /// Waits until every committed row has been deleted or refused.
    pub async fn drained(&self) {
        let waiting = async || self.number("SELECT count(*) FROM punctual_outbox WHERE error IS NULL").await;
        eventually("the outbox is drained", async || waiting().await == 0).await;
    }

    pub async fn errors(&self) -> Vec<String> {
        self.texts("SELECT error FROM punctual_outbox WHERE error IS NOT NULL ORDER BY id").await
    }
}

pub fn insert(rows: &[String]) -> String {
    format!("INSERT INTO punctual_outbox (operation, name, body) VALUES {}", rows.join(", "))
}

pub fn row(operation: &str, name: &str, body: impl ToString) -> String {
    format!("('{operation}', '{name}', '{}')", body.to_string())
}

pub fn put(name: &str, body: Value) -> String {
    row("put", name, body)
}

pub fn cancel(name: &str) -> String {
    format!("('cancel', '{name}', NULL)")
}
