//! Makes and confirms the notifications of schedules.

use std::collections::HashMap;

use sea_orm::{DatabaseTransaction, DbErr};
use tracing::error;
use uuid::Uuid;

use super::schedules::{SCHEDULE_COLUMNS, read_schedule};
use crate::{
    calendar::{CONFIRM_AFTER, LOOK_AHEAD},
    notification::{Alarm, Entry, Moment, NotificationId},
    store::{
        QUICK, SLOW, Saved, SavedAnswer, Store, StoreError,
        saved_answers::save_with_change,
        sql::{Cells, Column},
    },
};

/// Firings of one batch that share a moment with this many others are a campaign, and go as bulk.
const CROWD: usize = 100;
/// A batch ends early once its firings take this much memory.
const BATCH_BYTES: usize = 16 << 20;

/// Which of the duties on firings have something to do.
#[derive(Clone, Copy, Debug, Default)]
pub struct FiringWork {
    pub prepare: bool,
    pub confirm: bool,
    pub prune: bool,
}

/// What one call of a duty did.
#[derive(Debug, Default)]
pub struct Batch {
    pub rows: usize,
    /// The caller arms them.
    pub alarms: Vec<Alarm>,
}

/// Where a schedule stands after a batch.
struct Advanced {
    id: NotificationId,
    next_time: Option<Moment>,
    finish_time: Option<Moment>,
}

