//! What is going to happen by itself, for a sandbox, whose clock jumps from one such moment to the next.

use sea_orm::FromQueryResult;
use uuid::Uuid;

use super::{error::Result, session::Session};
use crate::domain::{Moment, NotificationId, calendar::CONFIRM_AFTER};

impl Session {
    /// The first moment after the present at which a row comes due or expires, a lease ends, a schedule fires, a firing
    /// is confirmed, or a pause or a rate lets rows through.
    pub async fn next_happening(&self) -> Result<Option<Moment>> {
        #[derive(FromQueryResult)]
        struct Next {
            time: Option<i64>,
        }
        // A row expires, and a firing is confirmed, in the millisecond after its time. Rates count in microseconds.
        const SQL: &str = "SELECT min(time) AS time FROM (
            SELECT min(due) AS time FROM delivery WHERE stage = 'OPEN' AND due > $1
            UNION ALL SELECT min(lease_until) FROM delivery WHERE stage = 'OPEN' AND due <= $1 AND lease_until > $1
            UNION ALL SELECT min(expire_time) + 1 FROM delivery WHERE stage = 'OPEN' AND expire_time >= $1
            UNION ALL SELECT min(due) + $2 + 1 FROM delivery WHERE misfire_time IS NOT NULL AND due >= $1 - $2
            UNION ALL SELECT min(next_time) FROM schedule WHERE next_time > $1
            UNION ALL SELECT min(paused_until) FROM destination_state WHERE paused_until > $1
            UNION ALL SELECT (min(next_send_us) + 999) / 1000 FROM destination_pace WHERE next_send_us > $1 * 1000
            UNION ALL SELECT (min(next_send_us) + 999) / 1000 FROM group_state WHERE next_send_us > $1 * 1000
        ) times";
        let values = vec![self.now().0.into(), (CONFIRM_AFTER.as_millis() as i64).into()];
        Ok(self.slow_query::<Next>(SQL, values).await?.pop().and_then(|next| next.time).map(Moment))
    }

    /// The rows that are SENDING, each with the number of its attempt.
    pub async fn attempts_under_way(&self) -> Result<Vec<(NotificationId, i32)>> {
        #[derive(FromQueryResult)]
        struct UnderWay {
            id: Uuid,
            attempts: i32,
        }
        const SQL: &str = "SELECT id, attempts FROM delivery WHERE stage = 'OPEN' AND due <= $1 AND status = 'SENDING'";
        let rows = self.slow_query::<UnderWay>(SQL, vec![self.now().0.into()]).await?;
        Ok(rows.into_iter().map(|row| (NotificationId(row.id), row.attempts)).collect())
    }
}
