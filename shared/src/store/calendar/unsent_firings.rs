//! Applies an edit, a pause or the deletion of a schedule to those of its firings that could still be sent.

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};
use uuid::Uuid;

use crate::{
    calendar::{LOOK_AHEAD, Schedule, Timing},
    notification::{Alarm, Moment, NotificationId},
    store::{Store, insert::ROWS_PER_STATEMENT},
};

/// Conditions on `delivery`.
pub(super) const WAITING: &str = "status IN ('PENDING', 'SENDING')";
pub(super) const UNSENT: &str = "status IN ('PENDING', 'SENDING', 'FAILED')";
const UNTOUCHED: &str = "status = 'PENDING' AND attempts = 0 \
    AND trigger_time = (SELECT firing_time FROM notification WHERE notification.id = delivery.id)";

/// A schedule's unsent firings up to a time before which it will make no more.
///
/// A fast schedule has millions of finished firings. They are searched before the transaction begins, so that SQLite's
/// other writers do not wait for the search.
pub(super) struct OlderFirings {
    schedule: Uuid,
    until: Moment,
    ids: Vec<NotificationId>,
}

impl Store {
    pub(super) async fn older_firings(&self, schedule: Uuid) -> Result<OlderFirings, DbErr> {
        let (db, now) = (self.reader(), self.clock().now());
        let mut sql = self.sql();
        let text = format!("SELECT next_time FROM schedule WHERE id = {}", sql.bind(schedule));
        let next = sql.read(&db, text, |row| row.optional_time()).await?.pop().flatten();
        // The margin covers a firing that is run by hand meanwhile, on a process whose clock is a little behind.
        let until = next.map_or(now, |next| next.min(now)) - LOOK_AHEAD;
        Ok(OlderFirings { schedule, until, ids: self.firings_between(&db, schedule, Moment(0), until).await? })
    }

    /// Cancels the firings after `now` that nobody has touched, and frees their times to be prepared again.
    ///
    /// One that a consumer claims first, or that its user has cancelled or moved, keeps its time, and so is not made twice.
    pub(super) async fn take_back_firings(&self, tx: &DatabaseTransaction, id: Uuid, now: Moment) -> Result<(), DbErr> {
        let coming = self.firings_between(tx, id, now, Moment::MAX).await?;
        let ids = self.lock_deliveries(tx, &coming, UNTOUCHED).await?;
        self.cancel_in(tx, &ids).await?;
        let mut sql = self.sql();
        let text = format!("UPDATE notification SET firing_time = NULL WHERE {}", sql.among("id", ids));
        sql.execute(tx, text).await.map(drop)
    }

    /// Cancels the firings that wait for the window of `before`, where a newer firing will now join them at the same
    /// opening. [`Timing::after`] would have left those out.
    pub(super) async fn cancel_overtaken_firings(
        &self,
        tx: &DatabaseTransaction,
        older: &OlderFirings,
        schedule: &Schedule,
        before: &Timing,
        now: Moment,
    ) -> Result<(), DbErr> {
        let Some(next) = schedule.definition.timing.after(now).filter(|_| before.window.is_some()) else {
            return Ok(());
        };
        let waiting = format!("{UNTOUCHED} AND trigger_time <= {0} AND due > {0}", now.0);
        let rows = self.find_in(tx, &self.lock_firings(tx, older, &waiting).await?).await?;
        let overtaken = rows.iter().map(|row| &row.entry.notification).filter(|firing| {
            let time = firing.trigger_time;
            before.after(Moment(time.0 - 1)) == Some(time) && next <= schedule.entry(time, now).alarm().at.due
        });
        self.cancel_in(tx, &overtaken.map(|firing| firing.id).collect::<Vec<_>>()).await.map(drop)
    }

    /// Gives the unsent firings the fields that were edited since `before`, and returns the alarms to arm.
    pub(super) async fn edit_firings(
        &self,
        tx: &DatabaseTransaction,
        older: &OlderFirings,
        schedule: &Schedule,
        before: &Schedule,
        now: Moment,
    ) -> Result<Vec<Alarm>, DbErr> {
        let mut alarms = Vec::new();
        for ids in self.lock_firings(tx, older, UNSENT).await?.chunks(ROWS_PER_STATEMENT) {
            let edits = self.find_in(tx, ids).await?.into_iter().map(|row| {
                let edited = schedule.carry_edit_to(&row.entry, before);
                (row, edited)
            });
            alarms.append(&mut self.reword(tx, edits.collect(), now).await?);
        }
        Ok(alarms)
    }

    /// Cancels every firing that meets `guard`, whatever its time.
    pub(super) async fn cancel_firings(
        &self,
        tx: &DatabaseTransaction,
        older: &OlderFirings,
        guard: &str,
    ) -> Result<(), DbErr> {
        self.cancel_in(tx, &self.lock_firings(tx, older, guard).await?).await.map(drop)
    }

    async fn lock_firings(
        &self,
        tx: &DatabaseTransaction,
        older: &OlderFirings,
        guard: &str,
    ) -> Result<Vec<NotificationId>, DbErr> {
        let newer = self.firings_between(tx, older.schedule, older.until, Moment::MAX).await?;
        self.lock_deliveries(tx, &[older.ids.as_slice(), &newer].concat(), guard).await
    }

    /// The unsent firings that were planned for later than `after`, and no later than `until`.
    async fn firings_between(
        &self,
        db: &impl ConnectionTrait,
        schedule: Uuid,
        after: Moment,
        until: Moment,
    ) -> Result<Vec<NotificationId>, DbErr> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT id FROM notification n WHERE schedule_id = {} AND firing_time > {} AND firing_time <= {}
             AND (SELECT {UNSENT} FROM delivery d WHERE d.id = n.id)",
            sql.bind(schedule),
            sql.bind(after.0),
            sql.bind(until.0)
        );
        sql.read(db, text, |row| row.id()).await
    }

    /// Those of `ids` that meet `guard`. No consumer can claim them until `tx` ends.
    pub(super) async fn lock_deliveries(
        &self,
        tx: &DatabaseTransaction,
        ids: &[NotificationId],
        guard: &str,
    ) -> Result<Vec<NotificationId>, DbErr> {
        let mut sql = self.sql();
        let (wanted, lock) = (sql.among("id", ids.iter().copied()), sql.locking("FOR UPDATE"));
        let text = format!("SELECT id FROM delivery WHERE {wanted} AND {guard} ORDER BY id {lock}");
        sql.read(tx, text, |row| row.id()).await
    }
}
