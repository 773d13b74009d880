//! The orders in the mix, which an application schedules through the outbox in its own database.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::promises::{Asked, Cancel, Millis};
use testbed::{Connection, Launch, Postgres};
use tokio::sync::Mutex;

use crate::dice::Dice;
use crate::load::Load;
use crate::{now, pause, text};

const DAY: Millis = 86_400_000;

/// No fault strikes its server. They strike the three consumers that relay it, and where those write.
pub struct Shop {
    server: Postgres,
    connection: Mutex<Connection>,
}

impl Shop {
    pub async fn open(punctual: Launch) -> Result<Self> {
        let server = Postgres::start().await?;
        let mut connection = server.database().connect().await;
        connection.execute(&punctual.run(&["outbox", "schema", "postgres"]).await.expect_success()).await;
        Ok(Self { server, connection: Mutex::new(connection) })
    }

    pub fn config(&self) -> String {
        format!("[sources.shop]\nurl = '{}'\napp = 'default'", self.server.url())
    }

    /// `end` is `COMMIT` or `ROLLBACK`.
    async fn write(&self, operation: &str, name: &str, body: Value, end: &str) {
        let insert =
            format!("INSERT INTO punctual_outbox (operation, name, body) VALUES ('{operation}', '{name}', '{body}')");
        self.connection.lock().await.execute(&format!("BEGIN; {insert}; {end}")).await;
    }

    async fn wait_until_relayed(&self, name: &str) {
        let waiting = format!("SELECT count(*) FROM punctual_outbox WHERE name = '{name}' AND error IS NULL");
        while self.connection.lock().await.number(&waiting).await > 0 {
            pause(50).await;
        }
    }
}

impl Load {
    /// Puts a timeout for tomorrow, and then brings it forward or cancels it. If the first row took effect late or again,
    /// it would leave a notification waiting. One that was rolled back would leave one that nobody asked for.
    pub async fn order(self: Arc<Self>, number: usize, mut dice: Dice) {
        let (name, to) = (format!("o{number}"), format!("{}/prompt/0", self.origin));
        let timeout = |time: Millis| json!({"content": "Cancel if unpaid", "to": to, "triggerTime": time});
        let mut asked = Asked { time: now() + DAY, is_armed_by_consumer: true, ..Asked::default() };
        if dice.percent(20) {
            return self.shop.write("put", &name, timeout(now()), "ROLLBACK").await;
        }
        self.shop.write("put", &name, timeout(asked.time), "COMMIT").await;
        pause(dice.within(0..200)).await;
        if dice.percent(40) {
            self.shop.write("cancel", &name, json!({}), "COMMIT").await;
            asked.cancel = Some(Cancel::Stopped { attempts: 0 });
        } else {
            asked.time = now() + dice.within(0..3000);
            self.shop.write("put", &name, timeout(asked.time), "COMMIT").await;
        }
        self.shop.wait_until_relayed(&name).await;
        asked.acknowledged = now();
        asked.id = text(&self.client.get(&format!("/api/notifications/by-key/{name}")).await["id"]);
        self.asked.lock().unwrap().push(asked);
    }
}
