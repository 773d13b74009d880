//! Dead letters on their way to the broker. One is written with its failure, and deleted once it is confirmed.

use std::time::Duration;

use sea_orm::{DatabaseTransaction, DbErr};

use super::{Claimed, QUICK, Store, StoreError, find::read_failure, sql::Column};
use crate::notification::{Failure, Moment, NotificationId};

#[derive(Clone, Debug)]
pub struct UnpostedLetter {
    pub id: NotificationId,
    pub attempts: i32,
    /// The attempt that made it FAILED. `None` once the row is pruned.
    pub failure: Option<(Failure, Moment)>,
}

impl Store {
    pub(super) async fn insert_letters(
        &self,
        tx: &DatabaseTransaction,
        failed: impl Iterator<Item = &Claimed>,
    ) -> Result<(), DbErr> {
        let rows: Vec<&Claimed> = failed.collect();
        if rows.is_empty() {
            return Ok(());
        }
        let mut sql = self.sql();
        let columns = vec![
            ("notification_id", Column::id(&rows, |row| row.notification.id.0)),
            ("attempts", Column::int(&rows, |row| i64::from(row.attempt))),
        ];
        let insert = sql.insert("unposted_letter", columns);
        sql.execute(tx, insert).await.map(drop)
    }

    /// Takes letters that no other consumer is posting, for the length of `lease`.
    pub async fn claim_letters(&self, count: usize, lease: Duration) -> Result<Vec<UnpostedLetter>, StoreError> {
        let mut sql = self.sql();
        let (now, count, lease) = (sql.now(), sql.bind(count as i64), sql.bind(lease.as_millis() as i64));
        let of_attempt = ["code", "message", "outcome", "time"].map(|column| {
            format!(
                "(SELECT a.{column} FROM attempt a
                  WHERE a.notification_id = unposted_letter.notification_id AND a.number = unposted_letter.attempts)"
            )
        });
        // As in `Sql::lookup`, the join alone could be planned as a scan for each letter. So both statements name the ids.
        let by_id = if self.is_postgres() {
            "AND notification_id = ANY(ARRAY(SELECT notification_id FROM picked))"
        } else {
            ""
        };
        let text = format!(
            "WITH picked AS MATERIALIZED (
                 SELECT notification_id, attempts FROM unposted_letter WHERE lease_until <= {now}
                 ORDER BY notification_id, attempts LIMIT {count} {})
             UPDATE unposted_letter SET lease_until = {now} + {lease}
             WHERE (notification_id, attempts) IN (SELECT notification_id, attempts FROM picked) {by_id}
             RETURNING notification_id, attempts, {}",
            sql.locking("FOR UPDATE SKIP LOCKED"),
            of_attempt.join(", ")
        );
        let db = self.writer();
        let letters = sql.read(&db, text, |row| {
            Ok(UnpostedLetter {
                id: row.id()?,
                attempts: row.next()?,
                failure: read_failure(row)?.zip(row.optional_time()?),
            })
        });
        self.within(QUICK, letters).await
    }

    pub async fn delete_letters(&self, letters: &[UnpostedLetter]) -> Result<(), StoreError> {
        let mut sql = self.sql();
        let posted = sql.select(vec![
            ("notification_id", Column::id(letters, |letter| letter.id.0)),
            ("attempts", Column::int(letters, |letter| i64::from(letter.attempts))),
        ]);
        let by_id = sql.among("notification_id", letters.iter().map(|letter| letter.id));
        let text = format!("DELETE FROM unposted_letter WHERE {by_id} AND (notification_id, attempts) IN ({posted})");
        self.within(QUICK, sql.execute(&self.writer(), text)).await.map(drop)
    }
}
