//! Makes, lists and revokes apps' keys. A secret is `pk_`, its key's id and 256 random bits; only its hash is stored.

use aws_lc_rs::{
    constant_time::verify_slices_are_equal,
    digest::{SHA256, digest},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_shared::{domain::Moment, store::ApiKey};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::{
    caller::Caller,
    error::{Error, Result},
    idempotency::save_with_change,
    input::read,
    service::Service,
    unit_of_work::UnitOfWork,
};

const PREFIX: &str = "pk_";

#[derive(Deserialize, ToSchema)]
pub struct NewKey {
    /// A new name makes a new app.
    #[serde(deserialize_with = "read::app_name")]
    #[schema(examples("shop"))]
    app: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Key)]
pub struct KeyView {
    pub id: Uuid,
    app: String,
    create_time: Moment,
    /// Only in the answer that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Keys {
    items: Vec<KeyView>,
}

impl From<ApiKey> for KeyView {
    fn from(key: ApiKey) -> Self {
        Self { id: key.id, app: key.app, create_time: Moment(key.create_time), secret: None }
    }
}

impl Service {
    pub async fn create_key(&self, caller: &Caller, NewKey { app }: NewKey) -> Result<KeyView> {
        let id = Uuid::now_v7();
        let secret = format!("{PREFIX}{}_{}", id.simple(), URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
        let key = ApiKey { id, app, secret_hash: hash(&secret), create_time: self.now().0 };
        let create = async |work: &mut UnitOfWork<'_>| {
            work.transaction.insert_api_key(key.clone()).await?;
            let view = KeyView { secret: Some(secret.clone()), ..key.clone().into() };
            save_with_change(&work.transaction, caller.idempotent_request.as_deref(), view).await
        };
        self.write(caller, create).await.inspect(|_| tracing::info!(%id, app = key.app, "made a key"))
    }

    pub async fn list_keys(&self) -> Result<Keys> {
        Ok(Keys { items: self.store.reader().api_keys().await?.into_iter().map(KeyView::from).collect() })
    }

    pub async fn revoke_key(&self, id: &str) -> Result<KeyView> {
        // The id is not quoted back: someone will paste the secret in its place.
        let missing = || Error::not_found("there is no key with that id; GET /api/keys lists them");
        let key = self.store.reader().api_key(id.parse().map_err(|_| missing())?).await?.ok_or_else(missing)?;
        self.store.writer().delete_api_key(key.id).await?;
        tracing::info!(id = %key.id, app = key.app, "revoked a key");
        Ok(key.into())
    }
}

/// The id of the key that `secret` claims to be of.
pub fn id_in(secret: &str) -> Option<Uuid> {
    secret.strip_prefix(PREFIX)?.split_once('_')?.0.parse().ok()
}

pub fn hash(secret: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA256, secret.as_bytes()))
}

pub fn matches(secret: &str, known_hash: &str) -> bool {
    verify_slices_are_equal(hash(secret).as_bytes(), known_hash.as_bytes()).is_ok()
}
