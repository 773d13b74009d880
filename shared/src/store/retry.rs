//! FAILED to PENDING, with a fresh round of attempts.

use std::collections::HashSet;

use sea_orm::{ConnectionTrait, DbErr};

use super::{QUICK, Store, StoreError, sql::Column};
use crate::notification::{Alarm, NotificationId, Status, Stored};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Replay {
    pub id: NotificationId,
    /// A dead letter replays only the failure that it tells of: the one with this attempt count.
    pub attempts: Option<i32>,
}

/// What a retry of many did.
#[derive(Debug, Default)]
pub struct Retried {
    /// One for each row that is due again. The caller arms them.
    pub alarms: Vec<Alarm>,
    /// How many were left FAILED because of [`Stored::may_have_had_its_only_send`].
    pub uncertain: usize,
}

impl Store {
    /// Makes the rows that are FAILED and not past their expiry due again. Only with `even_if_uncertain` does that
    /// include one that may have had its only send.
    pub async fn retry(&self, replays: &[Replay], even_if_uncertain: bool) -> Result<Retried, StoreError> {
        self.within(QUICK, async {
            let db = self.writer();
            let mut rows = self.replayable(&db, replays).await?;
            let uncertain = rows.extract_if(.., |row| !even_if_uncertain && row.may_have_had_its_only_send()).count();
            Ok(Retried { alarms: self.make_due(&db, rows).await?, uncertain })
        })
        .await
    }

    async fn replayable(&self, db: &impl ConnectionTrait, replays: &[Replay]) -> Result<Vec<Stored>, DbErr> {
        let asked: HashSet<Replay> = replays.iter().copied().collect();
        let ids: Vec<NotificationId> = replays.iter().map(|replay| replay.id).collect();
        let mut rows = self.find_in(db, &ids).await?;
        let now = self.clock().now();
        rows.retain(|Stored { entry, progress }| {
            let id = entry.notification.id;
            progress.status == Status::Failed
                && entry.notification.expire_time.is_none_or(|expiry| now <= expiry)
                && [None, Some(progress.attempts)].into_iter().any(|attempts| asked.contains(&Replay { id, attempts }))
        });
        Ok(rows)
    }

    async fn make_due(&self, db: &impl ConnectionTrait, mut rows: Vec<Stored>) -> Result<Vec<Alarm>, DbErr> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let now = self.clock().now();
        rows.sort_by_key(|row| row.entry.notification.id);
        let ids: Vec<NotificationId> = rows.iter().map(|row| row.entry.notification.id).collect();

        let mut sql = self.sql();
        let columns = [
            Column::time(&rows, |row| row.entry.alarm_from(now).at.due),
            Column::int(&rows, |row| i64::from(row.progress.attempts)),
        ];
        let keyed = sql.keyed("delivery", &ids, columns);
        let [due, attempts] = &keyed.values;
        let text = format!(
            "UPDATE delivery SET status = 'PENDING', stage = 'OPEN', due = {due}, finish_time = NULL, attempt_base = attempts
             {} AND status = 'FAILED' AND attempts = {attempts}
             RETURNING due, delivery.id, destination, bulk",
            keyed.from_where
        );
        sql.read(db, text, |row| row.alarm()).await
    }
}
