//! The templates of each app, compiled on first use and kept until one of them changes.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use punctual_channels::MessageTemplate;
use punctual_shared::{
    domain::{nearest_name, quoted},
    store::{Store, StoreError},
};

use crate::limits;

/// The lock of an app lets one of those who find its templates old read them again.
#[derive(Default)]
pub(crate) struct TemplateCache(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Arc<AppTemplates>>>>>);

#[derive(Default)]
pub(crate) struct AppTemplates {
    version: i64,
    by_name: HashMap<String, Entry>,
    /// Held during a costly rendering, so that an app's take no more than one thread.
    pub costly_turn: tokio::sync::Mutex<()>,
}

struct Entry {
    source: String,
    compiled: OnceLock<Result<Arc<MessageTemplate>, String>>,
}

impl AppTemplates {
    /// An error is a reason that reads well after `template`.
    pub fn get(&self, name: &str) -> Result<&Arc<MessageTemplate>, String> {
        let Some(Entry { source, compiled }) = self.by_name.get(name) else {
            return Err(match nearest_name(name, self.by_name.keys().map(String::as_str)) {
                Some(nearest) => format!("there is none named {}; did you mean {nearest:?}?", quoted(name)),
                None => format!("there is none named {}; make it with PUT /api/templates/{{name}}", quoted(name)),
            });
        };
        let compile = || {
            let source = serde_json::from_str(source).map_err(|_| "this version of punctual cannot read it")?;
            MessageTemplate::compile(&source).map(Arc::new).map_err(|invalid| invalid.to_string())
        };
        compiled.get_or_init(compile).as_ref().map_err(String::clone)
    }
}

impl TemplateCache {
    /// The app's templates as of `version` or later.
    pub(super) async fn at(&self, store: &Store, app: &str, version: i64) -> Result<Arc<AppTemplates>, StoreError> {
        if version == 0 {
            return Ok(Arc::default());
        }
        let slot = self.0.lock().entry(app.into()).or_default().clone();
        let mut known = slot.lock().await;
        if known.version < version {
            let stored = store.reader().templates(app, "", limits::TEMPLATES as usize).await?.into_iter();
            let by_name = stored.map(|it| (it.name, Entry { source: it.source, compiled: OnceLock::new() })).collect();
            *known = Arc::new(AppTemplates { version, by_name, costly_turn: Default::default() });
        }
        Ok(known.clone())
    }
}
