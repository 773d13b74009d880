//! Keeps this process's copies of apps' own channels up to date, and their secrets encrypted in the database.

use std::collections::HashMap;

use anyhow::Context;
use punctual_shared::store::{StoreError, StoredChannel};
use toml::Table;

use crate::{cipher::Cipher, service::Service};

impl Service {
    /// Each channel has a key of its own, so that its secrets are of no use in another's row.
    pub(super) fn channel_cipher(&self, app: &str, name: &str) -> Option<Cipher> {
        self.settings.secret_key.as_ref().map(|key| Cipher::new(key, &format!("channel {app}/{name}")))
    }

    /// Takes over whatever has changed since the last call. It reads one row if nothing has.
    pub async fn load_channels(&self) -> Result<(), StoreError> {
        let (mut loaded, reader) = (self.channels.loaded.lock().await, self.store.reader());
        let apps_version = Some(reader.apps_version().await?);
        if loaded.apps_version == apps_version {
            return Ok(());
        }
        let versions: HashMap<(String, String), i64> =
            reader.channel_versions().await?.into_iter().map(|(app, name, version)| ((app, name), version)).collect();
        for (app, name) in loaded.versions.keys().filter(|key| !versions.contains_key(key)) {
            self.channels.remove_own(app, name);
        }
        for (app, name) in versions.keys().filter(|key| loaded.versions.get(key) != versions.get(key)) {
            let Some(stored) = reader.find_channel(app, name).await? else { continue };
            if let Err(error) = self.channels.set_own(app, name, self.whole_settings(&stored)) {
                tracing::warn!(app, channel = name, "an app's own channel cannot be used, and waits: {error:#}");
            }
        }
        (loaded.apps_version, loaded.versions) = (apps_version, versions);
        Ok(())
    }

    fn whole_settings(&self, stored: &StoredChannel) -> anyhow::Result<Table> {
        let mut settings: Table = serde_json::from_str(&stored.settings)?;
        if let Some(encrypted) = &stored.secrets {
            let secrets = self.channel_cipher(&stored.app, &stored.name).and_then(|cipher| cipher.decrypt(encrypted));
            let secrets = secrets.context("PUNCTUAL_SECRET_KEY is not the one that its secrets were saved with; restore that, or put the channel again")?;
            settings.extend(serde_json::from_slice::<Table>(&secrets)?);
        }
        Ok(settings)
    }
}
