//! Counts the sends of a category to a contact against the app's cap, across the pool.

use std::collections::HashMap;

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{
    entities::cap_use::{Column, Entity, Model},
    error::Result,
    handle::Store,
    session::{CHUNK_ROWS, Transaction, is_among, is_any_of},
};
use crate::domain::{Cap, Mention, NameHash, NotificationId};

/// A notification that is about to be sent under a cap.
#[derive(Clone, Debug)]
pub struct CapUse {
    pub id: NotificationId,
    pub app: NameHash,
    pub person: Mention,
    pub category: String,
    pub cap: Cap,
}

impl Store {
    /// Counts each of a chunk of `uses` that its cap has room for, and says which those are. A notification is counted
    /// once, at its latest attempt. One lock guards all caps of an app.
    pub async fn count_against_caps(&self, uses: &[CapUse]) -> Result<Vec<bool>> {
        let transaction = self.begin().await?;
        let mut apps: Vec<NameHash> = uses.iter().map(|it| it.app).collect();
        apps.sort_unstable();
        apps.dedup();
        for app in apps {
            transaction.lock_name(app.0.into()).await?;
        }
        let (now, mut counted) = (transaction.now(), HashMap::<i64, Vec<Model>>::new());
        let people = is_any_of(Column::PersonHash, uses.iter().map(|it| it.person.0));
        for row in Entity::find().filter(people).all(&transaction.db).await? {
            counted.entry(row.person_hash).or_default().push(row);
        }
        let mut granted = HashMap::new();
        let has_room = uses.iter().map(|CapUse { id, person, category, cap, .. }| {
            let earlier = counted.entry(person.0).or_default();
            earlier.retain(|row| row.id != id.0);
            let recent = earlier.iter().filter(|row| row.category == *category && row.time > (now - cap.period()).0);
            let has_room = recent.count() < cap.count.into();
            if has_room {
                let (category, expire_time) = (category.clone(), (now + cap.period()).0);
                let row = Model { id: id.0, person_hash: person.0, category, time: now.0, expire_time };
                earlier.push(row.clone());
                granted.insert(*id, row);
            }
            has_room
        });
        let has_room = has_room.collect();
        let changed = vec![Column::PersonHash, Column::Category, Column::Time, Column::ExpireTime];
        transaction.update_models(granted.into_values().collect(), changed).await?;
        transaction.commit().await.map(|()| has_room)
    }
}

impl Transaction {
    /// Stops counting notifications that surely have not arrived.
    pub async fn release_cap_uses(&self, ids: &[NotificationId]) -> Result<()> {
        for chunk in ids.chunks(CHUNK_ROWS) {
            Entity::delete_many().filter(is_among(Column::Id, chunk)).exec(&self.db).await?;
        }
        Ok(())
    }

    pub async fn delete_cap_uses_of(&self, person: Mention) -> Result<()> {
        Entity::delete_many().filter(Column::PersonHash.eq(person.0)).exec(&self.db).await?;
        Ok(())
    }
}
