//! Reads whole notifications.

use sea_orm::{ConnectionTrait, DbErr};

use super::{QUICK, Store, StoreError, sql::Cells};
use crate::notification::{
    Defaulted, Entry, Failure, Notification, NotificationId, Outcome, Progress, Status, Stored, TokenAccess,
};

/// What [`read_notification`] reads, from `notification n` and `delivery d`.
pub(super) const NOTIFICATION_COLUMNS: &str = "n.id, n.app, n.owner, n.caller_key, n.group_name, n.channel, n.recipient, \
    n.title, n.content, n.data, n.trigger_time, d.expire_time, n.traceparent";

pub(super) fn read_notification(row: &mut Cells<'_>) -> Result<Notification, DbErr> {
    Ok(Notification {
        id: row.id()?,
        app: row.next()?,
        owner: row.next()?,
        key: row.next()?,
        group: row.next()?,
        channel: row.next()?,
        to: row.next()?,
        title: row.next()?,
        content: row.next()?,
        data: row.next()?,
        trigger_time: row.time()?,
        expire_time: row.optional_time()?,
        traceparent: row.next()?,
    })
}

/// Reads `code, message, outcome` of an attempt that may be missing.
pub(super) fn read_failure(row: &mut Cells<'_>) -> Result<Option<Failure>, DbErr> {
    let (code, message, outcome): (Option<String>, Option<String>, Option<String>) =
        (row.next()?, row.next()?, row.next()?);
    let outcome =
        if outcome.as_deref() == Some(Outcome::Refused.as_str()) { Outcome::Refused } else { Outcome::Unknown };
    Ok(code.zip(message).map(|(code, message)| Failure { code, message, outcome }))
}

impl Store {
    pub async fn find(&self, id: NotificationId) -> Result<Option<Stored>, StoreError> {
        Ok(self.find_all(&[id]).await?.pop())
    }

    /// Those of `ids` that exist, in no particular order.
    pub async fn find_all(&self, ids: &[NotificationId]) -> Result<Vec<Stored>, StoreError> {
        self.within(QUICK, self.find_in(&self.reader(), ids)).await
    }

    /// The status of each of `ids` that exists, in `app` or in any.
    pub async fn statuses(
        &self,
        ids: &[NotificationId],
        app: Option<&str>,
    ) -> Result<Vec<(NotificationId, Status)>, StoreError> {
        let mut sql = self.sql();
        let wanted = sql.among("id", ids.iter().copied());
        // Hidden from the planner, so that it looks up each id and does not walk through the app's rows.
        let in_app = app.map_or(String::new(), |app| format!("AND app || '' = {}", sql.bind(app)));
        let text = format!("SELECT id, status FROM delivery WHERE {wanted} {in_app}");
        self.within(QUICK, sql.read(&self.reader(), text, |row| Ok((row.id()?, row.status()?)))).await
    }

    pub(super) async fn find_in(
        &self,
        db: &impl ConnectionTrait,
        ids: &[NotificationId],
    ) -> Result<Vec<Stored>, DbErr> {
        let mut sql = self.sql();
        let wanted = sql.among("d.id", ids.iter().copied());
        let last = "SELECT max(number) FROM attempt WHERE notification_id = d.id";
        let text = format!(
            "SELECT {NOTIFICATION_COLUMNS}, d.destination, d.bulk, n.create_time, n.token_access,
                    n.channel_is_default, n.zone_is_default, n.time_zone, n.expires_after,
                    n.send_window, n.max_attempts, n.request_hash, n.schedule_id, n.firing_time, d.misfire_time,
                    n.event_id, d.status, d.due, d.attempts, d.finish_time, d.maybe_sent, a.code, a.message, a.outcome
             FROM delivery d {} {} WHERE {wanted}",
            sql.lookup("notification", "n", "n.id = d.id"),
            sql.lookup("attempt", "a", &format!("a.notification_id = d.id AND a.number = ({last})"))
        );
        sql.read(db, text, |row| {
            let entry = Entry {
                notification: read_notification(row)?,
                lane: row.lane()?,
                create_time: row.time()?,
                token_access: TokenAccess::of_column(row.next()?),
                defaulted: Defaulted { channel: row.next()?, zone: row.next()? },
                time_zone: row.next()?,
                expires_after: row.next()?,
                window: row.optional_json()?,
                max_attempts: row.next()?,
                request_hash: row.next()?,
                schedule_id: row.next()?,
                firing_time: row.optional_time()?,
                misfire_time: row.optional_time()?,
                event_id: row.next()?,
            };
            let progress = Progress {
                status: row.status()?,
                due: row.optional_time()?,
                attempts: row.next()?,
                finish_time: row.optional_time()?,
                maybe_sent: row.next()?,
                last_error: read_failure(row)?,
            };
            Ok(Stored { entry, progress })
        })
        .await
    }
}
