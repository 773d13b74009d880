//! Finds the stretches of `delivery_by_stage` that hold rows, which is where each walk along it starts.

use sea_orm::{ConnectionTrait, DbErr};

use super::Store;

/// The rows of one app, on one channel, in one stage. The index has them in the order of their trigger times.
#[derive(Clone, Debug)]
pub struct Shelf {
    pub app: String,
    pub channel: String,
    pub stage: String,
}

impl Store {
    /// The shelves of `app`, or of all apps, in the order of their apps. It reads about one index entry for each.
    ///
    /// Each column takes hops of its own, since SQLite answers `(app, channel) > (…)` by reading all that are equal.
    pub(super) async fn shelves(&self, db: &impl ConnectionTrait, app: Option<&str>) -> Result<Vec<Shelf>, DbErr> {
        let mut sql = self.sql();
        let first = |column: &str, condition: &str| {
            format!("(SELECT d.{column} FROM delivery d WHERE {condition} ORDER BY d.{column} LIMIT 1)")
        };
        let apps = match app {
            Some(app) => format!("SELECT {}", sql.bind(app)),
            // The first hop compares too: SQLite drops an `IS NOT NULL` that always holds, and the index with it.
            None => format!(
                "SELECT {} UNION ALL SELECT {} FROM apps s WHERE app IS NOT NULL",
                first("app", "d.app > ''"),
                first("app", "d.app > s.app")
            ),
        };
        let text = format!(
            "WITH RECURSIVE apps (app) AS ({apps}),
             channels (app, channel) AS (
                 SELECT app, {} FROM apps s UNION ALL SELECT app, {} FROM channels s WHERE channel IS NOT NULL),
             shelves (app, channel, stage) AS (
                 SELECT app, channel, {} FROM channels s
                 UNION ALL SELECT app, channel, {} FROM shelves s WHERE stage IS NOT NULL)
             SELECT app, channel, stage FROM shelves WHERE stage IS NOT NULL ORDER BY app, channel, stage",
            first("channel", "d.app = s.app"),
            first("channel", "d.app = s.app AND d.channel > s.channel"),
            first("stage", "d.app = s.app AND d.channel = s.channel"),
            first("stage", "d.app = s.app AND d.channel = s.channel AND d.stage > s.stage")
        );
        sql.read(db, text, |row| Ok(Shelf { app: row.next()?, channel: row.next()?, stage: row.next()? })).await
    }
}
