//! How the last sends went. What a group's pause or rate has held back is not late.

use sea_orm::FromQueryResult;

use crate::{
    domain::Moment,
    store::{error::Result, groups::NOT_HELD, session::Session},
};

/// A mass cancel finishes rows without sending them, so the sample is looked for among this many times its size.
const SEARCH_FACTOR: i64 = 20;

#[derive(Clone, Copy, Debug, Default, FromQueryResult)]
pub struct UnsentCounts {
    pub failed: i64,
    pub expired: i64,
}

impl Session {
    /// How many are FAILED or EXPIRED among the last `searched` rows that finished since `since`.
    pub async fn recently_unsent(&self, since: Moment, searched: i64) -> Result<UnsentCounts> {
        const SQL: &str = "SELECT count(*) FILTER (WHERE status = 'FAILED') AS failed, count(*) FILTER (WHERE status = 'EXPIRED') AS expired
            FROM (SELECT status FROM delivery WHERE finish_time >= $1 ORDER BY finish_time DESC LIMIT $2) AS finished";
        Ok(self.query(SQL, vec![since.0.into(), searched.into()]).await?.pop().unwrap_or_default())
    }

    /// The lateness, in milliseconds, of the last `count` sends since `since`.
    pub async fn recent_lateness(&self, since: Moment, count: i64) -> Result<Vec<i64>> {
        #[derive(FromQueryResult)]
        struct Row {
            lateness: i64,
        }
        let sql = format!(
            "SELECT lateness FROM (
                SELECT lateness, finish_time, lane_app, lane_group FROM delivery WHERE finish_time >= $1
                ORDER BY finish_time DESC LIMIT $2) AS finished
            WHERE lateness IS NOT NULL AND {NOT_HELD} ORDER BY finish_time DESC LIMIT $3"
        );
        let rows = self.query::<Row>(&sql, vec![since.0.into(), (count * SEARCH_FACTOR).into(), count.into()]).await?;
        Ok(rows.into_iter().map(|row| row.lateness).collect())
    }
}
