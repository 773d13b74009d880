//! Apps' keys, and the secret that encrypts browser tokens.

use sea_orm::{ActiveValue::Set, DbErr, EntityTrait, IntoActiveModel, QueryOrder, sea_query::OnConflict};
use uuid::Uuid;

use crate::{
    notification::SigningSecret,
    store::{QUICK, SavedAnswer, Store, StoreError, saved_answers::save_with_change},
};

pub type ApiKey = api_key::Model;

mod api_key {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
    #[sea_orm(table_name = "api_key")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: Uuid,
        pub app: String,
        pub secret_hash: String,
        pub create_time: i64,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

mod shared_secret {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
    #[sea_orm(table_name = "shared_secret")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub name: String,
        pub value: String,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

impl Store {
    /// `answer` is saved with the key.
    pub async fn add_key(&self, key: ApiKey, answer: Option<SavedAnswer>) -> Result<(), StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            api_key::Entity::insert(key.into_active_model()).exec_without_returning(&tx).await?;
            save_with_change(&tx, answer).await?;
            tx.commit().await
        })
        .await
    }

    pub async fn key(&self, id: Uuid) -> Result<Option<ApiKey>, StoreError> {
        self.within(QUICK, api_key::Entity::find_by_id(id).one(&self.reader())).await
    }

    /// Oldest first.
    pub async fn keys(&self) -> Result<Vec<ApiKey>, StoreError> {
        self.within(QUICK, api_key::Entity::find().order_by_asc(api_key::Column::Id).all(&self.reader())).await
    }

    pub async fn revoke_key(&self, id: Uuid) -> Result<(), StoreError> {
        self.within(QUICK, api_key::Entity::delete_by_id(id).exec(&self.writer())).await.map(drop)
    }

    /// Of the producers that ask for it first, one makes it and all get the same.
    pub async fn token_secret(&self) -> Result<String, StoreError> {
        const NAME: &str = "tokens";
        self.within(QUICK, async {
            let db = self.writer();
            let value = Set(SigningSecret::generate().expose().to_owned());
            let keep = OnConflict::column(shared_secret::Column::Name).do_nothing().to_owned();
            let insert = shared_secret::Entity::insert(shared_secret::ActiveModel { name: Set(NAME.into()), value });
            insert.on_conflict(keep).exec_without_returning(&db).await?;
            Ok(shared_secret::Entity::find_by_id(NAME).one(&db).await?.ok_or(DbErr::RecordNotInserted)?.value)
        })
        .await
    }
}
