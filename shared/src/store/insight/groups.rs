//! Finds groups. They have no table: a group is a label on its rows.

use super::{Capped, Whose};
use crate::{
    notification::Moment,
    store::{QUICK, Store, StoreError, abreast::EXISTS},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupSpan {
    pub name: String,
    pub app: String,
    /// Empty for the app's own.
    pub owner: String,
    pub first_trigger_time: Moment,
    pub last_trigger_time: Moment,
}

impl Store {
    /// Up to `most` groups, found by jumping from each to the next in their index, so that a group's size costs
    /// nothing. In case there are more, the groups of the `most` newest notifications are added.
    pub async fn group_spans(&self, whose: Whose<'_>, most: i64) -> Result<Capped<Vec<GroupSpan>>, StoreError> {
        const FIRST: &str = "ORDER BY n.group_name, n.app, n.owner, n.trigger_time, n.id LIMIT 1";
        let mut sql = self.sql();
        let (most, never) = (sql.bind(most), sql.bind(Moment::MAX.0));
        let end = |order: &str| {
            format!(
                "(SELECT n.trigger_time FROM notification n
                  WHERE n.group_name = g.group_name AND (n.app, n.owner) = (g.app, g.owner) AND {EXISTS}
                  ORDER BY n.group_name {order}, n.app {order}, n.owner {order}, n.trigger_time {order} LIMIT 1)"
            )
        };
        let walked = sql.lookup("notification", "n", "n.id = walk.id");
        // SQLite seeks by a whole row value only if the right side holds no bare column, and only to "at or after".
        let text = format!(
            "WITH RECURSIVE walk(id, step) AS (
                 SELECT (SELECT n.id FROM notification n WHERE n.group_name > '' {FIRST}), 1
                 UNION ALL
                 SELECT (SELECT (SELECT n.id FROM notification n
                                 WHERE n.group_name IS NOT NULL AND (n.group_name, n.app, n.owner, n.trigger_time)
                                     >= (p.group_name || '', p.app || '', p.owner || '', {never}) {FIRST})
                         FROM notification p WHERE p.id = walk.id), step + 1
                 FROM walk WHERE id IS NOT NULL AND step <= {most})
             SELECT g.group_name, g.app, g.owner, {}, {}, (SELECT count(id) > {most} FROM walk)
             FROM (SELECT group_name, app, owner FROM walk {walked}
                   UNION
                   SELECT * FROM (SELECT group_name, app, owner FROM notification ORDER BY id DESC LIMIT {most}) AS newest
                  ) AS g
             WHERE g.group_name || '' <> ''",
            end("ASC"),
            end("DESC")
        );
        let db = self.reader();
        let rows = sql.read(&db, text, |row| {
            let (name, app, owner) = (row.next()?, row.next()?, row.next()?);
            // A group that only an unfinished batch names has no times.
            let times = row.optional_time()?.zip(row.optional_time()?);
            let span = times.map(|(first, last)| GroupSpan {
                name,
                app,
                owner,
                first_trigger_time: first,
                last_trigger_time: last,
            });
            Ok((span, row.next::<bool>()?))
        });
        let rows = self.within(QUICK, rows).await?;
        let capped = rows.first().is_some_and(|(_, capped)| *capped);
        let is_wanted = |span: &GroupSpan| {
            whose.app.is_none_or(|app| app == span.app) && whose.owner.is_none_or(|owner| owner == span.owner)
        };
        Ok(Capped { value: rows.into_iter().filter_map(|(span, _)| span).filter(is_wanted).collect(), capped })
    }
}
