//! Gives the notifications of a schedule or an event new fields, and keeps their place in line.

use sea_orm::{DatabaseTransaction, DbErr};

use super::{
    Store,
    sql::{Column, json},
};
use crate::notification::{Alarm, Entry, Moment, NotificationId, Position, Status, Stored, due_from};

impl Store {
    /// Rewrites those of the locked rows that may yet be sent, each with the entry beside it. Their trigger times stay.
    /// Returns alarms for those whose `due` or lane has changed.
    pub(super) async fn reword(
        &self,
        tx: &DatabaseTransaction,
        mut edits: Vec<(Stored, Entry)>,
        now: Moment,
    ) -> Result<Vec<Alarm>, DbErr> {
        edits.retain(|(old, _)| matches!(old.progress.status, Status::Pending | Status::Sending | Status::Failed));
        if edits.is_empty() {
            return Ok(Vec::new());
        }
        edits.sort_by_key(|(_, new)| new.notification.id);
        let (mut rows, mut dues, mut alarms) = (Vec::new(), Vec::new(), Vec::new());
        for (Stored { entry: old, mut progress }, mut new) in edits {
            new.lane.bulk = old.lane.bulk;
            if let (Status::Pending, Some(old_due)) = (progress.status, progress.due) {
                let earliest = if progress.attempts == 0 { new.notification.trigger_time } else { old_due };
                // A row that waits for a window must not be let through by an opening that has passed.
                let earliest = earliest.max(old_due.min(now));
                let due = due_from(earliest, new.window.as_ref(), new.notification.expire_time, now);
                if (due, new.lane) != (old_due, old.lane) {
                    alarms.push(Alarm { at: Position { due, id: new.notification.id }, lane: new.lane });
                }
                progress.due = Some(due);
            }
            dues.push(progress.due);
            rows.push(new);
        }
        let ids: Vec<NotificationId> = rows.iter().map(|row| row.notification.id).collect();

        let windows: Vec<Option<String>> = rows.iter().map(|row| row.window.as_ref().map(json)).collect();
        let mut sql = self.sql();
        let columns = [
            Column::text(&rows, |row| row.notification.channel.as_str()),
            Column::bool(&rows, |row| row.defaulted.channel),
            Column::text(&rows, |row| row.notification.to.as_deref()),
            Column::text(&rows, |row| row.notification.title.as_deref()),
            Column::text(&rows, |row| row.notification.content.as_str()),
            Column::text(&rows, |row| row.notification.data.as_deref()),
            Column::text(&rows, |row| row.notification.group.as_deref()),
            Column::text(&rows, |row| row.time_zone.as_str()),
            Column::text(&rows, |row| row.expires_after.as_deref()),
            Column::text(&windows, Option::as_deref),
            Column::int(&rows, |row| row.max_attempts.map(i64::from)),
            Column::text(&rows, |row| row.token_access.as_column()),
        ];
        let keyed = sql.keyed("notification", &ids, columns);
        let text = format!(
            "UPDATE notification SET (channel, channel_is_default, recipient, title, content, data, group_name,
                                      time_zone, expires_after, send_window, max_attempts, token_access) = ({}) {}",
            keyed.values.join(", "),
            keyed.from_where
        );
        sql.execute(tx, text).await?;

        let mut sql = self.sql();
        let columns = [
            Column::text(&rows, |row| row.notification.channel.as_str()),
            Column::int(&rows, |row| row.lane.destination.0),
            Column::time(&dues, |due| *due),
            Column::time(&rows, |row| row.notification.expire_time),
        ];
        let keyed = sql.keyed("delivery", &ids, columns);
        let text = format!(
            "UPDATE delivery SET (channel, destination, due, expire_time) = ({}) {}",
            keyed.values.join(", "),
            keyed.from_where
        );
        sql.execute(tx, text).await?;
        Ok(alarms)
    }
}
