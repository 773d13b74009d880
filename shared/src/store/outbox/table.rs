//! Reaches one outbox through one connection, under a time limit.

use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::timeout;

use super::{
    batch,
    driver::Driver,
    error::{Result, SourceError},
    row::{OutboxCounts, OutboxRow, RowId},
    url::SourceUrl,
};

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct OutboxTable {
    url: SourceUrl,
    connection: Option<Box<dyn Driver>>,
}

impl OutboxTable {
    /// Connects on first use, and again after each failure.
    pub fn new(url: SourceUrl) -> Self {
        Self { url, connection: None }
    }

    /// Up to `max_rows` waiting rows, in the order of their ids. With each row come all that wait before it for its name.
    pub async fn next_batch(&mut self, max_rows: usize, max_body_bytes: usize) -> Result<Vec<OutboxRow>> {
        // One row more shows whether the last name has others to come.
        let candidates = self.run(|driver| driver.candidates(max_rows as i64 + 1)).await?;
        let ids = batch::choose(&candidates, max_rows);
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.run(|driver| Box::pin(async move { driver.rows(&ids, max_body_bytes as i64).await })).await
    }

    pub async fn delete(&mut self, rows: Vec<RowId>) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.run(|driver| Box::pin(async move { driver.delete(&rows).await })).await
    }

    /// Writes `cause` into the column `error`, after which the rows no longer wait.
    pub async fn refuse(&mut self, rows: Vec<RowId>, cause: String) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.run(|driver| Box::pin(async move { driver.refuse(&rows, &cause).await })).await
    }

    pub async fn counts(&mut self) -> Result<OutboxCounts> {
        self.run(|driver| driver.counts()).await
    }

    /// Runs every statement of a relay on a row that cannot exist, which finds a missing column or privilege.
    pub async fn check(&mut self) -> Result<OutboxCounts> {
        self.run(|driver| driver.candidates(1)).await?;
        self.run(|driver| driver.rows(&[0], 0)).await?;
        self.delete(vec![RowId::default()]).await?;
        self.refuse(vec![RowId::default()], String::new()).await?;
        self.counts().await
    }

    /// The connection is kept only after a success, so one that is silent or in mid-transaction is never used again.
    async fn run<T>(&mut self, work: impl FnOnce(&mut dyn Driver) -> BoxFuture<'_, sqlx::Result<T>>) -> Result<T> {
        let attempt = async {
            let mut driver = match self.connection.take() {
                Some(driver) => driver,
                None => self.url.connect().await?,
            };
            let value = work(driver.as_mut()).await?;
            self.connection = Some(driver);
            Ok(value)
        };
        let silent = |_| SourceError::Unavailable(format!("no answer within {TIME_LIMIT:?}"));
        timeout(TIME_LIMIT, attempt).await.map_err(silent)?
    }
}
