//! Counts, cancels and retries a group.
//!
//! A cancel or a retry is safe to repeat, so it commits a chunk at a time and keeps no one else waiting.

use std::collections::BTreeMap;

use sea_orm::{ConnectionTrait, DbErr};

use super::Scoped;
use crate::{
    notification::{Alarm, NotificationId, Status},
    store::{Cancelled, QUICK, Replay, Store, StoreError},
};

pub(super) const CHUNK_ROWS: usize = 1000;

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
    /// The rows of an unfinished batch have no delivery, and do not count.
    pub async fn count_group(&self, group: Scoped<'_>) -> Result<GroupCounts, StoreError> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT d.status, d.lateness, count(*) FROM notification n {} WHERE {} GROUP BY 1, 2 HAVING count(d.id) > 0",
            sql.lookup("delivery", "d", "d.id = n.id"),
            group.condition(&mut sql, "group_name")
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

    pub async fn cancel_group(&self, group: Scoped<'_>) -> Result<GroupCancelled, StoreError> {
        let ids = self.patiently(self.members(&self.reader(), group, "'PENDING', 'SENDING', 'FAILED'")).await?;
        let mut total = GroupCancelled::default();
        for chunk in ids.chunks(CHUNK_ROWS) {
            for (_, cancelled) in self.within(QUICK, self.cancel_in(&self.writer(), chunk)).await? {
                *if cancelled == Cancelled::Stopped { &mut total.stopped } else { &mut total.uncertain } += 1;
            }
        }
        Ok(total)
    }

    /// Retries the FAILED ones, hands each committed chunk's alarms to `arm`, and returns how many.
    pub async fn retry_group(&self, group: Scoped<'_>, arm: impl Fn(Vec<Alarm>)) -> Result<usize, StoreError> {
        let ids = self.patiently(self.members(&self.reader(), group, "'FAILED'")).await?;
        let mut total = 0;
        for chunk in ids.chunks(CHUNK_ROWS) {
            let replays: Vec<Replay> = chunk.iter().map(|id| Replay { id: *id, attempts: None }).collect();
            let alarms = self.retry(&replays).await?;
            total += alarms.len();
            arm(alarms);
        }
        Ok(total)
    }

    /// Sorted, because every statement takes its row locks in the order of ids.
    pub(super) async fn members(
        &self,
        db: &impl ConnectionTrait,
        group: Scoped<'_>,
        statuses: &'static str,
    ) -> Result<Vec<NotificationId>, DbErr> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT n.id FROM notification n
             WHERE {} AND (SELECT d.status FROM delivery d WHERE d.id = n.id) IN ({statuses})",
            group.condition(&mut sql, "group_name")
        );
        let mut ids = sql.read(db, text, |row| row.id()).await?;
        ids.sort_unstable();
        Ok(ids)
    }
}
