//! Counts a group by status and lateness.
//!
//! The rows that an app writes in bulk are counted by triggers as they change, so a campaign of any size is read from a
//! few rows. The others may be in a group for each order, and are counted one by one when they are asked for.

use std::collections::{BTreeMap, HashMap};

use sea_orm::{DbErr, FromQueryResult};

use super::members::Group;
use crate::{
    domain::{Notification, Status, short_hash},
    store::{error::Result, handle::Store, session::Session},
};

/// A write must have this many rows of a group for the triggers to count them.
const MIN_COUNTED: usize = 10;

#[derive(Clone, Debug, Default)]
pub struct GroupCounts {
    by_status: BTreeMap<Status, u64>,
    /// How many were sent with each lateness, in milliseconds.
    pub by_lateness: BTreeMap<i64, u64>,
}

#[derive(FromQueryResult)]
struct CountRow {
    /// A SENT row has a lateness and no other has, so one value tells both.
    state: String,
    count: i64,
}

impl GroupCounts {
    pub fn of(&self, statuses: &[Status]) -> u64 {
        statuses.iter().filter_map(|status| self.by_status.get(status)).sum()
    }

    fn add(mut self, rows: Vec<CountRow>) -> Result<Self> {
        for CountRow { state, count } in rows.into_iter().filter(|row| row.count > 0) {
            let lateness: Option<i64> = state.parse().ok();
            let status = if lateness.is_some() { Status::Sent } else { state.parse().map_err(DbErr::Type)? };
            *self.by_status.entry(status).or_default() += count.unsigned_abs();
            if let Some(lateness) = lateness {
                *self.by_lateness.entry(lateness).or_default() += count.unsigned_abs();
            }
        }
        Ok(self)
    }
}

/// Gives the `count_key` of each of `rows`, which are written together.
pub(in crate::store) fn count_keys<'a>(rows: &'a [Notification]) -> impl Fn(&Notification) -> Option<i64> + 'a {
    fn group_of(row: &Notification) -> Option<(&str, &str)> {
        Some((row.app.as_str(), row.group.as_deref()?)).filter(|_| row.owner.is_empty())
    }
    let mut sizes: HashMap<(&str, &str), usize> = HashMap::new();
    rows.iter().filter_map(group_of).for_each(|group| *sizes.entry(group).or_default() += 1);
    let large = sizes.into_iter().filter(|(_, size)| *size >= MIN_COUNTED);
    let keys: HashMap<(&str, &str), i64> = large.map(|((app, name), _)| ((app, name), count_key(app, name))).collect();
    move |row| keys.get(&group_of(row)?).copied()
}

/// It is stored, so its form must not change.
fn count_key(app: &str, name: &str) -> i64 {
    short_hash(format!("{app}\0{name}").as_bytes())
}

impl Session {
    /// Use it in a snapshot. With `for_token`, notifications that a browser token may not see are left out.
    pub async fn count_group(&self, group: Group<'_>, for_token: bool) -> Result<GroupCounts> {
        self.add_uncounted(group, for_token, self.kept_counts(group).await?).await
    }

    /// The part of [`Self::count_group`] whose work grows with the group.
    pub async fn add_uncounted(&self, group: Group<'_>, for_token: bool, counts: GroupCounts) -> Result<GroupCounts> {
        let sql = format!(
            "SELECT (SELECT coalesce(CAST(lateness AS TEXT), status) FROM delivery WHERE id = notification.id) AS state,
                    count(*) AS count
             FROM notification WHERE group_name || '' <> '' AND NOT counted AND group_name || '' = $1 AND app = $2
                 AND (token_access IS NOT NULL OR NOT $3) {} GROUP BY 1",
            group.owner.map_or("", |_| "AND owner = $4")
        );
        let values =
            [group.name.into(), group.app.into(), for_token.into()].into_iter().chain(group.owner.map(Into::into));
        counts.add(self.slow_query(&sql, values.collect()).await?)
    }

    /// The other part.
    pub async fn kept_counts(&self, group: Group<'_>) -> Result<GroupCounts> {
        const SQL: &str = "SELECT CASE status WHEN 'SENT' THEN CAST(lateness AS TEXT) ELSE status END AS state,
                CAST(sum(count) AS BIGINT) AS count
            FROM (SELECT * FROM group_count WHERE count_key = $1
                  UNION ALL SELECT * FROM group_count_change WHERE count_key = $1) kept GROUP BY status, lateness";
        if group.owner.is_some_and(|owner| !owner.is_empty()) {
            return Ok(GroupCounts::default());
        }
        GroupCounts::default().add(self.query(SQL, vec![count_key(group.app, group.name).into()]).await?)
    }
}

impl Store {
    /// Sums up the changes of counts, which keeps a count quick to read.
    pub async fn fold_group_counts(&self) -> Result<()> {
        let Session { backend, db, .. } = self.writer();
        backend.fold_group_counts(&db).await
    }
}
