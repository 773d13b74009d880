//! Checks apps' keys, and remembers them for a moment.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use punctual_service::api_keys::{id_in, matches};
use punctual_shared::store::{ApiKey, Store, StoreError};
use uuid::Uuid;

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

    /// Makes this producer notice a revocation at once.
    pub fn forget(&self, id: Uuid) {
        self.recent.lock().remove(&id);
    }

    pub async fn verify(&self, secret: &str) -> Result<Option<ApiKey>, StoreError> {
        let Some(id) = id_in(secret) else { return Ok(None) };
        Ok(self.find(id).await?.filter(|key| matches(secret, &key.secret_hash)))
    }

    pub async fn find(&self, id: Uuid) -> Result<Option<ApiKey>, StoreError> {
        let asked = Instant::now();
        if let Some((_, key)) = self.recent.lock().get(&id).filter(|(read, _)| asked < *read + REMEMBERED_FOR) {
            return Ok(Some(key.clone()));
        }
        let key = self.store.reader().api_key(id).await?;
        match &key {
            Some(key) => self.recent.lock().insert(id, (asked, key.clone())),
            None => self.recent.lock().remove(&id),
        };
        Ok(key)
    }
}
