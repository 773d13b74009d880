//! Keeps the waiting notifications that an owner's tokens have made within a quota.

use std::slice;

use sea_orm::{DatabaseTransaction, DbErr};

use crate::{
    notification::Entry,
    store::{QUICK, Saved, Store, StoreError},
};

/// Nothing was written, because the owner has this many waiting already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OverQuota(pub u32);

impl Store {
    /// Like [`Store::insert`] for one row, unless its owner would then have more than `quota` waiting.
    pub async fn insert_within(&self, entry: &Entry, quota: u32) -> Result<Result<Saved, OverQuota>, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            self.lock_owner(&tx, entry).await?;
            let saved = self.insert_in(&tx, slice::from_ref(entry)).await?[0];
            if saved == Saved::Created && self.waiting_for_owner(&tx, entry).await? > quota.into() {
                return tx.rollback().await.map(|()| Err(OverQuota(quota)));
            }
            tx.commit().await.map(|()| Ok(saved))
        })
        .await
    }

    /// Makes one owner's inserts take turns, so that each counts the ones before it.
    pub(super) async fn lock_owner(&self, tx: &DatabaseTransaction, entry: &Entry) -> Result<(), DbErr> {
        if self.is_postgres() {
            let mut sql = self.sql();
            let owner = sql.bind(format!("{}/{}", entry.notification.app, entry.notification.owner));
            sql.execute(tx, format!("SELECT pg_advisory_xact_lock(hashtext('owner'), hashtext({owner}))")).await?;
        }
        Ok(())
    }

    pub(super) async fn waiting_for_owner(&self, tx: &DatabaseTransaction, entry: &Entry) -> Result<i64, DbErr> {
        let mut sql = self.sql();
        let text = format!(
            "SELECT count(*) FROM notification n WHERE n.owner <> '' AND n.owner = {} AND n.app = {}
             AND n.token_access = 'own' AND (SELECT d.stage FROM delivery d WHERE d.id = n.id) = 'OPEN'",
            sql.bind(entry.notification.owner.as_str()),
            sql.bind(entry.notification.app.as_str())
        );
        Ok(sql.read(tx, text, |row| row.next()).await?.pop().unwrap_or_default())
    }
}
