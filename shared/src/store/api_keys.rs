//! Apps' keys.

use sea_orm::{EntityTrait, IntoActiveModel, QueryOrder};
use uuid::Uuid;

use super::{entities::api_key, error::Result, session::Session};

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
}
