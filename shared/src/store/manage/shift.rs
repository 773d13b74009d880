//! Moves a group's PENDING notifications. A shift is not safe to repeat, so it is one transaction.

use sea_orm::{DatabaseTransaction, DbErr};

use super::{Group, group::CHUNK_ROWS};
use crate::{
    notification::{Alarm, Lane, Moment, NotificationId, Position, due_from},
    rules::{Period, Zone, ZonedWindow, check_range, check_recent},
    store::{SavedAnswer, Store, StoreError, saved_answers::save_with_change, sql::Column},
};

/// What a row's times depend on.
struct Timing {
    id: NotificationId,
    lane: Lane,
    trigger_time: Moment,
    due: Moment,
    /// Until it is shifted, only the end that its event sets.
    expire_time: Option<Moment>,
    zone: Zone,
    expires_after: Option<Period>,
    window: Option<ZonedWindow>,
}

impl Timing {
    /// Moves the row's times, and returns its alarm. Days are calendar days in the row's own zone.
    fn shift(&mut self, by: Period, now: Moment) -> Result<Alarm, String> {
        self.trigger_time = check_range(by.after(self.trigger_time, &self.zone).unwrap_or(Moment::MAX), now)?;
        if by.is_negative() && self.expires_after.is_none() {
            check_recent(self.trigger_time, now)?;
        }
        let own_expiry = self.expires_after.and_then(|lifetime| lifetime.after(self.trigger_time, &self.zone));
        self.expire_time = self.expire_time.into_iter().chain(own_expiry).min();
        // A move to later must not cut short the wait for a retry.
        let earliest = self.trigger_time.max(if by.is_negative() { now } else { self.due.max(now) });
        let due = due_from(earliest, self.window.as_ref(), self.expire_time, now);
        Ok(Alarm { at: Position { due, id: self.id }, lane: self.lane })
    }
}

impl Store {
    /// Returns the alarms to arm. If a new time is out of range, nothing moves and the reason is returned.
    /// `answer` is told how many have moved, and is saved with the change.
    pub async fn shift_group(
        &self,
        group: Group<'_>,
        by: Period,
        answer: impl FnOnce(usize) -> Option<SavedAnswer>,
    ) -> Result<Result<Vec<Alarm>, String>, StoreError> {
        self.patiently(async {
            let ids = self.members(&self.reader(), group, "'PENDING', 'SENDING'").await?;
            let tx = self.begin().await?;
            let mut all = Vec::with_capacity(ids.len());
            for chunk in ids.chunks(CHUNK_ROWS) {
                let mut rows = self.lock_pending(&tx, chunk).await?;
                let now = self.clock().now();
                match rows.iter_mut().map(|row| row.shift(by, now)).collect::<Result<Vec<_>, _>>() {
                    Ok(alarms) => {
                        self.write_times(&tx, &rows, &alarms).await?;
                        all.extend(alarms);
                    }
                    Err(reason) => return tx.rollback().await.map(|()| Err(reason)),
                }
            }
            save_with_change(&tx, answer(all.len())).await?;
            tx.commit().await.map(|()| Ok(all))
        })
        .await
    }

    async fn lock_pending(&self, tx: &DatabaseTransaction, ids: &[NotificationId]) -> Result<Vec<Timing>, DbErr> {
        // The lock is a statement of its own, so that the read sees any edit that it had to wait for.
        if self.is_postgres() {
            let mut sql = self.sql();
            let wanted = sql.among("id", ids.iter().copied());
            sql.execute(tx, format!("SELECT 1 FROM delivery WHERE {wanted} ORDER BY id FOR UPDATE")).await?;
        }
        let mut sql = self.sql();
        let text = format!(
            "SELECT d.id, d.destination, d.bulk, d.trigger_time, d.due,
                    CASE WHEN n.event_id IS NOT NULL THEN d.expire_time END, n.time_zone, n.expires_after, n.send_window
             FROM delivery d {} WHERE {} AND d.status = 'PENDING' ORDER BY d.id",
            sql.lookup("notification", "n", "n.id = d.id"),
            sql.among("d.id", ids.iter().copied())
        );
        sql.read(tx, text, |row| {
            Ok(Timing {
                id: row.id()?,
                lane: row.lane()?,
                trigger_time: row.time()?,
                due: row.time()?,
                expire_time: row.optional_time()?,
                zone: row.next::<String>()?.parse().map_err(DbErr::Type)?,
                expires_after: row
                    .next::<Option<String>>()?
                    .map(|text| text.parse())
                    .transpose()
                    .map_err(DbErr::Type)?,
                window: row.optional_json()?,
            })
        })
        .await
    }

    async fn write_times(&self, tx: &DatabaseTransaction, rows: &[Timing], alarms: &[Alarm]) -> Result<(), DbErr> {
        if rows.is_empty() {
            return Ok(());
        }
        let ids: Vec<NotificationId> = rows.iter().map(|row| row.id).collect();
        let trigger_times = || Column::time(rows, |row| row.trigger_time);

        let mut sql = self.sql();
        let keyed = sql.keyed("notification", &ids, [trigger_times()]);
        let text =
            format!("UPDATE notification SET trigger_time = {}, edited = TRUE {}", keyed.values[0], keyed.from_where);
        sql.execute(tx, text).await?;

        let mut sql = self.sql();
        let columns =
            [trigger_times(), Column::time(alarms, |alarm| alarm.at.due), Column::time(rows, |row| row.expire_time)];
        let keyed = sql.keyed("delivery", &ids, columns);
        let [trigger_time, due, expire_time] = &keyed.values;
        let text = format!(
            "UPDATE delivery SET trigger_time = {trigger_time}, due = {due}, expire_time = {expire_time}, misfire_time = NULL
             {} AND status = 'PENDING'",
            keyed.from_where
        );
        sql.execute(tx, text).await.map(drop)
    }
}
