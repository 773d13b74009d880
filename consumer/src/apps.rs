//! What a send needs to know of its app, and the callback that tells the app how it ended.
//!
//! Notifications that punctual makes itself belong to an app's annex, `NAME/callbacks` or `NAME/alerts`. They are
//! signed with that app's secret, stay out of its lists, and cause no callback of their own.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use punctual_channels::Message;
use punctual_shared::{
    notification::{DestinationId, Entry, Moment, Notification, NotificationId},
    store::{App, Claimed, Ending, StoreError, Verdict},
};
use serde_json::json;

use crate::Consumer;

#[derive(Default)]
pub(crate) struct Apps {
    /// Each app, with the version of the apps that it is at least as new as.
    known: RwLock<HashMap<String, (i64, Arc<App>)>>,
    loading: tokio::sync::Mutex<()>,
}

impl Consumer {
    /// The app of `row`, as it was when the row was claimed or later.
    pub(crate) async fn app_of(&self, row: &Claimed) -> Result<Arc<App>, StoreError> {
        let name = row.notification.app.split('/').next().unwrap_or_default();
        let known = || {
            let known = self.apps.known.read();
            known.get(name).filter(|(version, _)| *version >= row.apps_version).map(|(_, app)| app.clone())
        };
        if let Some(app) = known() {
            return Ok(app);
        }
        let _one_at_a_time = self.apps.loading.lock().await;
        if let Some(app) = known() {
            return Ok(app);
        }
        // Boxed, so that this rare path does not enlarge the future of every send.
        let app = Arc::new(Box::pin(self.store.app(name)).await?);
        self.apps.known.write().insert(name.into(), (row.apps_version, app.clone()));
        Ok(app)
    }

    pub(crate) fn verdict(
        &self,
        claimed: Claimed,
        app: &App,
        ending: Ending,
        started: Moment,
        ended: Moment,
    ) -> Verdict {
        let url = app
            .callback_url
            .as_deref()
            .filter(|_| ending.status().is_finished() && claimed.notification.app == app.name);
        let callback = url.map(|url| Box::new(self.callback(url, &claimed, &ending, ended)));
        Verdict { claimed, ending, started, ended, callback }
    }

    fn callback(&self, url: &str, claimed: &Claimed, ending: &Ending, now: Moment) -> Entry {
        let (about, status) = (&claimed.notification, ending.status());
        let data = json!({
            "id": about.id,
            "status": status,
            "owner": about.named_owner(),
            "key": about.key,
            "group": about.group,
            "channel": about.channel,
            "triggerTime": about.trigger_time,
            "finishTime": now,
            "attempts": claimed.attempt - i32::from(*ending == Ending::Expired),
            "lastError": ending.failure(),
        });
        let notification = Notification {
            id: NotificationId::generate(),
            app: format!("{}/callbacks", about.app),
            channel: "webhook".into(),
            to: Some(url.into()),
            content: format!("notification.{}", status.as_str().to_lowercase()),
            data: Some(data.to_string()),
            trigger_time: now,
            traceparent: about.traceparent.clone(),
            ..Notification::default()
        };
        // An address that is no longer allowed fails when it is sent, where an operator can see it.
        let message = Message {
            channel: Some("webhook"),
            to: Some(url),
            title: None,
            content: &notification.content,
            data: None,
        };
        let destination =
            self.channels.route(&message).map_or(DestinationId::of_channel("webhook"), |route| route.destination);
        let mut entry = Entry::plain(notification, destination, now);
        entry.lane.bulk = claimed.lane.bulk;
        entry
    }
}
