//! Reads the `[sources.NAME]` tables. No error here quotes a value, since a URL holds a password.

use anyhow::{Context, anyhow, bail};
use punctual_consumer::Source;
use punctual_service::{input::value::app_name, outbox::Origin};
use punctual_shared::store::outbox::{SourceError, SourceUrl};
use toml::Value;

use super::Settings;

const KEYS: [(&str, &str); 2] = [("url", r#"{ env = "SHOP_DATABASE_URL" }"#), ("app", r#""shop""#)];

impl Settings {
    /// A mistake in one source is kept as its fault, and does not stop the start: all else can still be sent.
    pub fn outbox_sources(&self) -> Vec<Source> {
        let source = |(name, table): (&String, &Value)| {
            let settings = self.read_source(name, table);
            Source {
                name: name.clone(),
                settings: settings.map_err(|it| SourceError::Misconfigured(format!("{it:#}"))),
            }
        };
        self.tables.sources.iter().map(source).collect()
    }

    fn read_source(&self, name: &str, table: &Value) -> anyhow::Result<(SourceUrl, Origin)> {
        let table = table.as_table().context("it must be a table, headed like [sources.shop]")?;
        if let Some(key) = table.keys().find(|key| KEYS.iter().all(|(known, _)| known != key)) {
            bail!("unknown key `{key}`; a source has `url` and `app`");
        }
        let [url, app] = KEYS.map(|(key, example)| {
            let value = table.get(key).with_context(|| format!("`{key}` is missing; write {key} = {example}"))?;
            punctual_channels::resolve_setting(value).with_context(|| format!("`{key}`"))
        });
        let url = url?.parse().map_err(|reason| anyhow!("`url` {reason}"))?;
        let app = app_name(&app?).map_err(|reason| anyhow!("`app` {reason}"))?;
        Ok((url, Origin { source: name.into(), app, zone: self.zone()? }))
    }
}
