//! Finds and replaces a notification by the caller's own name for it.

use std::{slice, time::Duration};

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};

use super::{OverQuota, Scoped};
use crate::{
    notification::{Alarm, Entry, Invalid, Moment, NotificationId, Status, Stored, TokenAccess},
    store::{QUICK, Saved, SavedAnswer, Store, StoreError, saved_answers::save_with_change},
};

/// A PUT without an `Idempotency-Key` that comes this soon after the same one is taken for a client's retry.
const RETRY_WINDOW: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default)]
pub struct PutOptions {
    /// For a browser token: the most notifications that its owner's tokens may have waiting.
    pub quota: Option<u32>,
    /// Whether the time counts from the request, as a `delay` does. The same request then asks for another time.
    pub counts_from_now: bool,
    /// Whether its `Idempotency-Key` shows that it is no retry.
    pub is_known_new: bool,
    /// Whether it is a row of a batch or an import. Such a row never brings back what was cancelled, nor sends a
    /// correction of what has gone out.
    pub is_bulk: bool,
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
    Invalid(Invalid),
    /// A bulk row would have brought back this notification, which has ended.
    Ended(NotificationId),
    /// A browser token asked, and the app has made the key's row.
    HeldByApp,
}

/// What is known of the PUT, or other request, that gave a row its fields.
struct History {
    time: Moment,
    was_edited: bool,
    /// Also true of a row whose cancel waits for an attempt to end. One that was sent all the same is not cancelled.
    was_cancelled: bool,
}

impl History {
    /// Whether a PUT of the same fields at `now` asks for nothing more than a row in this `status` has been given.
    fn satisfies(&self, status: Status, options: PutOptions, now: Moment) -> bool {
        match status {
            _ if self.was_cancelled => false,
            Status::Pending => !self.was_edited,
            _ if !options.counts_from_now => true,
            _ => !options.is_known_new && now.since(self.time) < RETRY_WINDOW,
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

    /// Makes `entry` what its key stands for. Unless that is refused, `answer` is saved with the change.
    pub async fn put(
        &self,
        entry: &Entry,
        options: PutOptions,
        answer: Option<SavedAnswer>,
    ) -> Result<Put, StoreError> {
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
            save_with_change(&tx, answer.filter(|_| !matches!(put, Put::Refused(_)))).await?;
            tx.commit().await.map(|()| put)
        })
        .await
    }

    pub(in crate::store) async fn put_in(
        &self,
        tx: &DatabaseTransaction,
        entry: &Entry,
        options: PutOptions,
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
        options: PutOptions,
    ) -> Result<Option<Put>, DbErr> {
        let new = &entry.notification;
        let key = Scoped { app: &new.app, owner: &new.owner, name: new.key.as_deref().unwrap_or_default() };
        let mut holder = None;
        if let Some(id) = self.key_holder(tx, key).await? {
            let Some(row) = self.lock_row(tx, id).await?.filter(|row| row.entry.notification.key.is_some()) else {
                return Ok(None);
            };
            let (old, is_pending) = (&row.entry.notification, row.progress.status == Status::Pending);
            let is_readdressed = is_pending && (&old.channel, &old.to) != (&new.channel, &new.to);
            if entry.token_access == TokenAccess::Own && (row.entry.token_access != TokenAccess::Own || is_readdressed)
            {
                return Ok(Some(Put::Refused(PutRefusal::HeldByApp)));
            }
            let history = self.history(tx, id).await?;
            if row.entry.request_hash == entry.request_hash
                && history.satisfies(row.progress.status, options, entry.create_time)
            {
                return Ok(Some(Put::Unchanged(row.into())));
            }
            let has_gone_out = matches!(row.progress.status, Status::Sending | Status::Sent);
            if options.is_bulk && (history.was_cancelled || has_gone_out && old.trigger_time == new.trigger_time) {
                return Ok(Some(Put::Refused(PutRefusal::Ended(id))));
            }
            if row.entry.defaulted.channel && old.to.is_none() && new.to.is_some() && new.channel == old.channel {
                let reason =
                    "is log, which was only the default for having no recipient; leave it out, or choose another";
                return Ok(Some(Put::Refused(PutRefusal::Invalid(Invalid::new("channel", reason)))));
            }
            holder = Some(row);
        }
        if let Err(invalid) = entry.check_recent() {
            return Ok(Some(Put::Refused(PutRefusal::Invalid(invalid))));
        }
        if let Some(holder) = holder {
            let id = holder.entry.notification.id;
            if holder.progress.status == Status::Pending {
                self.execute_on(tx, "UPDATE delivery SET attempt_base = attempts", id).await?;
                let mut entry = entry.clone();
                // A replacement does not change who made it.
                if (holder.entry.token_access, entry.token_access) == (TokenAccess::Own, TokenAccess::Shared) {
                    entry.token_access = TokenAccess::Own;
                }
                self.note_put(tx, id, entry.create_time).await?;
                let (row, alarm) = self.rewrite(tx, holder, entry, new.trigger_time, false).await?;
                return Ok(Some(Put::Replaced(row.into(), alarm)));
            }
            // What is replaced must not be sent by a later attempt, or by a replay of its failure.
            self.cancel_in(tx, &[id]).await?;
            self.execute_on(tx, "UPDATE notification SET caller_key = NULL", id).await?;
        }
        if self.insert_in(tx, slice::from_ref(entry)).await? != [Saved::Created] {
            return Ok(None);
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
            "SELECT coalesce(replace_time, create_time), edited,
                    (SELECT status = 'CANCELLED' OR status = 'SENDING' AND cancel_requested FROM delivery d WHERE d.id = n.id)
             FROM notification n WHERE id = {}",
            sql.bind(id.0)
        );
        let found = sql.read(tx, text, |row| {
            Ok(History { time: row.time()?, was_edited: row.next()?, was_cancelled: row.next()? })
        });
        found.await?.pop().ok_or_else(|| DbErr::RecordNotFound(format!("notification {id}")))
    }

    async fn note_put(&self, tx: &DatabaseTransaction, id: NotificationId, time: Moment) -> Result<(), DbErr> {
        let mut sql = self.sql();
        let (time, id) = (sql.bind(time.0), sql.bind(id.0));
        let text = format!("UPDATE notification SET replace_time = {time} WHERE id = {id}");
        sql.execute(tx, text).await.map(drop)
    }

    async fn execute_on(&self, tx: &DatabaseTransaction, update: &str, id: NotificationId) -> Result<(), DbErr> {
        let mut sql = self.sql();
        let text = format!("{update} WHERE id = {}", sql.bind(id.0));
        sql.execute(tx, text).await.map(drop)
    }
}
