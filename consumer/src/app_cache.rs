//! What a send needs to know of its app.
//!
//! Notifications that punctual makes itself belong to an app's annex, `NAME/callbacks` or `NAME/alerts`. They are
//! signed with that app's secret, stay out of its lists, and cause no callback of their own.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use punctual_service::Service;
use punctual_shared::{
    domain::{ClaimedNotification, without_annex},
    store::{App, StoreError},
};

#[derive(Default)]
pub(crate) struct AppCache {
    /// Each app, with the version of the apps that it is at least as new as.
    known: RwLock<HashMap<String, (i64, Arc<App>)>>,
    loading: tokio::sync::Mutex<()>,
}

impl AppCache {
    /// The app of `row`, as it was when the row was claimed or later. Its own channels are then as new.
    pub async fn get(&self, service: &Service, row: &ClaimedNotification) -> Result<Arc<App>, StoreError> {
        let name = without_annex(&row.notification.app);
        let known = || {
            let known = self.known.read();
            known.get(name).filter(|(version, _)| *version >= row.apps_version).map(|(_, app)| app.clone())
        };
        if let Some(app) = known() {
            return Ok(app);
        }
        let _one_at_a_time = self.loading.lock().await;
        if let Some(app) = known() {
            return Ok(app);
        }
        // Boxed, so that this rare path does not enlarge the future of every send.
        let app = Arc::new(Box::pin(service.store.app(name)).await?);
        Box::pin(service.load_channels()).await?;
        self.known.write().insert(name.into(), (row.apps_version, app.clone()));
        Ok(app)
    }
}
