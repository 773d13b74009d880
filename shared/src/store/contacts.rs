//! Contacts.
//!
//! A change of a contact holds its row lock while it moves what waits. Whoever makes a notification for one shares that
//! lock, so that the change either sees the notification, or is seen by it.

use std::collections::HashMap;

use sea_orm::{
    ColumnTrait, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect,
    sea_query::{Expr, LockType, OnConflict, Query},
};
use uuid::Uuid;

use super::{
    entities::{
        contact::{Column, Entity, Model},
        notification, to_json,
    },
    error::{Result, StoreError},
    session::{CHUNK_ROWS, Session, Transaction, is_any_of},
};
use crate::domain::{Contact, Moment, NotificationId};

#[derive(Clone, Debug)]
pub struct StoredContact {
    pub id: String,
    pub create_time: Moment,
    pub update_time: Moment,
    pub contact: Contact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContactLock {
    None,
    Shared,
    Exclusive,
}

impl Session {
    pub async fn find_contact(&self, app: &str, id: &str, lock: ContactLock) -> Result<Option<StoredContact>> {
        Ok(self.find_contacts(app, vec![id], lock).await?.into_values().next())
    }

    /// Those of `ids` that exist, by id. They are locked in that order.
    pub async fn find_contacts(
        &self,
        app: &str,
        mut ids: Vec<&str>,
        lock: ContactLock,
    ) -> Result<HashMap<String, StoredContact>> {
        ids.sort_unstable();
        ids.dedup();
        let mut found = HashMap::with_capacity(ids.len());
        for chunk in ids.chunks(CHUNK_ROWS) {
            let rows = Entity::find().filter(Column::App.eq(app));
            let rows = match lock {
                ContactLock::None => rows,
                ContactLock::Shared => rows.lock(LockType::Share),
                ContactLock::Exclusive => rows.lock(LockType::Update),
            };
            for row in self.look_up::<_, Model>(rows, Column::Id, chunk.iter().copied()).await? {
                found.insert(row.id.clone(), read(row)?);
            }
        }
        Ok(found)
    }

    /// The first `count` of an app's contacts whose ids sort after `after`.
    pub async fn contacts(&self, app: &str, after: &str, count: usize) -> Result<Vec<StoredContact>> {
        let page = Entity::find().filter(Column::App.eq(app)).filter(Column::Id.gt(after)).order_by_asc(Column::Id);
        page.limit(count as u64).all(&self.db).await?.into_iter().map(read).collect()
    }

    /// The PENDING and SENDING notifications of a chunk of contacts.
    pub async fn open_notifications_of(&self, app: &str, contacts: &[&str]) -> Result<Vec<NotificationId>> {
        use notification::Column::{App, Contact, Id};
        let rows = notification::Entity::find().select_only().column(Id);
        let rows = rows.filter(is_any_of(Contact, contacts.iter().copied())).filter(App.eq(app));
        let rows = rows.filter(Expr::cust("(SELECT stage FROM delivery WHERE id = notification.id) = 'OPEN'"));
        let ids: Vec<Uuid> = rows.into_tuple().all(&self.db.with_long_time_limit()).await?;
        Ok(ids.into_iter().map(NotificationId).collect())
    }
}

impl Transaction {
    /// Collides if another transaction has made one of them meanwhile.
    pub async fn insert_contacts(&self, app: &str, contacts: &[&StoredContact]) -> Result<()> {
        let (skip, ids) = (OnConflict::new().do_nothing().to_owned(), Query::returning().column(Column::Id));
        let inserted = self.insert_models(write(app, contacts), |it| _ = it.on_conflict(skip).returning(ids)).await?;
        if inserted.len() == contacts.len() { Ok(()) } else { Err(StoreError::Collided) }
    }

    /// Saves changes of contacts that this transaction has locked.
    pub async fn update_contacts(&self, app: &str, contacts: &[&StoredContact]) -> Result<()> {
        let changed = [Column::UpdateTime, Column::Profile];
        let update = OnConflict::columns([Column::App, Column::Id]).update_columns(changed).to_owned();
        self.insert_models(write(app, contacts), |insert| _ = insert.on_conflict(update)).await.map(drop)
    }

    /// Says whether there was one.
    pub async fn delete_contact(&self, app: &str, id: &str) -> Result<bool> {
        Ok(Entity::delete_by_id((app.to_owned(), id.to_owned())).exec(&self.db).await?.rows_affected == 1)
    }
}

fn read(row: Model) -> Result<StoredContact> {
    let unreadable = |error: serde_json::Error| DbErr::Json(format!("a contact cannot be read at {}", error.column()));
    Ok(StoredContact {
        contact: serde_json::from_str(&row.profile).map_err(unreadable)?,
        id: row.id,
        create_time: Moment(row.create_time),
        update_time: Moment(row.update_time),
    })
}

fn write(app: &str, contacts: &[&StoredContact]) -> Vec<Model> {
    let model = |stored: &&StoredContact| Model {
        app: app.into(),
        id: stored.id.clone(),
        create_time: stored.create_time.0,
        update_time: stored.update_time.0,
        profile: to_json(&stored.contact),
    };
    contacts.iter().map(model).collect()
}
