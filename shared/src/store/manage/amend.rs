//! Changes a PENDING notification.
//!
//! The row lock settles a race with a claim. Every edit also rewrites the `delivery` row, which is how a claim that
//! began before the commit knows that the words it sees are old.

use sea_orm::{DatabaseTransaction, DbErr};

use crate::{
    notification::{Alarm, Entry, Moment, NotificationId, Progress, Status, Stored},
    store::{QUICK, Store, StoreError, sql::json},
};

pub enum Amended<E> {
    /// The caller arms the alarm.
    Changed(Box<Stored>, Alarm),
    NotPending(Status),
    Missing,
    Refused(E),
}

impl Store {
    /// Gives `change` the row under its lock, so that concurrent changes of different fields all hold.
    /// The row's identity, key and origin stay as they are, whatever `change` returns.
    pub async fn amend<E>(
        &self,
        id: NotificationId,
        change: impl FnOnce(&Stored) -> Result<Entry, E>,
    ) -> Result<Amended<E>, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let Some(old) = self.lock_row(&tx, id).await? else { return Ok(Amended::Missing) };
            if old.progress.status != Status::Pending {
                return Ok(Amended::NotPending(old.progress.status));
            }
            let new = match change(&old) {
                Ok(new) => Entry { request_hash: old.entry.request_hash, ..new },
                Err(refusal) => return Ok(Amended::Refused(refusal)),
            };
            // A change of wording does not cut short the wait after a failed attempt.
            let backing_off =
                old.progress.attempts > 0 && new.notification.trigger_time == old.entry.notification.trigger_time;
            let earliest = old.progress.due.filter(|_| backing_off).unwrap_or(new.notification.trigger_time);
            let (row, alarm) = self.rewrite(&tx, old, new, earliest, true).await?;
            tx.commit().await?;
            Ok(Amended::Changed(row.into(), alarm))
        })
        .await
    }

    /// Reads a row, which no one else can claim or change until `tx` ends.
    pub(in crate::store) async fn lock_row(
        &self,
        tx: &DatabaseTransaction,
        id: NotificationId,
    ) -> Result<Option<Stored>, DbErr> {
        if self.is_postgres() {
            let mut sql = self.sql();
            let text = format!("SELECT 1 FROM delivery WHERE id = {} FOR UPDATE", sql.bind(id.0));
            sql.execute(tx, text).await?;
        }
        Ok(self.find_in(tx, &[id]).await?.pop())
    }

    /// Gives `old`, which is locked and PENDING, the fields of `new` and an attempt no sooner than `earliest`.
    /// `is_edit` says that those fields are no longer the ones that `new.request_hash` stands for.
    pub(super) async fn rewrite(
        &self,
        tx: &DatabaseTransaction,
        Stored { entry: old, progress }: Stored,
        mut new: Entry,
        earliest: Moment,
        is_edit: bool,
    ) -> Result<(Stored, Alarm), DbErr> {
        (new.notification.id, new.notification.key) = (old.notification.id, old.notification.key);
        (new.notification.app, new.notification.owner) = (old.notification.app, old.notification.owner);
        new.create_time = old.create_time;
        (new.schedule_id, new.firing_time, new.event_id) = (old.schedule_id, old.firing_time, old.event_id);
        new.notification.traceparent = new.notification.traceparent.or(old.notification.traceparent);
        if old.event_id.is_some() {
            // No edit of one reminder lets it outlast its event.
            let ends = [old.notification.expire_time, new.notification.expire_time];
            new.notification.expire_time = ends.into_iter().flatten().min();
        }
        let now = self.clock().now();
        let mut alarm = new.alarm_from(earliest.max(now));
        alarm.at.due = alarm.at.due.max(now);

        let fields = &new.notification;
        let mut sql = self.sql();
        let columns = [
            ("trigger_time", sql.bind(fields.trigger_time.0)),
            ("group_name", sql.bind(fields.group.clone())),
            ("channel", sql.bind(fields.channel.clone())),
            ("recipient", sql.bind(fields.to.clone())),
            ("title", sql.bind(fields.title.clone())),
            ("content", sql.bind(fields.content.clone())),
            ("data", sql.bind(fields.data.clone())),
            ("token_access", sql.bind(new.token_access.as_column().map(String::from))),
            ("channel_is_default", sql.bind(new.defaulted.channel)),
            ("zone_is_default", sql.bind(new.defaulted.zone)),
            ("edited", sql.bind(is_edit)),
            ("time_zone", sql.bind(new.time_zone.clone())),
            ("expires_after", sql.bind(new.expires_after.clone())),
            ("send_window", sql.bind(new.window.as_ref().map(json))),
            ("max_attempts", sql.bind(new.max_attempts)),
            ("request_hash", sql.bind(new.request_hash)),
            ("traceparent", sql.bind(fields.traceparent.clone())),
        ];
        let text = format!("UPDATE notification SET {} WHERE id = {}", assignments(&columns), sql.bind(fields.id.0));
        sql.execute(tx, text).await?;

        let mut sql = self.sql();
        let columns = [
            ("destination", sql.bind(new.lane.destination.0)),
            ("bulk", sql.bind(new.lane.bulk)),
            ("channel", sql.bind(fields.channel.clone())),
            ("trigger_time", sql.bind(fields.trigger_time.0)),
            ("due", sql.bind(alarm.at.due.0)),
            ("expire_time", sql.bind(fields.expire_time.map(|time| time.0))),
            ("misfire_time", "NULL".into()),
        ];
        let (columns, id) = (assignments(&columns), sql.bind(fields.id.0));
        sql.execute(tx, format!("UPDATE delivery SET {columns} WHERE id = {id} AND status = 'PENDING'")).await?;
        Ok((Stored { entry: new, progress: Progress { due: Some(alarm.at.due), ..progress } }, alarm))
    }
}

fn assignments(columns: &[(&str, String)]) -> String {
    columns.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}
