//! Finds and replaces a notification by the caller's own name for it.

use std::{slice, time::Duration};

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};

use super::{OverQuota, Scoped};
use crate::{
    notification::{Alarm, Entry, Invalid, Moment, NotificationId, Status, Stored, TokenAccess},
    store::{QUICK, Saved, Store, StoreError},
};

/// A PUT without an `Idempotency-Key` that comes this soon after the same one is taken for a client's retry.
const RETRY_WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default)]
pub struct PutOptions<'a> {
    /// For a browser token: the most notifications that its owner's tokens may have waiting.
    pub quota: Option<u32>,
    /// Whether the time counts from the request, as a `delay` does. The same request then asks for another time.
    pub counts_from_now: bool,
    pub idempotency_key: Option<&'a str>,
}

pub enum Put {
    /// The entry was inserted and has the key. The caller arms it.
    Created,
    /// The key's PENDING row has the entry's fields. The caller arms the alarm.
    Replaced(Box<Stored>, Alarm),
    /// The key's row was made by the same request.
    Unchanged(Box<Stored>),
    Refused(PutRefusal),
}

pub enum PutRefusal {
    OverQuota(OverQuota),
    /// From [`Entry::check_recent`].
    LongPast(Invalid),
    /// A browser token asked, and the app has made the key's row.
    HeldByApp,
}

/// What is known of the PUT, or other request, that gave a row its fields.
struct History {
    time: Moment,
    idempotency_key: Option<String>,
    was_edited: bool,
    /// Also true of a row whose cancel waits for an attempt to end. One that was sent all the same is not cancelled.
    was_cancelled: bool,
}

impl History {
    /// Whether a PUT of the same fields at `now` asks for nothing more than a row in this `status` has been given.
    fn satisfies(&self, status: Status, options: PutOptions<'_>, now: Moment) -> bool {
        match options.idempotency_key {
            Some(key) if self.idempotency_key.as_deref() == Some(key) => true,
            _ if self.was_cancelled => false,
            _ if status == Status::Pending => !self.was_edited,
            _ if !options.counts_from_now => true,
            Some(_) => false,
            None => now.since(self.time) < RETRY_WINDOW,
        }
    }
}

impl Store {
    pub async fn find_by_key(&self, key: Scoped<'_>) -> Result<Option<Stored>, StoreError> {
        self.within(QUICK, async {
            let db = self.reader();
            let Some(id) = self.key_holder(&db, key).await? else { return Ok(None) };
            Ok(self.find_in(&db, &[id]).await?.pop())
        })
        .await
    }

