//! Saves new notifications as PENDING.

use std::collections::{HashMap, HashSet};

use sea_orm::{ConnectionTrait, DatabaseTransaction, DbErr};

use super::{
    QUICK, SLOW, Store, StoreError,
    sql::{Column, json},
};
use crate::notification::{Entry, NotificationId};

/// Bounds the size of one statement.
pub(super) const ROWS_PER_STATEMENT: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Saved {
    Created,
    /// Nothing was written, because this row has the key.
    KeyTaken {
        id: NotificationId,
        request_hash: Option<i64>,
    },
    /// Nothing was written, because the schedule has this firing already.
    AlreadyFired,
}

impl Store {
    /// Saves all of `entries` durably or none, and says what became of each. The caller then arms the created ones.
    pub async fn insert(&self, entries: &[Entry]) -> Result<Vec<Saved>, StoreError> {
        self.within(if entries.len() <= ROWS_PER_STATEMENT { QUICK } else { SLOW }, async {
            if self.can_go_abreast(entries)
                && let Ok(_turn) = self.shared.abreast.try_acquire()
            {
                return self.insert_abreast(entries).await.map(|()| vec![Saved::Created; entries.len()]);
            }
            let tx = self.begin().await?;
            let saved = self.insert_in(&tx, entries).await?;
            tx.commit().await?;
            Ok(saved)
        })
        .await
    }

    pub(super) async fn insert_in(&self, tx: &DatabaseTransaction, entries: &[Entry]) -> Result<Vec<Saved>, DbErr> {
        // Two requests with the same keys lock them in the same order. The sort is stable: the first of equals wins.
        let mut ordered: Vec<&Entry> = entries.iter().collect();
        ordered.sort_by_key(|entry| scoped_key(entry));
        let mut refused = HashMap::new();
        for chunk in ordered.chunks(ROWS_PER_STATEMENT) {
            let (created, duplicates) = self.insert_notifications(tx, chunk).await?;
            self.insert_deliveries(tx, &created).await?;
            refused.extend(self.explain_duplicates(tx, &duplicates).await?);
        }
        Ok(entries.iter().map(|entry| refused.remove(&entry.notification.id).unwrap_or(Saved::Created)).collect())
    }

    /// Parts `rows` into those that were inserted and those that a unique index kept out.
    pub(super) async fn insert_notifications<'a>(
        &self,
        tx: &DatabaseTransaction,
        rows: &[&'a Entry],
    ) -> Result<(Vec<&'a Entry>, Vec<&'a Entry>), DbErr> {
        let windows: Vec<Option<String>> = rows.iter().map(|row| row.window.as_ref().map(json)).collect();
        let mut sql = self.sql();
        let insert = sql.insert(
            "notification",
            vec![
                ("id", Column::id(rows, |row| row.notification.id.0)),
                ("trigger_time", Column::time(rows, |row| row.notification.trigger_time)),
                ("create_time", Column::time(rows, |row| row.create_time)),
                ("app", Column::text(rows, |row| row.notification.app.as_str())),
                ("owner", Column::text(rows, |row| row.notification.owner.as_str())),
                ("caller_key", Column::text(rows, |row| row.notification.key.as_deref())),
                ("group_name", Column::text(rows, |row| row.notification.group.as_deref())),
                ("channel", Column::text(rows, |row| row.notification.channel.as_str())),
                ("recipient", Column::text(rows, |row| row.notification.to.as_deref())),
                ("title", Column::text(rows, |row| row.notification.title.as_deref())),
                ("content", Column::text(rows, |row| row.notification.content.as_str())),
                ("data", Column::text(rows, |row| row.notification.data.as_deref())),
                ("token_access", Column::text(rows, |row| row.token_access.as_column())),
                ("channel_is_default", Column::bool(rows, |row| row.defaulted.channel)),
                ("zone_is_default", Column::bool(rows, |row| row.defaulted.zone)),
                ("time_zone", Column::text(rows, |row| row.time_zone.as_str())),
                ("expires_after", Column::text(rows, |row| row.expires_after.as_deref())),
                ("send_window", Column::text(&windows, Option::as_deref)),
                ("max_attempts", Column::int(rows, |row| row.max_attempts.map(i64::from))),
                ("request_hash", Column::int(rows, |row| row.request_hash)),
                ("traceparent", Column::text(rows, |row| row.notification.traceparent.as_deref())),
                ("schedule_id", Column::id(rows, |row| row.schedule_id)),
                ("firing_time", Column::time(rows, |row| row.firing_time)),
                ("event_id", Column::id(rows, |row| row.event_id)),
            ],
        );
        if rows.iter().all(|row| row.is_always_new()) {
            sql.execute(tx, insert).await?;
            return Ok((rows.to_vec(), Vec::new()));
        }
        let inserted = sql.read(tx, format!("{insert} ON CONFLICT DO NOTHING RETURNING id"), |row| row.id()).await?;
        let inserted: HashSet<NotificationId> = inserted.into_iter().collect();
        Ok(rows.iter().partition(|row| inserted.contains(&row.notification.id)))
    }

