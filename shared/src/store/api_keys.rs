//! Apps' keys, and the secret that encrypts browser tokens.

use sea_orm::{EntityTrait, IntoActiveModel, QueryOrder, sea_query::OnConflict};
use uuid::Uuid;

use super::{
    entities::{api_key, shared_secret},
    error::{Result, StoreError},
    session::Session,
};
use crate::domain::SigningSecret;

pub type ApiKey = api_key::Model;

impl Session {
    pub async fn insert_api_key(&self, key: ApiKey) -> Result<()> {
        api_key::Entity::insert(key.into_active_model()).exec_without_returning(&self.db).await?;
        Ok(())
    }

    pub async fn api_key(&self, id: Uuid) -> Result<Option<ApiKey>> {
        Ok(api_key::Entity::find_by_id(id).one(&self.db).await?)
    }

    /// Every key, oldest first.
    pub async fn api_keys(&self) -> Result<Vec<ApiKey>> {
        Ok(api_key::Entity::find().order_by_asc(api_key::Column::Id).all(&self.db).await?)
    }

    pub async fn delete_api_key(&self, id: Uuid) -> Result<()> {
        api_key::Entity::delete_by_id(id).exec(&self.db).await?;
        Ok(())
    }

    /// Of the producers that ask for it first, one makes it and all get the same.
    pub async fn token_secret(&self) -> Result<String> {
        const NAME: &str = "tokens";
        let fresh = shared_secret::Model { name: NAME.into(), value: SigningSecret::generate().expose().into() };
        let keep = OnConflict::column(shared_secret::Column::Name).do_nothing().to_owned();
        shared_secret::Entity::insert(fresh.into_active_model())
            .on_conflict(keep)
            .exec_without_returning(&self.db)
            .await?;
        Ok(shared_secret::Entity::find_by_id(NAME).one(&self.db).await?.ok_or(StoreError::Collided)?.value)
    }
}