    /// Makes `entry` what its key stands for.
    pub async fn put(&self, entry: &Entry, options: PutOptions<'_>) -> Result<Put, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            if options.quota.is_some() {
                self.lock_owner(&tx, entry).await?;
            }
            let put = self.put_in(&tx, entry, options).await?;
            if let (Put::Created, Some(quota)) = (&put, options.quota)
                && self.waiting_for_owner(&tx, entry).await? > quota.into()
            {
                return tx.rollback().await.map(|()| Put::Refused(PutRefusal::OverQuota(OverQuota(quota))));
            }
            tx.commit().await.map(|()| put)
        })
        .await
    }

    pub(in crate::store) async fn put_in(
        &self,
        tx: &DatabaseTransaction,
        entry: &Entry,
        options: PutOptions<'_>,
    ) -> Result<Put, DbErr> {
        // Another round means that another request took the key meanwhile, and has finished.
        loop {
            if let Some(put) = self.try_put(tx, entry, options).await? {
                return Ok(put);
            }
        }
    }

    async fn try_put(
        &self,
        tx: &DatabaseTransaction,
        entry: &Entry,
        options: PutOptions<'_>,
    ) -> Result<Option<Put>, DbErr> {
        let new = &entry.notification;
        let key = Scoped { app: &new.app, owner: &new.owner, name: new.key.as_deref().unwrap_or_default() };
        let mut holder = None;
        if let Some(id) = self.key_holder(tx, key).await? {
            let Some(row) = self.lock_row(tx, id).await?.filter(|row| row.entry.notification.key.is_some()) else {
                return Ok(None);
            };
            if entry.token_access == TokenAccess::Own && row.entry.token_access != TokenAccess::Own {
                return Ok(Some(Put::Refused(PutRefusal::HeldByApp)));
            }
            if row.entry.request_hash == entry.request_hash
                && self.history(tx, id).await?.satisfies(row.progress.status, options, entry.create_time)
            {
                return Ok(Some(Put::Unchanged(row.into())));
            }
            holder = Some(row);
        }
        if let Err(invalid) = entry.check_recent() {
            return Ok(Some(Put::Refused(PutRefusal::LongPast(invalid))));
        }
        if let Some(holder) = holder {
            let id = holder.entry.notification.id;
            if holder.progress.status == Status::Pending {
                self.execute_on(tx, "UPDATE delivery SET attempt_base = attempts", id).await?;
                let (row, alarm) = self.rewrite(tx, holder, entry.clone(), new.trigger_time, false).await?;
                self.note_put(tx, id, entry.create_time, options.idempotency_key).await?;
                return Ok(Some(Put::Replaced(row.into(), alarm)));
            }
            // What is replaced must not be sent by a later attempt, or by a replay of its failure.
            self.cancel_in(tx, &[id]).await?;
            self.execute_on(tx, "UPDATE notification SET caller_key = NULL", id).await?;
        }
        if self.insert_in(tx, slice::from_ref(entry)).await? != [Saved::Created] {
            return Ok(None);
        }
        if options.idempotency_key.is_some() {
            self.note_put(tx, new.id, entry.create_time, options.idempotency_key).await?;
        }
        Ok(Some(Put::Created))
    }

    async fn key_holder(&self, db: &impl ConnectionTrait, key: Scoped<'_>) -> Result<Option<NotificationId>, DbErr> {
        let mut sql = self.sql();
        let (name, app, owner) = (sql.bind(key.name), sql.bind(key.app), sql.bind(key.owner));
        let text = format!("SELECT id FROM notification WHERE caller_key = {name} AND app = {app} AND owner = {owner}");
        Ok(sql.read(db, text, |row| row.id()).await?.pop())
    }

    /// For a row that is locked.
    async fn history(&self, tx: &DatabaseTransaction, id: NotificationId) -> Result<History, DbErr> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT coalesce(replace_time, create_time), idempotency_key, edited,
                    (SELECT status = 'CANCELLED' OR status = 'SENDING' AND cancel_requested FROM delivery d WHERE d.id = n.id)
             FROM notification n WHERE id = {}",
            sql.bind(id.0)
        );
        let found = sql.read(tx, text, |row| {
            Ok(History {
                time: row.time()?,
                idempotency_key: row.next()?,
                was_edited: row.next()?,
                was_cancelled: row.next()?,
            })
        });
        found.await?.pop().ok_or_else(|| DbErr::RecordNotFound(format!("notification {id}")))
    }

    async fn note_put(
        &self,
        tx: &DatabaseTransaction,
        id: NotificationId,
        time: Moment,
        idempotency_key: Option<&str>,
    ) -> Result<(), DbErr> {
        let mut sql = self.sql();
        let (time, key, id) = (sql.bind(time.0), sql.bind(idempotency_key.map(String::from)), sql.bind(id.0));
        let text = format!("UPDATE notification SET replace_time = {time}, idempotency_key = {key} WHERE id = {id}");
        sql.execute(tx, text).await.map(drop)
    }

    async fn execute_on(&self, tx: &DatabaseTransaction, update: &str, id: NotificationId) -> Result<(), DbErr> {
        let mut sql = self.sql();
        let text = format!("{update} WHERE id = {}", sql.bind(id.0));
        sql.execute(tx, text).await.map(drop)
    }
}
