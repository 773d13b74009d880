//! Whether sends are on time: what is waiting past its time, and how late the last ones went.

use sea_orm::FromQueryResult;

use crate::{
    domain::Moment,
    store::{error::Result, session::Session},
};

/// A mass cancel finishes rows without sending them, so the sample is looked for among this many times its size.
const SEARCH_FACTOR: i64 = 20;

#[derive(Clone, Copy, Debug, Default, FromQueryResult)]
pub struct Overdue {
    pub count: i64,
    pub first_due: Option<i64>,
}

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

    /// Counts up to `count` PENDING rows that were due by `due`.
    pub async fn overdue(&self, due: Moment, count: i64) -> Result<Overdue> {
        const SQL: &str = "SELECT count(*) AS count, min(due) AS first_due FROM (
            SELECT due FROM delivery WHERE stage = 'OPEN' AND due <= $1 AND status = 'PENDING' ORDER BY due LIMIT $2) AS waiting";
        Ok(self.query(SQL, vec![due.0.into(), count.into()]).await?.pop().unwrap_or_default())
    }

    /// The lateness, in milliseconds, of the last `count` sends since `since`.
    pub async fn recent_lateness(&self, since: Moment, count: i64) -> Result<Vec<i64>> {
        #[derive(FromQueryResult)]
        struct Row {
            lateness: i64,
        }
        const SQL: &str = "SELECT lateness FROM (
                SELECT lateness, finish_time FROM delivery WHERE finish_time >= $1 ORDER BY finish_time DESC LIMIT $2) AS finished
            WHERE lateness IS NOT NULL ORDER BY finish_time DESC LIMIT $3";
        let rows = self.query::<Row>(SQL, vec![since.0.into(), (count * SEARCH_FACTOR).into(), count.into()]).await?;
        Ok(rows.into_iter().map(|row| row.lateness).collect())
    }
}
