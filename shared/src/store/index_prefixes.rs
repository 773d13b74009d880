//! Finds the prefixes of the index `delivery_by_stage` that hold rows, which is where each scan of it starts.

use sea_orm::FromQueryResult;

use super::{error::Result, session::Session};
use crate::domain::Moment;

/// The rows of one app, on one channel, in one stage. The index has them in the order of their trigger times.
#[derive(Clone, Debug, FromQueryResult)]
pub struct IndexPrefix {
    pub app: String,
    pub channel: String,
    pub stage: String,
}

/// A loose index scan, which hops from each value to the next. It starts at the app $1, and $2 goes on to the others.
///
/// Each column takes hops of its own, since SQLite answers `(app, channel) > (…)` by reading all that are equal.
const PREFIXES: &str = "
    WITH RECURSIVE apps (app) AS (
        SELECT (SELECT app FROM delivery WHERE app >= $1 ORDER BY app LIMIT 1)
        UNION ALL SELECT (SELECT d.app FROM delivery d WHERE d.app > s.app ORDER BY d.app LIMIT 1)
        FROM apps s WHERE app IS NOT NULL AND $2),
    channels (app, channel) AS (
        SELECT app, (SELECT d.channel FROM delivery d WHERE d.app = s.app ORDER BY d.channel LIMIT 1)
        FROM apps s WHERE $2 OR app = $1
        UNION ALL SELECT app, (SELECT d.channel FROM delivery d WHERE d.app = s.app AND d.channel > s.channel
                               ORDER BY d.channel LIMIT 1)
        FROM channels s WHERE channel IS NOT NULL),
    prefixes (app, channel, stage) AS (
        SELECT app, channel, (SELECT d.stage FROM delivery d WHERE d.app = s.app AND d.channel = s.channel
                              ORDER BY d.stage LIMIT 1)
        FROM channels s
        UNION ALL SELECT app, channel, (SELECT d.stage FROM delivery d
                                        WHERE d.app = s.app AND d.channel = s.channel AND d.stage > s.stage
                                        ORDER BY d.stage LIMIT 1)
        FROM prefixes s WHERE stage IS NOT NULL)
    SELECT app, channel, stage FROM prefixes WHERE stage IS NOT NULL ORDER BY app, channel, stage";

impl Session {
    /// The prefixes of `app`, or of all apps, in the order of their apps. It reads about one index entry for each.
    pub async fn index_prefixes(&self, app: Option<&str>) -> Result<Vec<IndexPrefix>> {
        self.query(PREFIXES, vec![app.unwrap_or_default().into(), app.is_none().into()]).await
    }

    /// Up to `count` prefixes that have an open row whose trigger time had come by `time`.
    pub async fn prefixes_open_since(&self, time: Moment, count: usize) -> Result<Vec<IndexPrefix>> {
        let sql = format!(
            "SELECT app, channel, stage FROM ({PREFIXES}) s
             WHERE stage = 'OPEN' AND $3 >= (
                 SELECT d.trigger_time FROM delivery d WHERE d.app = s.app AND d.channel = s.channel AND d.stage = s.stage
                 ORDER BY d.trigger_time LIMIT 1)
             ORDER BY app, channel LIMIT $4"
        );
        self.query(&sql, vec!["".into(), true.into(), time.0.into(), (count as i64).into()]).await
    }
}
