//! Counts rows by when they finished, or will come due.

use sea_orm::FromQueryResult;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    domain::Moment,
    store::{error::Result, session::Session},
};

const MAX_ROWS: i64 = 200_000;

/// $1 and $2 are the start and end of the buckets, $3 is their length, and $4 the most rows to read.
const FINISHED: &str = "
    SELECT (finish_time - $1) / $3 AS bucket, count(*) AS total,
           count(*) FILTER (WHERE stage = 'SENT') AS sent, count(*) FILTER (WHERE stage = 'FAILED') AS failed
    FROM (SELECT finish_time, stage FROM delivery WHERE finish_time >= $1 AND finish_time < $2
          ORDER BY finish_time DESC LIMIT $4) AS seen
    GROUP BY 1";
const OPEN: &str = "
    SELECT (due - $1) / $3 AS bucket, count(*) AS total, CAST(0 AS BIGINT) AS sent, CAST(0 AS BIGINT) AS failed
    FROM (SELECT due FROM delivery WHERE due >= $1 AND due < $2 AND stage = 'OPEN' ORDER BY due LIMIT $4) AS seen
    GROUP BY 1";

#[derive(Clone, Copy, Default, FromQueryResult)]
struct Counts {
    bucket: i64,
    total: i64,
    sent: i64,
    failed: i64,
}

/// Consecutive stretches of time, of equal length.
#[derive(Clone, Copy, Debug)]
pub struct Buckets {
    pub start: Moment,
    pub step_ms: i64,
    pub count: i64,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActivityBucket {
    start_time: Moment,
    /// Still to be sent, and due in this bucket. In the past, they are overdue.
    coming: i64,
    sent: i64,
    failed: i64,
    /// The counts may be too low: only the latest 200,000 finished and the first 200,000 coming are counted.
    capped: bool,
}

impl Session {
    /// Reads the newest finished rows and the earliest open ones.
    pub async fn activity(&self, Buckets { start, step_ms, count }: Buckets) -> Result<Vec<ActivityBucket>> {
        let values = || vec![start.0.into(), (start.0 + step_ms * count).into(), step_ms.into(), MAX_ROWS.into()];
        let finished: Vec<Counts> = self.query(FINISHED, values()).await?;
        let open: Vec<Counts> = self.query(OPEN, values()).await?;

        let is_cut = |rows: &[Counts]| rows.iter().map(|row| row.total).sum::<i64>() >= MAX_ROWS;
        let cut_before = finished.iter().map(|row| row.bucket).min().filter(|_| is_cut(&finished));
        let cut_after = open.iter().map(|row| row.bucket).max().filter(|_| is_cut(&open));
        let bucket = |index: i64| {
            let find = |rows: &[Counts]| rows.iter().find(|row| row.bucket == index).copied().unwrap_or_default();
            let (Counts { sent, failed, .. }, coming) = (find(&finished), find(&open).total);
            let capped = cut_before.is_some_and(|cut| index <= cut) || cut_after.is_some_and(|cut| index >= cut);
            ActivityBucket { start_time: Moment(start.0 + index * step_ms), coming, sent, failed, capped }
        };
        Ok((0..count).map(bucket).collect())
    }
}
