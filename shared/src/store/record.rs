//! SENDING to whatever the attempt came to.

use std::collections::HashSet;

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};

use super::{
    Ending, QUICK, Store, StoreError, Verdict,
    sql::{Cells, Column},
};
use crate::notification::{Alarm, Entry, Failure, NotificationId, Outcome, Status};

/// A condition that is always true, and makes its statement give up on a lock that is not soon let go.
const IMPATIENT: &str = "AND (SELECT set_config('lock_timeout', '50ms', TRUE)) IS NOT NULL";
/// What [`read_change`] reads.
const CHANGES: &str = "RETURNING delivery.id, status";

/// Whether other transactions hold the rows that are to be recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locks {
    /// Plain successes are first tried in one statement, which waits a moment for a lock.
    Unlikely,
    Likely,
}

/// What a call to [`Store::record`] leaves to be done.
#[derive(Debug, Default)]
pub struct Recorded<'a> {
    /// The successes, and those other verdicts that neither a cancel nor a newer claim overruled.
    pub upheld: Vec<&'a Verdict>,
    /// For retries and callbacks.
    pub alarms: Vec<Alarm>,
    /// Rows that another transaction holds. Their verdicts must be recorded again later.
    pub locked: HashSet<NotificationId>,
}

impl Store {
    /// Records `verdicts`, but for those whose rows are locked: a process that froze while it held one row must not
    /// keep the rest unrecorded. It is safe to repeat, and a verdict that a newer claim has overtaken changes nothing.
    /// With `letters`, each row that becomes FAILED gets a dead letter to be posted.
    pub async fn record<'a>(
        &self,
        verdicts: &'a [Verdict],
        locks: Locks,
        letters: bool,
    ) -> Result<Recorded<'a>, StoreError> {
        let mut newest: Vec<&Verdict> = verdicts.iter().collect();
        newest.sort_by_key(|verdict| {
            (verdict.id(), std::cmp::Reverse((verdict.claimed.attempt, verdict.claimed.lease_until)))
        });
        newest.dedup_by_key(|verdict| verdict.id());

        let is_plain = |verdict: &&Verdict| verdict.ending == Ending::Sent && verdict.callback.is_none();
        if locks == Locks::Unlikely && newest.iter().all(is_plain) {
            let impatient = self.sql().locking(IMPATIENT);
            match self.within(QUICK, self.record_sent(&self.writer(), &newest, impatient)).await {
                Err(StoreError::Collided) => {}
                other => return other.map(|_| Recorded { upheld: newest, ..Recorded::default() }),
            }
        }
        self.within(QUICK, async {
            let tx = self.begin().await?;
            let locked = self.lock_those_free(&tx, &newest).await?;
            newest.retain(|verdict| !locked.contains(&verdict.id()));
            let upheld = self.record_in(&tx, &newest, letters).await?;
            let alarms = self.alarms_after(&tx, &newest).await?;
            tx.commit().await?;
            Ok(Recorded { upheld, alarms, locked })
        })
        .await
    }

    /// The alarms for the next attempts and the callbacks of `verdicts`, also if an earlier call has recorded them and
    /// its commit went unheard. A row's lane is read again, since its schedule may have been readdressed meanwhile.
    async fn alarms_after(&self, tx: &DatabaseTransaction, verdicts: &[&Verdict]) -> Result<Vec<Alarm>, DbErr> {
        let mut alarms: Vec<Alarm> =
            verdicts.iter().filter_map(|it| it.callback.as_deref()).map(Entry::alarm).collect();
        let waiting: Vec<&Verdict> = verdicts.iter().copied().filter(|it| it.ending.due().is_some()).collect();
        if !waiting.is_empty() {
            let mut sql = self.sql();
            let wanted = sql.among("id", ids(&waiting));
            let text = format!("SELECT due, id, destination, bulk FROM delivery WHERE {wanted} AND status = 'PENDING'");
            alarms.append(&mut sql.read(tx, text, |row| row.alarm()).await?);
        }
        Ok(alarms)
    }

    /// Returns the others.
    async fn lock_those_free(
        &self,
        tx: &DatabaseTransaction,
        rows: &[&Verdict],
    ) -> Result<HashSet<NotificationId>, DbErr> {
        if !self.is_postgres() {
            return Ok(HashSet::new());
        }
        let mut sql = self.sql();
        let all = format!("SELECT id FROM delivery WHERE {}", sql.among("id", ids(rows)));
        let text = format!("{all} EXCEPT SELECT id FROM ({all} FOR UPDATE SKIP LOCKED) free");
        Ok(sql.read(tx, text, |row| row.id()).await?.into_iter().collect())
    }

    /// Returns the verdicts that are upheld. `rows` are sorted by id, and locked.
    async fn record_in<'a>(
        &self,
        tx: &DatabaseTransaction,
        rows: &[&'a Verdict],
        letters: bool,
    ) -> Result<Vec<&'a Verdict>, DbErr> {
        let (sent, unsent): (Vec<&Verdict>, Vec<&Verdict>) =
            rows.iter().partition(|verdict| verdict.ending == Ending::Sent);
        let has_callbacks = sent.iter().any(|verdict| verdict.callback.is_some());
        let mut changed = self.record_sent(tx, &sent, if has_callbacks { CHANGES } else { "" }).await?;
        changed.append(&mut self.record_unsent(tx, &unsent).await?);
        let verdict_on = |id: NotificationId| Some(rows[rows.binary_search_by_key(&id, |row| row.id()).ok()?]);
        let changed: Vec<(&Verdict, Status)> =
            changed.into_iter().filter_map(|(id, status)| Some((verdict_on(id)?, status))).collect();
        // A cancel that was waiting overrules the verdict.
        let upheld = changed.iter().filter(|(verdict, status)| verdict.ending.status() == *status).map(|pair| pair.0);
        let upheld: Vec<&Verdict> = upheld.collect();

        self.insert_attempts(tx, changed.iter().map(|(verdict, _)| *verdict)).await?;
        if letters {
            let failed = upheld.iter().filter(|verdict| verdict.ending.status() == Status::Failed);
            self.insert_letters(tx, failed.map(|verdict| &verdict.claimed)).await?;
        }
        let callbacks: Vec<Entry> = upheld.iter().filter_map(|verdict| verdict.callback.as_deref().cloned()).collect();
        self.insert_in(tx, &callbacks).await?;
        Ok(sent.into_iter().chain(upheld.into_iter().filter(|verdict| verdict.ending != Ending::Sent)).collect())
    }

    /// A known success stands even if its lease was given up for lost, as long as no newer attempt has begun and
    /// the row has not been moved since.
    async fn record_sent(
        &self,
        db: &impl ConnectionTrait,
        rows: &[&Verdict],
        tail: &str,
    ) -> Result<Vec<(NotificationId, Status)>, DbErr> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = self.sql();
        let columns = [
            Column::int(rows, |row| i64::from(row.claimed.attempt)),
            Column::time(rows, |row| row.claimed.notification.trigger_time),
            Column::time(rows, |row| row.ended),
            Column::int(rows, |row| (row.started.0 - row.claimed.due.0).max(0)),
        ];
        let keyed = sql.keyed("delivery", &ids(rows), columns);
        let [attempt, trigger_time, ended, lateness] = &keyed.values;
        let text = format!(
            "UPDATE delivery SET status = 'SENT', stage = 'SENT', due = NULL, lease_until = NULL,
                                 finish_time = {ended}, lateness = {lateness}
             {} AND attempts = {attempt}
                AND (status = 'SENDING' OR status <> 'SENT' AND trigger_time = {trigger_time}) {tail}",
            keyed.from_where
        );
        sql.read(db, text, read_change).await
    }

    /// Only a row that goes back to its old place in line keeps its misfire deadline.
    async fn record_unsent(
        &self,
        tx: &DatabaseTransaction,
        rows: &[&Verdict],
    ) -> Result<Vec<(NotificationId, Status)>, DbErr> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let mut sql = self.sql();
        let columns = [
            Column::int(rows, |row| i64::from(row.claimed.attempt)),
            Column::time(rows, |row| row.claimed.lease_until),
            Column::text(rows, |row| row.ending.status().as_str()),
            Column::time(rows, |row| row.ending.due()),
            Column::time(rows, |row| row.ended),
            Column::int(rows, |row| i64::from(row.ending.failure().is_none())),
            Column::bool(rows, |row| row.ending.failure().is_some_and(|failure| failure.outcome == Outcome::Unknown)),
            Column::text(rows, |row| row.ending.failure().map(|failure| failure.code.as_str())),
        ];
        let keyed = sql.keyed("delivery", &ids(rows), columns);
        let [attempt, lease_until, status, due, ended, given_back, unknown, code] = &keyed.values;
        let fence = format!("attempts = {attempt} AND lease_until = {lease_until}");
        let status = format!("CASE WHEN cancel_requested THEN 'CANCELLED' ELSE {status} END");
        let text = format!(
            "UPDATE delivery SET
                 status       = {status},
                 stage        = CASE {status} WHEN 'PENDING' THEN 'OPEN' ELSE {status} END,
                 due          = CASE {status} WHEN 'PENDING' THEN {due} END,
                 finish_time  = CASE {status} WHEN 'PENDING' THEN NULL ELSE {ended} END,
                 last_code    = coalesce({code}, last_code),
                 misfire_time = CASE WHEN due = {due} THEN misfire_time END,
                 lease_until = NULL, attempts = attempts - {given_back}, maybe_sent = maybe_sent OR {unknown}
             {} AND status = 'SENDING' AND {fence} {CHANGES}",
            keyed.from_where
        );
        sql.read(tx, text, read_change).await
    }

    async fn insert_attempts(
        &self,
        tx: &DatabaseTransaction,
        verdicts: impl Iterator<Item = &Verdict>,
    ) -> Result<(), DbErr> {
        let rows: Vec<(&Verdict, &Failure)> =
            verdicts.filter_map(|verdict| Some((verdict, verdict.ending.failure()?))).collect();
        if rows.is_empty() {
            return Ok(());
        }
        let mut sql = self.sql();
        let insert = sql.insert(
            "attempt",
            vec![
                ("notification_id", Column::id(&rows, |(verdict, _)| verdict.id().0)),
                ("number", Column::int(&rows, |(verdict, _)| i64::from(verdict.claimed.attempt))),
                ("time", Column::time(&rows, |(verdict, _)| verdict.ended)),
                ("code", Column::text(&rows, |(_, failure)| failure.code.as_str())),
                ("message", Column::text(&rows, |(_, failure)| failure.message.as_str())),
                ("outcome", Column::text(&rows, |(_, failure)| failure.outcome.as_str())),
            ],
        );
        sql.execute(tx, insert).await.map(drop)
    }
}

fn ids(rows: &[&Verdict]) -> Vec<NotificationId> {
    rows.iter().map(|row| row.id()).collect()
}

fn read_change(row: &mut Cells<'_>) -> Result<(NotificationId, Status), DbErr> {
    Ok((row.id()?, row.status()?))
}