    pub(super) async fn insert_deliveries(&self, tx: &DatabaseTransaction, rows: &[&Entry]) -> Result<(), DbErr> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut sql = self.sql();
        let insert = sql.insert(
            "delivery",
            vec![
                ("id", Column::id(rows, |row| row.notification.id.0)),
                ("destination", Column::int(rows, |row| row.lane.destination.0)),
                ("bulk", Column::bool(rows, |row| row.lane.bulk)),
                ("app", Column::text(rows, |row| row.notification.app.as_str())),
                ("channel", Column::text(rows, |row| row.notification.channel.as_str())),
                ("trigger_time", Column::time(rows, |row| row.notification.trigger_time)),
                ("due", Column::time(rows, |row| row.alarm().at.due)),
                ("expire_time", Column::time(rows, |row| row.notification.expire_time)),
                ("misfire_time", Column::time(rows, |row| row.misfire_time)),
            ],
        );
        sql.execute(tx, insert).await.map(drop)
    }

    async fn explain_duplicates(
        &self,
        tx: &DatabaseTransaction,
        rows: &[&Entry],
    ) -> Result<Vec<(NotificationId, Saved)>, DbErr> {
        let mut holders = self.key_holders(tx, rows).await?;
        let explain = |row: &&Entry| match holders.remove(&row.notification.id) {
            Some(holder) => Ok((row.notification.id, holder)),
            None if row.schedule_id.is_some() => Ok((row.notification.id, Saved::AlreadyFired)),
            // The key's holder was pruned a moment ago. Reported as a collision, so the caller tries again.
            None => Err(DbErr::RecordNotInserted),
        };
        rows.iter().map(explain).collect()
    }

    /// A [`Saved::KeyTaken`] for each of `rows` whose key is in use, by the row's id.
    pub(super) async fn key_holders(
        &self,
        db: &impl ConnectionTrait,
        rows: &[&Entry],
    ) -> Result<HashMap<NotificationId, Saved>, DbErr> {
        if rows.iter().all(|row| row.notification.key.is_none()) {
            return Ok(HashMap::new());
        }
        let mut sql = self.sql();
        let given = sql.select(vec![
            ("id", Column::id(rows, |row| row.notification.id.0)),
            ("app", Column::text(rows, |row| row.notification.app.as_str())),
            ("owner", Column::text(rows, |row| row.notification.owner.as_str())),
            ("caller_key", Column::text(rows, |row| row.notification.key.as_deref())),
        ]);
        let text = format!(
            "SELECT g.id, n.id, n.request_hash FROM ({given}) g {}",
            sql.lookup("notification", "n", "n.app = g.app AND n.owner = g.owner AND n.caller_key = g.caller_key")
        );
        let found = sql.read(db, text, |row| {
            let (asking, holder, request_hash) = (row.id()?, row.next::<Option<_>>()?, row.next()?);
            Ok(holder.map(|holder| (asking, Saved::KeyTaken { id: NotificationId(holder), request_hash })))
        });
        Ok(found.await?.into_iter().flatten().collect())
    }
}

fn scoped_key(entry: &Entry) -> Option<(&str, &str, &str)> {
    entry
        .notification
        .key
        .as_deref()
        .map(|key| (key, entry.notification.app.as_str(), entry.notification.owner.as_str()))
}