impl Store {
    /// One read of the first entry of each index, and all that idle schedules cost.
    pub async fn firing_work(&self, prune_before: Moment) -> Result<FiringWork, StoreError> {
        let firsts = [
            ("next_time", "schedule WHERE"),
            ("due", "delivery WHERE misfire_time IS NOT NULL AND"),
            ("finish_time", "schedule WHERE"),
            ("finish_time", "event WHERE"),
        ]
        .map(|(column, source)| format!("(SELECT min({column}) FROM {source} {column} >= 0)"));
        let now = self.clock().now();
        let read = |row: &mut Cells<'_>| {
            let mut is_before = |limit: Moment| row.optional_time().map(|first| first.is_some_and(|time| time < limit));
            let (prepare, confirm) = (is_before(now + LOOK_AHEAD)?, is_before(now - CONFIRM_AFTER)?);
            Ok(FiringWork { prepare, confirm, prune: is_before(prune_before)? || is_before(prune_before)? })
        };
        let text = format!("SELECT {}", firsts.join(", "));
        Ok(self.within(QUICK, self.sql().read(&self.reader(), text, read)).await?.pop().unwrap_or_default())
    }

    /// Advances up to `count` schedules whose next firing is near, and saves their firings with them.
    pub async fn prepare_firings(&self, count: usize) -> Result<Batch, StoreError> {
        self.within(SLOW, async {
            let tx = self.begin().await?;
            let (mut sql, now) = (self.sql(), self.clock().now());
            let text = format!(
                "SELECT {SCHEDULE_COLUMNS} FROM schedule WHERE next_time <= {} ORDER BY next_time LIMIT {} {}",
                sql.bind((now + LOOK_AHEAD).0),
                sql.bind(count as i64),
                sql.locking("FOR UPDATE SKIP LOCKED")
            );
            let (mut advanced, mut firings, mut bytes) = (Vec::new(), Vec::new(), 0);
            for row in sql.fetch(&tx, text).await? {
                let id = Cells::of(&row).id()?;
                match read_schedule(&mut Cells::of(&row)) {
                    Ok(mut schedule) => {
                        let made = schedule.advance(now);
                        bytes += made
                            .iter()
                            .map(|firing| size_of::<Entry>() + firing.notification.text_bytes())
                            .sum::<usize>();
                        firings.extend(made);
                        advanced.push(Advanced {
                            id,
                            next_time: schedule.next_time,
                            finish_time: schedule.finish_time,
                        });
                    }
                    // Left where it is, it would stand first in every batch.
                    Err(cause) => {
                        error!(schedule = %id, %cause, "a schedule cannot be read, and is passed over for a minute");
                        advanced.push(Advanced { id, next_time: Some(now + LOOK_AHEAD * 2), finish_time: None });
                    }
                }
                if bytes > BATCH_BYTES {
                    break;
                }
            }
            send_crowds_as_bulk(&mut firings);
            let alarms = self.insert_firings(&tx, firings).await?;
            self.save_advances(&tx, &mut advanced).await?;
            tx.commit().await?;
            Ok(Batch { rows: advanced.len(), alarms })
        })
        .await
    }

    /// Fires a schedule now, beside its series. `None` if there is no such schedule. `answer` is saved with the firing.
    pub async fn run_schedule(
        &self,
        id: Uuid,
        answer: impl FnOnce(&Entry) -> Option<SavedAnswer>,
    ) -> Result<Option<Entry>, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let Some(schedule) = self.schedule_in(&tx, id, "FOR UPDATE").await? else { return Ok(None) };
            let now = self.clock().now();
            let mut entries = [schedule.entry(now, now)];
            // Another firing may have this millisecond.
            while self.insert_in(&tx, &entries).await? != [Saved::Created] {
                entries[0].firing_time = entries[0].firing_time.map(|time| Moment(time.0 - 1));
            }
            save_with_change(&tx, answer(&entries[0])).await?;
            tx.commit().await?;
            Ok(entries.into_iter().next())
        })
        .await
    }

    /// Lifts the misfire deadlines of up to `count` firings whose time has come.
    /// One whose deadline has passed was missed, and gets it as its expiry.
    pub async fn confirm_firings(&self, count: usize) -> Result<usize, StoreError> {
        let (mut sql, now) = (self.sql(), self.clock().now());
        let come = format!(
            "SELECT id FROM delivery WHERE misfire_time IS NOT NULL AND due <= {} ORDER BY due LIMIT {} {}",
            sql.bind((now - CONFIRM_AFTER).0),
            sql.bind(count as i64),
            sql.locking("FOR UPDATE SKIP LOCKED")
        );
        let text = format!(
            "UPDATE delivery SET
                 misfire_time = NULL, expire_time = CASE WHEN misfire_time < {} THEN misfire_time ELSE expire_time END
             WHERE id {}",
            sql.bind(now.0),
            if self.is_postgres() { format!("= ANY(ARRAY({come}))") } else { format!("IN ({come})") }
        );
        Ok(self.within(SLOW, sql.execute(&self.writer(), text)).await? as usize)
    }

    /// Returns the alarms of those that are new. A unique index keeps out any that the schedule has had.
    pub(super) async fn insert_firings(
        &self,
        tx: &DatabaseTransaction,
        firings: Vec<Entry>,
    ) -> Result<Vec<Alarm>, DbErr> {
        let saved = self.insert_in(tx, &firings).await?;
        let created = firings.iter().zip(saved).filter(|(_, saved)| *saved == Saved::Created);
        Ok(created.map(|(firing, _)| firing.alarm()).collect())
    }

    async fn save_advances(&self, tx: &DatabaseTransaction, rows: &mut [Advanced]) -> Result<(), DbErr> {
        if rows.is_empty() {
            return Ok(());
        }
        rows.sort_by_key(|row| row.id);
        let ids: Vec<NotificationId> = rows.iter().map(|row| row.id).collect();
        let mut sql = self.sql();
        let columns = [Column::time(rows, |row| row.next_time), Column::time(rows, |row| row.finish_time)];
        let keyed = sql.keyed("schedule", &ids, columns);
        let [next_time, finish_time] = &keyed.values;
        let text =
            format!("UPDATE schedule SET next_time = {next_time}, finish_time = {finish_time} {}", keyed.from_where);
        sql.execute(tx, text).await.map(drop)
    }
}

fn send_crowds_as_bulk(firings: &mut [Entry]) {
    let mut crowds: HashMap<Moment, usize> = HashMap::new();
    for firing in &*firings {
        *crowds.entry(firing.alarm().at.due).or_default() += 1;
    }
    for firing in firings {
        firing.lane.bulk = crowds[&firing.alarm().at.due] >= CROWD;
    }
}
