//! What the API is given, and what its handlers share.

use std::sync::Arc;

use punctual_channels::Channels;
use punctual_shared::{
    metrics::Metrics,
    notification::{Entry, Rate},
    rules::Zone,
    store::{Saved, Store, StoreError},
    timer::Timer,
};

use crate::{access::Gatekeeper, group_commit::GroupCommit};

#[derive(Clone)]
pub struct Settings {
    /// For a request that names none.
    pub time_zone: Zone,
    /// Without one, every caller on this machine is the admin.
    pub admin_key: Option<String>,
    /// Whether a setting gives the default app's secret.
    pub has_webhook_secret: bool,
    pub cors_origins: Vec<String>,
    /// Per app key. Browser tokens always have a rate of their own.
    pub request_rate: Option<Rate>,
    /// The most notifications that a browser token's owner may have waiting.
    pub token_quota: u32,
}

#[derive(Clone)]
pub struct Producer {
    pub store: Store,
    pub timer: Timer,
    pub channels: Arc<Channels>,
    pub settings: Settings,
}

pub struct Api {
    pub store: Store,
    pub timer: Timer,
    pub channels: Arc<Channels>,
    pub settings: Settings,
    pub metrics: Arc<Metrics>,
    pub gatekeeper: Gatekeeper,
    pub singles: GroupCommit,
}

impl Api {
    /// Saves all of `entries` or none, and arms those that are new.
    pub async fn save(&self, entries: &[Entry]) -> Result<Vec<Saved>, StoreError> {
        let saved = again_if_collided(async || self.store.insert(entries).await).await?;
        self.note_created(entries.iter().zip(&saved).filter(|(_, saved)| **saved == Saved::Created).map(|pair| pair.0));
        Ok(saved)
    }

    /// Arms and counts rows whose insert has been committed.
    pub fn note_created<'a>(&self, entries: impl IntoIterator<Item = &'a Entry>) {
        let alarms: Vec<_> = entries.into_iter().map(Entry::alarm).collect();
        self.metrics.created.inc_by(alarms.len() as u64);
        self.timer.arm(alarms);
    }
}

/// Repeats a write that the database rolled back in favour of another.
pub async fn again_if_collided<T>(mut write: impl AsyncFnMut() -> Result<T, StoreError>) -> Result<T, StoreError> {
    const REPEATS: usize = 4;
    for _ in 0..REPEATS {
        match write().await {
            Err(StoreError::Collided) => {}
            other => return other,
        }
    }
    write().await
}
