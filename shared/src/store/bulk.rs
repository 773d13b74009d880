//! Saves the rows of a batch or an import, all or none, and says what became of each.

use std::collections::HashMap;

use sea_orm::{DatabaseTransaction, DbErr};

use super::{
    QUICK, SLOW, Saved, Store, StoreError,
    insert::ROWS_PER_STATEMENT,
    manage::{Put, PutOptions, PutRefusal},
};
use crate::notification::{Alarm, Entry, Invalid, NotificationId, short_hash};

/// What to do with a row whose key a different request holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OnConflict {
    #[default]
    Fail,
    Skip,
    /// As `PUT /by-key` does.
    Replace,
}

/// What became of one row. Each id is that of the notification that has the row's key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RowResult {
    Created,
    /// The same request has made it already.
    Repeated(NotificationId),
    Skipped(NotificationId),
    /// A PENDING notification took the row's fields. A dry run has no alarm for it.
    Replaced(NotificationId, Option<Alarm>),
    /// Refused, because a different request holds its key.
    KeyInUse,
    Invalid(Invalid),
}

/// The saving of many rows, a chunk at a time. Nothing is saved unless it is committed.
///
/// The chunks must keep coming: PostgreSQL ends a transaction that idles, and SQLite's other writers are waiting.
pub struct BulkWrite<'a> {
    store: &'a Store,
    on_conflict: OnConflict,
    /// `None` in a dry run, which only reads.
    tx: Option<DatabaseTransaction>,
    /// In a dry run, the rows that would have been saved so far, by a hash of their keys.
    unsaved_keys: HashMap<i64, Saved>,
    /// The hashes of the keys so far and of their requests, if rows may replace others.
    seen_keys: HashMap<i64, Option<i64>>,
}

impl Store {
    pub async fn begin_bulk_write(&self, on_conflict: OnConflict) -> Result<BulkWrite<'_>, StoreError> {
        Ok(BulkWrite { tx: Some(self.within(QUICK, self.begin()).await?), ..self.dry_run(on_conflict) })
    }

    pub fn dry_run(&self, on_conflict: OnConflict) -> BulkWrite<'_> {
        BulkWrite { store: self, on_conflict, tx: None, unsaved_keys: HashMap::new(), seen_keys: HashMap::new() }
    }
}

impl BulkWrite<'_> {
    /// Adds `entries`, and says what became of each. The caller commits only if none was refused.
    pub async fn add(&mut self, entries: &[Entry]) -> Result<Vec<RowResult>, StoreError> {
        let is_quick = entries.len() <= ROWS_PER_STATEMENT && self.on_conflict != OnConflict::Replace;
        let (store, limit) = (self.store, if is_quick { QUICK } else { SLOW });
        store
            .within(limit, async {
                let saved = match &self.tx {
                    Some(tx) => self.store.insert_in(tx, entries).await?,
                    None => self.look_up(entries).await?,
                };
                let mut results = Vec::with_capacity(entries.len());
                for (entry, saved) in entries.iter().zip(saved) {
                    let key = entry.notification.key.as_deref().filter(|_| self.on_conflict == OnConflict::Replace);
                    let earlier =
                        key.and_then(|key| self.seen_keys.insert(short_hash(key.as_bytes()), entry.request_hash));
                    results.push(match (saved, self.on_conflict) {
                        _ if earlier.is_some_and(|hash| hash != entry.request_hash) => RowResult::Invalid(
                            Invalid::new("key", "is also that of an earlier row with other fields; keep one"),
                        ),
                        (Saved::Created | Saved::AlreadyFired, _) => {
                            entry.check_recent().map_or_else(RowResult::Invalid, |()| RowResult::Created)
                        }
                        (Saved::KeyTaken { id, request_hash }, _) if request_hash == entry.request_hash => {
                            RowResult::Repeated(id)
                        }
                        (_, OnConflict::Fail) => RowResult::KeyInUse,
                        (Saved::KeyTaken { id, .. }, OnConflict::Skip) => RowResult::Skipped(id),
                        (Saved::KeyTaken { id, .. }, OnConflict::Replace) => self.replace(entry, id).await?,
                    });
                }
                Ok(results)
            })
            .await
    }

    pub async fn commit(self) -> Result<(), StoreError> {
        match self.tx {
            Some(tx) => self.store.within(SLOW, tx.commit()).await,
            None => Ok(()),
        }
    }

    async fn replace(&self, entry: &Entry, holder: NotificationId) -> Result<RowResult, DbErr> {
        let Some(tx) = &self.tx else { return Ok(RowResult::Replaced(holder, None)) };
        Ok(match self.store.put_in(tx, entry, PutOptions { is_bulk: true, ..PutOptions::default() }).await? {
            Put::Created => RowResult::Created,
            Put::Replaced(row, alarm) => RowResult::Replaced(row.entry.notification.id, Some(alarm)),
            Put::Unchanged(row) => RowResult::Repeated(row.entry.notification.id),
            Put::Refused(PutRefusal::Ended(id)) => RowResult::Skipped(id),
            Put::Refused(PutRefusal::Invalid(invalid)) => RowResult::Invalid(invalid),
            Put::Refused(_) => RowResult::KeyInUse,
        })
    }

    /// What an insert of `entries` would say.
    async fn look_up(&mut self, entries: &[Entry]) -> Result<Vec<Saved>, DbErr> {
        let rows: Vec<&Entry> = entries.iter().collect();
        let mut stored = self.store.key_holders(&self.store.reader(), &rows).await?;
        let saved = entries.iter().map(|Entry { notification, request_hash, .. }| {
            let Some(key) = notification.key.as_deref().map(str::as_bytes).map(short_hash) else {
                return Saved::Created;
            };
            stored.remove(&notification.id).or_else(|| self.unsaved_keys.get(&key).copied()).unwrap_or_else(|| {
                self.unsaved_keys.insert(key, Saved::KeyTaken { id: notification.id, request_hash: *request_hash });
                Saved::Created
            })
        });
        Ok(saved.collect())
    }
}
