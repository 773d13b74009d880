//! The channels that apps have made.

use sea_orm::{
    ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter, QuerySelect,
    sea_query::{Expr, OnConflict},
};
use uuid::Uuid;

use super::{
    entities::{
        channel::{Column, Entity, Model},
        delivery,
    },
    error::Result,
    session::{Session, Transaction},
};

pub type StoredChannel = Model;

impl Session {
    /// It rises with each change of any app or of its channels.
    pub async fn apps_version(&self) -> Result<i64> {
        Ok(self.watermark("apps").await?.map_or(0, |mark| mark.value))
    }

    /// The app, name and version of every channel.
    pub async fn channel_versions(&self) -> Result<Vec<(String, String, i64)>> {
        let versions = Entity::find().select_only().columns([Column::App, Column::Name, Column::Version]);
        Ok(versions.into_tuple().all(&self.db).await?)
    }

    pub async fn find_channel(&self, app: &str, name: &str) -> Result<Option<StoredChannel>> {
        Ok(Entity::find_by_id((app.to_owned(), name.to_owned())).one(&self.db).await?)
    }

    pub async fn count_channels(&self, app: &str) -> Result<u64> {
        Ok(Entity::find().filter(Column::App.eq(app)).count(&self.db).await?)
    }

    /// Whether a notification of the channel is PENDING or SENDING.
    pub async fn is_channel_in_use(&self, app: &str, name: &str) -> Result<bool> {
        use delivery::Column::{App, Channel, Id};
        let open = delivery::Entity::find().select_only().column(Id).filter(App.eq(app)).filter(Channel.eq(name));
        Ok(open.filter(Expr::cust("stage = 'OPEN'")).into_tuple::<Uuid>().one(&self.db).await?.is_some())
    }
}

impl Transaction {
    /// Gives it the next version, and says whether it is new.
    pub async fn save_channel(&self, mut channel: StoredChannel) -> Result<bool> {
        self.raise_apps_version().await?;
        channel.version = self.apps_version().await?;
        let is_new = self.find_channel(&channel.app, &channel.name).await?.is_none();
        let changed = [Column::Version, Column::UpdateTime, Column::Settings, Column::Hidden, Column::Secrets];
        let update = OnConflict::columns([Column::App, Column::Name]).update_columns(changed).to_owned();
        self.insert_models(vec![channel], |insert| _ = insert.on_conflict(update)).await.map(|_| is_new)
    }

    pub async fn delete_channel(&self, app: &str, name: &str) -> Result<()> {
        self.raise_apps_version().await?;
        Entity::delete_by_id((app.to_owned(), name.to_owned())).exec(&self.db).await?;
        Ok(())
    }
}
