//! Events. An event's row lock puts concurrent writes of it in a line.

use sea_orm::{
    ActiveModelTrait, ColumnTrait, DbErr, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect, Select,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{
        event::{Column, Entity, Model},
        to_json,
    },
    error::{Result, StoreError},
    find::ScopedKey,
    session::{CHUNK_ROWS, Session, Transaction, is_any_of},
};
use crate::domain::{Moment, calendar::Event};

impl Session {
    pub async fn find_event(&self, key: ScopedKey<'_>) -> Result<Option<Event>> {
        by_key(key).one(&self.db).await?.map(read).transpose()
    }

    /// The app and owner of up to `count` events that have `key` and are not cancelled, in `app` or in any.
    pub async fn event_holders(&self, key: &str, app: Option<&str>, count: usize) -> Result<Vec<(String, String)>> {
        let mut holders =
            Entity::find().select_only().columns([Column::App, Column::Owner]).filter(Column::CallerKey.eq(key));
        if let Some(app) = app {
            // Hidden from the planner, which would otherwise walk through all of the app's events.
            holders = holders.filter(sea_orm::ExprTrait::eq(Expr::cust("app || ''"), app));
        }
        Ok(holders.filter(Expr::cust("NOT cancelled")).limit(count as u64).into_tuple().all(&self.db).await?)
    }
}

impl Transaction {
    /// Locks the events of `app` that `owner` has, and those among `ids`.
    pub async fn lock_events_of(&self, app: &str, owner: &str, ids: &[Uuid]) -> Result<Vec<Event>> {
        let owned = Entity::find().filter(Column::App.eq(app)).filter(Column::Owner.eq(owner));
        let mut rows = owned.lock_exclusive().all(&self.db).await?;
        for chunk in ids.chunks(CHUNK_ROWS) {
            let named = Entity::find().filter(is_any_of(Column::Id, chunk.iter().copied())).lock_exclusive();
            rows.extend(named.all(&self.db).await?.into_iter().filter(|row| row.app == app && row.owner != owner));
        }
        rows.into_iter().map(read).collect()
    }

    pub async fn delete_event(&self, id: Uuid) -> Result<()> {
        Entity::delete_by_id(id).exec(&self.db).await?;
        self.delete_mentions_in(&[id]).await
    }

    pub async fn is_event_cancelled(&self, id: Uuid) -> Result<bool> {
        Ok(Entity::find_by_id(id).one(&self.db).await?.is_some_and(|event| event.cancelled))
    }

    pub async fn lock_event(&self, key: ScopedKey<'_>) -> Result<Option<Event>> {
        by_key(key).lock_exclusive().one(&self.db).await?.map(read).transpose()
    }

    /// Like [`Self::lock_event`], but an event that is new is made, with no booking yet.
    pub async fn lock_or_make_event(&self, key: ScopedKey<'_>) -> Result<Event> {
        let (app, owner, name) = (key.app.into(), key.owner.into(), key.key.into());
        let new = Event { id: Uuid::now_v7(), app, owner, key: name, create_time: self.now(), ..Event::default() };
        let insert = Entity::insert(write(&new, self.now()).into_active_model());
        insert.on_conflict(OnConflict::new().do_nothing().to_owned()).exec_without_returning(&self.db).await?;
        // If it was pruned in between, the caller must try again.
        self.lock_event(key).await?.ok_or(StoreError::Collided)
    }

    pub async fn update_event(&self, event: &Event) -> Result<()> {
        write(event, self.now()).into_active_model().reset_all().update(&self.db).await?;
        Ok(())
    }
}

fn by_key(ScopedKey { app, owner, key }: ScopedKey<'_>) -> Select<Entity> {
    Entity::find().filter(Column::App.eq(app)).filter(Column::Owner.eq(owner)).filter(Column::CallerKey.eq(key))
}

fn read(row: Model) -> Result<Event> {
    let unreadable = |error: serde_json::Error| DbErr::Json(format!("the event {} cannot be read: {error}", row.id));
    Ok(Event {
        booking: row.booking.as_deref().map(serde_json::from_str).transpose().map_err(unreadable)?,
        reminders: serde_json::from_str(&row.reminders).map_err(unreadable)?,
        id: row.id,
        app: row.app,
        owner: row.owner,
        key: row.caller_key,
        create_time: Moment(row.create_time),
        version: row.version,
        cancelled: row.cancelled,
    })
}

fn write(event: &Event, now: Moment) -> Model {
    Model {
        id: event.id,
        create_time: event.create_time.0,
        finish_time: event.booking.as_ref().map_or(now, |booking| booking.time.max(now)).0,
        version: event.version,
        cancelled: event.cancelled,
        app: event.app.clone(),
        owner: event.owner.clone(),
        caller_key: event.key.clone(),
        booking: event.booking.as_ref().map(to_json),
        reminders: to_json(&event.reminders),
    }
}
