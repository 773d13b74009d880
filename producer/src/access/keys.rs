//! Apps' keys. A secret is `pk_`, its key's id and 256 random bits; only its hash is stored.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use aws_lc_rs::{
    constant_time::verify_slices_are_equal,
    digest::{SHA256, digest},
};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use parking_lot::Mutex;
use punctual_shared::{
    notification::Moment,
    store::{Store, StoreError, manage::ApiKey},
};
use uuid::Uuid;

const PREFIX: &str = "pk_";
/// How long another producer can take to notice a revocation.
const REMEMBERED_FOR: Duration = Duration::from_secs(1);

pub struct Keys {
    store: Store,
    /// Only keys that exist, so a caller cannot make it grow.
    recent: Mutex<HashMap<Uuid, (Instant, ApiKey)>>,
}

impl Keys {
    pub fn new(store: Store) -> Self {
        Self { store, recent: Mutex::default() }
    }

    pub async fn revoke(&self, id: Uuid) -> Result<(), StoreError> {
        self.store.revoke_key(id).await?;
        self.recent.lock().remove(&id);
        Ok(())
    }

    pub async fn verify(&self, secret: &str) -> Result<Option<ApiKey>, StoreError> {
        let id = secret.strip_prefix(PREFIX).and_then(|rest| rest.split_once('_')?.0.parse().ok());
        let Some(id) = id else { return Ok(None) };
        Ok(self.find(id).await?.filter(|key| matches(secret, &key.secret_hash)))
    }

    pub async fn find(&self, id: Uuid) -> Result<Option<ApiKey>, StoreError> {
        let asked = Instant::now();
        if let Some((_, key)) = self.recent.lock().get(&id).filter(|(read, _)| asked < *read + REMEMBERED_FOR) {
            return Ok(Some(key.clone()));
        }
        let key = self.store.key(id).await?;
        match &key {
            Some(key) => self.recent.lock().insert(id, (asked, key.clone())),
            None => self.recent.lock().remove(&id),
        };
        Ok(key)
    }
}

/// A new key that is still to be saved, and its secret.
pub fn new_key(app: String, now: Moment) -> (ApiKey, String) {
    let id = Uuid::now_v7();
    let secret = format!("{PREFIX}{}_{}", id.simple(), URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
    (ApiKey { id, app, secret_hash: hash(&secret), create_time: now.0 }, secret)
}

pub fn hash(secret: &str) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA256, secret.as_bytes()))
}

pub fn matches(secret: &str, known_hash: &str) -> bool {
    verify_slices_are_equal(hash(secret).as_bytes(), known_hash.as_bytes()).is_ok()
}
