//! Counts, cancels and retries a group.
//!
//! A cancel or a retry is safe to repeat, so it commits a chunk at a time and keeps no one else waiting.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DbErr};

use crate::{
    notification::{NotificationId, Status},
    store::{Cancelled, QUICK, Replay, Retried, Store, StoreError, sql::Sql},
};

pub(super) const CHUNK_ROWS: usize = 1000;

/// A group's name means something only within its app and owner.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    pub app: &'a str,
    /// `None` joins the groups of this name of the app and of all its owners.
    pub owner: Option<&'a str>,
    pub name: &'a str,
}

impl Group<'_> {
    /// A condition on the table `n`, which is `notification` or `schedule`, that only its index by group can serve.
    pub(in crate::store) fn condition(self, sql: &mut Sql) -> String {
        let (name, app) = (sql.bind(self.name), sql.bind(self.app));
        let of_owner = self.owner.map_or(String::new(), |owner| format!("AND n.owner = {}", sql.bind(owner)));
        format!("n.group_name = {name} AND n.app = {app} {of_owner}")
    }
}

/// A group of the same name that a caller who named no owner, or no app, has likely meant too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Namesake {
    OfOwner,
    InApp(String),
}

#[derive(Clone, Debug, Default)]
pub struct GroupCounts {
    pub by_status: BTreeMap<Status, u64>,
    /// How many were sent with each lateness, in milliseconds.
    pub by_lateness: BTreeMap<i64, u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct GroupCancelled {
    /// Never sent, and never will be.
    pub stopped: u64,
    /// No further attempt is made, but one is under way or had an unknown outcome.
    pub uncertain: u64,
}

impl Store {
    /// The rows of an unfinished batch have no delivery, and do not count. Nor, `for_token`, do private ones.
    pub async fn count_group(&self, group: Group<'_>, for_token: bool) -> Result<GroupCounts, StoreError> {
        let mut sql = self.sql();
        let visible = if for_token { "AND n.token_access IS NOT NULL" } else { "" };
        let text = format!(
            "SELECT d.status, d.lateness, count(*) FROM notification n {} WHERE {} {visible}
             GROUP BY 1, 2 HAVING count(d.id) > 0",
            sql.lookup("delivery", "d", "d.id = n.id"),
            group.condition(&mut sql)
        );
        let db = self.reader();
        let rows = sql.read(&db, text, |row| Ok((row.status()?, row.next::<Option<i64>>()?, row.next::<i64>()?)));
        let mut counts = GroupCounts::default();
        for (status, lateness, count) in self.patiently(rows).await? {
            *counts.by_status.entry(status).or_default() += count.unsigned_abs();
            if let Some(lateness) = lateness {
                *counts.by_lateness.entry(lateness).or_default() += count.unsigned_abs();
            }
        }
        Ok(counts)
    }

    /// Looks for unsent notifications that a change of `group` would pass over although they have its name.
    ///
    /// With `among_owners`, those that the app made for an owner always count. What tokens made counts only if `group`
    /// is empty, or any user could block the app's changes. With `among_apps`, so do other apps' if it is empty.
    pub async fn namesake(
        &self,
        group: Group<'_>,
        among_owners: bool,
        among_apps: bool,
    ) -> Result<Option<Namesake>, StoreError> {
        const UNSENT: &str = "(SELECT d.status FROM delivery d WHERE d.id = n.id) IN ('PENDING', 'SENDING', 'FAILED')";
        let mut sql = self.sql();
        let (members, name, app) = (group.condition(&mut sql), sql.bind(group.name), sql.bind(group.app));
        let is_empty = format!("NOT EXISTS (SELECT 1 FROM notification n WHERE {members})");
        let first = |condition: String| {
            format!(
                "(SELECT n.app FROM notification n WHERE n.group_name = {name} AND {condition} AND {UNSENT} LIMIT 1)"
            )
        };
        let text = format!(
            "SELECT CASE WHEN {among_owners} THEN {} END, CASE WHEN {among_apps} AND {is_empty} THEN {} END",
            first(format!("n.app = {app} AND n.owner > '' AND (coalesce(n.token_access, '') <> 'own' OR {is_empty})")),
            first(format!("n.app <> {app}"))
        );
        let db = self.reader();
        let found = sql.read(&db, text, |row| {
            let (of_owner, in_app): (Option<String>, Option<String>) = (row.next()?, row.next()?);
            Ok(of_owner.map(|_| Namesake::OfOwner).or(in_app.map(Namesake::InApp)))
        });
        Ok(self.patiently(found).await?.pop().flatten())
    }

    pub async fn cancel_group(&self, group: Group<'_>) -> Result<GroupCancelled, StoreError> {
        let ids = self.patiently(self.members(&self.reader(), group, "'PENDING', 'SENDING', 'FAILED'")).await?;
        let mut total = GroupCancelled::default();
        for chunk in ids.chunks(CHUNK_ROWS) {
            for (_, cancelled) in self.within(QUICK, self.cancel_in(&self.writer(), chunk)).await? {
                *if cancelled == Cancelled::Stopped { &mut total.stopped } else { &mut total.uncertain } += 1;
            }
        }
        Ok(total)
    }

    /// Retries the FAILED ones, and tells `committed` of each chunk.
    pub async fn retry_group(&self, group: Group<'_>, mut committed: impl FnMut(Retried)) -> Result<(), StoreError> {
        let ids = self.patiently(self.members(&self.reader(), group, "'FAILED'")).await?;
        for chunk in ids.chunks(CHUNK_ROWS) {
            let replays: Vec<Replay> = chunk.iter().map(|id| Replay { id: *id, attempts: None }).collect();
            committed(self.retry(&replays, false).await?);
        }
        Ok(())
    }

    /// Sorted, because every statement takes its row locks in the order of ids.
    pub(super) async fn members(
        &self,
        db: &impl ConnectionTrait,
        group: Group<'_>,
        statuses: &'static str,
    ) -> Result<Vec<NotificationId>, DbErr> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT n.id FROM notification n
             WHERE {} AND (SELECT d.status FROM delivery d WHERE d.id = n.id) IN ({statuses})",
            group.condition(&mut sql)
        );
        let mut ids = sql.read(db, text, |row| row.id()).await?;
        ids.sort_unstable();
        Ok(ids)
    }
}
