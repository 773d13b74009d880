//! Finds the apps and channels that have rows, which is where each walk along `delivery_by_stage` starts.

use sea_orm::DbErr;

use super::Store;

/// The rows of one app on one channel.
#[derive(Clone, Debug)]
pub struct Source {
    pub app: String,
    pub channel: String,
}

impl Store {
    /// The sources of `app`, or of all apps, that have a row in `stage`, or in any.
    ///
    /// It hops through the index, and reads one entry for each. Apps and channels take separate hops, since SQLite
    /// answers `(app, channel) > (…)` by reading all that are equal.
    pub(super) async fn sources(&self, app: Option<&str>, stage: Option<&str>) -> Result<Vec<Source>, DbErr> {
        let mut sql = self.sql();
        let first = |column: &str, condition: &str| {
            format!("(SELECT d.{column} FROM delivery d WHERE {condition} ORDER BY d.{column} LIMIT 1)")
        };
        let apps = match app {
            Some(app) => format!("SELECT {}", sql.bind(app)),
            // The first hop compares too: SQLite drops an `IS NOT NULL` that always holds, and the index with it.
            None => format!(
                "SELECT {} UNION ALL SELECT {} FROM apps WHERE name IS NOT NULL",
                first("app", "d.app > ''"),
                first("app", "d.app > name")
            ),
        };
        let witness = match stage {
            Some(stage) => {
                let in_stage = format!("d.app = s.app AND d.channel = s.channel AND d.stage = {}", sql.bind(stage));
                first("trigger_time", &in_stage)
            }
            None => "channel".into(),
        };
        let text = format!(
            "WITH RECURSIVE apps (name) AS ({apps}), sources (app, channel) AS (
                 SELECT name, {} FROM apps UNION ALL SELECT app, {} FROM sources s WHERE channel IS NOT NULL)
             SELECT app, channel FROM sources s WHERE {witness} IS NOT NULL ORDER BY app, channel",
            first("channel", "d.app = name"),
            first("channel", "d.app = s.app AND d.channel > s.channel")
        );
        sql.read(&self.reader(), text, |row| Ok(Source { app: row.next()?, channel: row.next()? })).await
    }
}
