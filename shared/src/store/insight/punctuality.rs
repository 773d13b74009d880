//! Whether sends are on time: what is waiting past its time, and how late the last ones went.

use sea_orm::FromQueryResult;
use uuid::Uuid;

use crate::{
    domain::{Moment, NotificationId, StoredNotification},
    store::{error::Result, session::Session},
};

/// A mass cancel finishes rows without sending them, so the sample is looked for among this many times its size.
const SEARCH_FACTOR: i64 = 20;

#[derive(Clone, Copy, Debug, Default, FromQueryResult)]
pub struct Overdue {
    pub count: i64,
    pub first_due: Option<i64>,
}

/// The overdue rows of one app that wait for one host or channel.
#[derive(Clone, Debug)]
pub struct Backlog {
    pub count: i64,
    pub first_due: Moment,
    /// One of the rows that have waited longest.
    pub sample: StoredNotification,
}

#[derive(Clone, Copy, Debug, Default, FromQueryResult)]
pub struct UnsentCounts {
    pub failed: i64,
    pub expired: i64,
}

impl Session {
    /// The `count` largest backlogs among the first `searched` PENDING rows that were due by `due`.
    pub async fn backlogs(&self, due: Moment, searched: i64, count: i64) -> Result<Vec<Backlog>> {
        #[derive(FromQueryResult)]
        struct Row {
            id: Uuid,
            due: i64,
            count: i64,
        }
        // The upper half of a destination is its host or channel.
        const SQL: &str = "SELECT id, due, count FROM (
                SELECT id, due, count(*) OVER backlog AS count, row_number() OVER backlog AS place
                FROM (SELECT id, app, channel, destination, due FROM delivery
                      WHERE stage = 'OPEN' AND due <= $1 AND status = 'PENDING' ORDER BY due LIMIT $2) AS waiting
                WINDOW backlog AS (PARTITION BY app, channel, destination >> 32 ORDER BY due
                                   ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) AS placed
            WHERE place = 1 ORDER BY count DESC, due LIMIT $3";
        let largest = self.query::<Row>(SQL, vec![due.0.into(), searched.into(), count.into()]).await?;
        let samples = self.find_all(&largest.iter().map(|row| NotificationId(row.id)).collect::<Vec<_>>()).await?;
        let with_sample = |Row { id, due, count }: Row| {
            let sample = samples.iter().find(|sample| sample.notification.id.0 == id)?.clone();
            Some(Backlog { count, first_due: Moment(due), sample })
        };
        Ok(largest.into_iter().filter_map(with_sample).collect())
    }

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
