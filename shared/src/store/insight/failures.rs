//! FAILED rows, by what they have in common.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{Capped, Whose};
use crate::{
    notification::{DestinationId, Moment, NotificationId, Status},
    store::{QUICK, Shelf, Store, StoreError},
};

/// However many shelves share the bound, each has this many rows read.
const LEAST_PER_SHELF: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub code: String,
    pub channel: String,
    pub destination: DestinationId,
}

#[derive(Clone, Debug)]
pub struct FailedRow {
    pub id: NotificationId,
    pub trigger_time: Moment,
    pub finish_time: Moment,
    pub owner: String,
    pub cause: Cause,
}

#[derive(Clone, Debug)]
pub struct FailureGroup {
    pub count: i64,
    pub first_time: Moment,
    /// The one that failed last.
    pub last: FailedRow,
}

impl Whose<'_> {
    /// An owner is in no index beside the stage, so rows are read by shelf and sifted with this.
    pub fn owns(&self, row: &FailedRow) -> bool {
        self.owner.is_none_or(|owner| owner == row.owner)
    }
}

impl Store {
    /// Groups about `most` FAILED rows, largest group first. The shelves share that bound, and each gives its latest.
    pub async fn failure_groups(&self, whose: Whose<'_>, most: usize) -> Result<Capped<Vec<FailureGroup>>, StoreError> {
        let shelves = self.shelves_with_failures(whose).await?;
        let mut unfinished: Vec<(Shelf, Option<FailedRow>)> = shelves.into_iter().map(|shelf| (shelf, None)).collect();
        let (mut groups, mut left) = (BTreeMap::<Cause, FailureGroup>::new(), most);
        while left > 0 && !unfinished.is_empty() {
            let share = (left / unfinished.len()).max(LEAST_PER_SHELF);
            for (shelf, after) in std::mem::take(&mut unfinished) {
                let mut rows = self.failed_rows(&shelf, after.as_ref(), share + 1).await?;
                if rows.len() > share {
                    rows.truncate(share);
                    unfinished.push((shelf, rows.last().cloned()));
                }
                left = left.saturating_sub(rows.len());
                rows.into_iter().filter(|row| whose.owns(row)).for_each(|row| tally(&mut groups, row));
            }
        }
        let mut groups: Vec<FailureGroup> = groups.into_values().collect();
        groups.sort_by_key(|group| Reverse((group.count, group.last.finish_time)));
        Ok(Capped { value: groups, capped: !unfinished.is_empty() })
    }

    /// Where to look for `whose` FAILED rows.
    pub async fn shelves_with_failures(&self, whose: Whose<'_>) -> Result<Vec<Shelf>, StoreError> {
        let mut shelves = self.within(QUICK, self.shelves(&self.reader(), whose.app)).await?;
        shelves.retain(|shelf| shelf.stage == Status::Failed.as_str());
        Ok(shelves)
    }

    /// The next `count` of a shelf's FAILED rows after `after`, latest trigger time first.
    pub async fn failed_rows(
        &self,
        shelf: &Shelf,
        after: Option<&FailedRow>,
        count: usize,
    ) -> Result<Vec<FailedRow>, StoreError> {
        let mut sql = self.sql();
        let (app, channel, count) = (sql.bind(&shelf.app), sql.bind(&shelf.channel), sql.bind(count as i64));
        let onward = after.map_or(String::new(), |row| {
            format!("AND (trigger_time, id) < ({}, {})", sql.bind(row.trigger_time.0), sql.bind(row.id.0))
        });
        // Subqueries, because a join may be planned as a scan of the whole other table.
        let text = format!(
            "SELECT d.id, d.trigger_time, d.finish_time,
                    (SELECT owner FROM notification WHERE id = d.id),
                    coalesce((SELECT code FROM attempt WHERE notification_id = d.id AND number = d.attempts), ''), d.destination
             FROM delivery d WHERE app = {app} AND channel = {channel} AND stage = 'FAILED' {onward}
             ORDER BY trigger_time DESC, id DESC LIMIT {count}"
        );
        let db = self.reader();
        let rows = sql.read(&db, text, |row| {
            Ok(FailedRow {
                id: row.id()?,
                trigger_time: row.time()?,
                finish_time: row.time()?,
                owner: row.next()?,
                cause: Cause {
                    code: row.next()?,
                    channel: shelf.channel.clone(),
                    destination: DestinationId(row.next()?),
                },
            })
        });
        self.within(QUICK, rows).await
    }
}

fn tally(groups: &mut BTreeMap<Cause, FailureGroup>, row: FailedRow) {
    let first = || FailureGroup { count: 0, first_time: row.finish_time, last: row.clone() };
    let group = groups.entry(row.cause.clone()).or_insert_with(first);
    group.count += 1;
    group.first_time = group.first_time.min(row.finish_time);
    if row.finish_time > group.last.finish_time {
        group.last = row;
    }
}
