//! Random values that all processes share. Of those that ask for one first, one makes it and all get the same.

use sea_orm::{EntityTrait, IntoActiveModel, sea_query::OnConflict};
use uuid::Uuid;

use super::{
    entities::shared_secret::{Column, Entity, Model},
    error::{Result, StoreError},
    session::Session,
};
use crate::domain::SigningSecret;

impl Session {
    pub async fn token_secret(&self) -> Result<String> {
        self.shared_value("tokens", SigningSecret::generate().expose().into()).await
    }

    /// Tells this database from that of another installation on the same broker.
    pub async fn installation_id(&self) -> Result<String> {
        self.shared_value("installation", Uuid::now_v7().to_string()).await
    }

    async fn shared_value(&self, name: &str, fresh: String) -> Result<String> {
        let keep = OnConflict::column(Column::Name).do_nothing().to_owned();
        Entity::insert(Model { name: name.into(), value: fresh }.into_active_model())
            .on_conflict(keep)
            .exec_without_returning(&self.db)
            .await?;
        Ok(Entity::find_by_id(name).one(&self.db).await?.ok_or(StoreError::Collided)?.value)
    }
}
