//! Finds the groups that exist, each with its first and last trigger time.

use sea_orm::FromQueryResult;

use crate::store::{error::Result, session::Session};

#[derive(Clone, Debug, FromQueryResult)]
pub struct GroupSpan {
    pub name: String,
    pub app: String,
    /// Empty for the app's own.
    pub owner: String,
    pub first_trigger_time: i64,
    pub last_trigger_time: i64,
    pub is_paused: bool,
    /// Whether the search stopped before it had found every group. It is the same in every row.
    pub is_capped: bool,
}

/// $1 is the most groups to find, and $2 a time that is later than any. The search begins after the name $3, the app $4
/// and the owner $5. The groups of the $6 newest notifications are added.
///
/// SQLite seeks by a whole row value only if the right side holds no bare column, and only to "at or after".
const GROUPS: &str = "
    WITH RECURSIVE hops(id, step) AS (
        SELECT (SELECT id FROM notification WHERE group_name IS NOT NULL AND (group_name, app, owner, trigger_time) >= ($3, $4, $5, $2)
                ORDER BY group_name, app, owner, trigger_time, id LIMIT 1), 1
        UNION ALL
        SELECT (SELECT (SELECT n.id FROM notification n
                        WHERE n.group_name IS NOT NULL AND (n.group_name, n.app, n.owner, n.trigger_time)
                            >= (p.group_name || '', p.app || '', p.owner || '', $2)
                        ORDER BY n.group_name, n.app, n.owner, n.trigger_time, n.id LIMIT 1)
                FROM notification p WHERE p.id = hops.id), step + 1
        FROM hops WHERE id IS NOT NULL AND step <= $1)
    SELECT g.group_name AS name, g.app, g.owner, (SELECT count(id) > $1 FROM hops) AS is_capped,
        EXISTS (SELECT 1 FROM group_state s
                WHERE s.group_name = g.group_name AND s.app = g.app AND s.owner IN (g.owner, '*') AND s.paused) AS is_paused,
        (SELECT n.trigger_time FROM notification n WHERE n.group_name = g.group_name AND (n.app, n.owner) = (g.app, g.owner)
         ORDER BY n.group_name, n.app, n.owner, n.trigger_time LIMIT 1) AS first_trigger_time,
        (SELECT n.trigger_time FROM notification n WHERE n.group_name = g.group_name AND (n.app, n.owner) = (g.app, g.owner)
         ORDER BY n.group_name DESC, n.app DESC, n.owner DESC, n.trigger_time DESC LIMIT 1) AS last_trigger_time
    FROM (SELECT (SELECT group_name FROM notification WHERE id = hops.id) AS group_name,
                 (SELECT app FROM notification WHERE id = hops.id) AS app,
                 (SELECT owner FROM notification WHERE id = hops.id) AS owner
          FROM hops
          UNION
          SELECT * FROM (SELECT group_name, app, owner FROM notification ORDER BY id DESC LIMIT $6) AS newest) AS g
    WHERE g.group_name || '' <> ''";

/// A group's name, app and owner, by which groups are in order.
pub type GroupPlace = (String, String, String);

impl GroupSpan {
    pub fn place(&self) -> GroupPlace {
        (self.name.clone(), self.app.clone(), self.owner.clone())
    }
}

impl Session {
    /// The first `count` groups `after` a place or one more, and those of the `newest` notifications, in no order. It hops
    /// from each group to the next in their index, so that a group's size costs nothing.
    pub async fn group_spans(&self, after: GroupPlace, count: i64, newest: i64) -> Result<Vec<GroupSpan>> {
        let (name, app, owner) = after;
        self.query(GROUPS, vec![count.into(), i64::MAX.into(), name.into(), app.into(), owner.into(), newest.into()])
            .await
    }
}
