//! Saves the rows of a batch or an import, all or none, and says what became of each.

use std::collections::{HashMap, HashSet};

use sea_orm::{DatabaseTransaction, DbErr};

use super::{
    QUICK, SLOW, Saved, Store, StoreError,
    insert::ROWS_PER_STATEMENT,
    manage::{Put, PutOptions},
};
use crate::notification::{Alarm, Entry, NotificationId, short_hash};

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowResult {
    Created,
    /// The same request has made it already.
    Repeated(NotificationId),
    Skipped(NotificationId),
    /// A PENDING notification took the row's fields. A dry run has no alarm for it.
    Replaced(NotificationId, Option<Alarm>),
    /// Refused, because a different request holds its key.
    KeyInUse,
    /// Refused by [`Entry::check_recent`].
    LongPast,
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
}

impl Store {
    pub async fn begin_bulk_write(&self, on_conflict: OnConflict) -> Result<BulkWrite<'_>, StoreError> {
        Ok(BulkWrite { tx: Some(self.within(QUICK, self.begin()).await?), ..self.dry_run(on_conflict) })
    }

    pub fn dry_run(&self, on_conflict: OnConflict) -> BulkWrite<'_> {
        BulkWrite { store: self, on_conflict, tx: None, unsaved_keys: HashMap::new() }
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
                let (mut results, mut replaced) = (Vec::with_capacity(entries.len()), HashSet::new());
                for (entry, saved) in entries.iter().zip(saved) {
                    let is_recent = entry.check_recent().is_ok();
                    let Saved::KeyTaken { id, request_hash } = saved else {
                        results.push(if is_recent { RowResult::Created } else { RowResult::LongPast });
                        continue;
                    };
                    // After a replacement, the hash that was read no longer says what the key stands for.
                    let is_repeat = request_hash == entry.request_hash && !replaced.contains(&id);
                    results.push(match self.on_conflict {
                        _ if is_repeat => RowResult::Repeated(id),
                        OnConflict::Fail => RowResult::KeyInUse,
                        OnConflict::Skip => RowResult::Skipped(id),
                        OnConflict::Replace if !is_recent => RowResult::LongPast,
                        OnConflict::Replace => {
                            replaced.insert(id);
                            self.replace(entry, id).await?
                        }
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
        Ok(match self.store.put_in(tx, entry, PutOptions::default()).await? {
            Put::Created => RowResult::Created,
            Put::Replaced(row, alarm) => RowResult::Replaced(row.entry.notification.id, Some(alarm)),
            Put::Unchanged(row) => RowResult::Repeated(row.entry.notification.id),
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
