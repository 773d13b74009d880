//! Reads FAILED rows with their causes.

use sea_orm::FromQueryResult;
use uuid::Uuid;

use crate::{
    domain::Status,
    store::{error::Result, index_prefixes::IndexPrefix, session::Session},
};

#[derive(Clone, Debug, FromQueryResult)]
pub struct FailedRow {
    pub id: Uuid,
    pub trigger_time: i64,
    pub finish_time: i64,
    pub app: String,
    pub owner: String,
    pub code: String,
    pub channel: String,
    pub destination: i64,
}

impl Session {
    /// The FAILED rows of every app.
    pub async fn count_failed(&self) -> Result<i64> {
        #[derive(FromQueryResult)]
        struct Row {
            count: i64,
        }
        const SQL: &str = "SELECT count(*) AS count FROM delivery WHERE app = $1 AND channel = $2 AND stage = 'FAILED'";
        let mut total = 0;
        for IndexPrefix { app, channel, stage } in self.index_prefixes(None).await? {
            if stage == Status::Failed.as_str() {
                total += self
                    .slow_query::<Row>(SQL, vec![app.into(), channel.into()])
                    .await?
                    .pop()
                    .map_or(0, |row| row.count);
            }
        }
        Ok(total)
    }

    /// The next `count` FAILED rows of an app and channel after `after`, the latest trigger time first.
    pub async fn failed_rows(
        &self,
        prefix: &IndexPrefix,
        after: Option<&FailedRow>,
        count: usize,
    ) -> Result<Vec<FailedRow>> {
        const SQL: &str = "
            SELECT id, trigger_time, finish_time, coalesce(last_code, '') AS code, app, channel, destination,
                   (SELECT owner FROM notification WHERE id = d.id) AS owner
            FROM delivery d WHERE app = $1 AND channel = $2 AND stage = 'FAILED' AND (trigger_time, id) < ($3, $4)
            ORDER BY trigger_time DESC, id DESC LIMIT $5";
        let (time, id) = after.map_or((i64::MAX, Uuid::max()), |row| (row.trigger_time, row.id));
        let (app, channel) = (prefix.app.as_str(), prefix.channel.as_str());
        self.query(SQL, vec![app.into(), channel.into(), time.into(), id.into(), (count as i64).into()]).await
    }
}
