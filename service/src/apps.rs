//! An app's own settings: its webhook secret, and where it hears of endings.

use punctual_channels::Message;
use punctual_shared::{
    domain::{Invalid, Moment, SigningSecret},
    store::App,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    caller::Caller,
    error::Result,
    idempotency::save_with_change,
    input::{Object, ReadOnly, read, value},
    service::Service,
    unit_of_work::UnitOfWork,
};

const READ_ONLY: ReadOnly = ReadOnly(&[
    ("name", "the key decides the app, and the admin chooses one with ?app="),
    ("webhookSecret", "make a new one with POST /api/app/rotate-secret"),
    ("previousSecretUntil", "the secret before a rotation signs for one more day"),
]);

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppChange {
    /// Null ends the callbacks.
    #[serde(default, deserialize_with = "read::recipient")]
    callback_url: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = App)]
pub struct AppView {
    name: String,
    /// For a Standard Webhooks library.
    webhook_secret: String,
    /// Until then, the secret before this one also signs.
    previous_secret_until: Option<Moment>,
    callback_url: Option<String>,
}

impl AppView {
    fn new(app: App, now: Moment) -> Self {
        let (webhook_secret, previous_secret_until) =
            (app.secret().expose().to_owned(), app.previous_until.filter(|until| now < *until));
        Self { name: app.name, webhook_secret, previous_secret_until, callback_url: app.callback_url }
    }
}

impl Service {
    pub async fn get_app(&self, caller: &Caller) -> Result<AppView> {
        // An annex such as `shop/callbacks` can be listed, but has no settings of its own.
        value::app_name(&caller.app).map_err(|reason| Invalid::new("app", reason))?;
        Ok(AppView::new(self.store.app(&caller.app).await?, self.now()))
    }

    pub async fn change_app(&self, caller: &Caller, mut patch: Object<'_>) -> Result<AppView> {
        let current = self.get_app(caller).await?;
        READ_ONLY.take(&mut patch, &Object::of_answer(&current), false)?;
        let AppChange { callback_url } = patch.parse()?;
        if patch.get("callbackUrl").is_none() {
            return Ok(current);
        } else if let Some(url) = &callback_url {
            let trial = Message { channel: Some("webhook"), to: Some(url), content: "-", ..Message::default() };
            self.channels.route(&trial).map_err(|invalid| Invalid::new("callbackUrl", invalid.reason))?;
        }
        let change = async |work: &mut UnitOfWork<'_>| {
            Ok(work.transaction.set_callback_url(&caller.app, callback_url.as_deref()).await?)
        };
        Ok(AppView::new(self.write(&caller.app, change).await?, self.now()))
    }

    pub async fn rotate_secret(&self, caller: &Caller) -> Result<AppView> {
        let rotate = async |work: &mut UnitOfWork<'_>| {
            let app = work.transaction.set_webhook_secret(&caller.app, &SigningSecret::generate()).await?;
            save_with_change(&work.transaction, caller.idempotent_request.as_deref(), AppView::new(app, self.now()))
                .await
        };
        self.write(&caller.app, rotate).await.inspect(|_| tracing::info!(app = caller.app, "rotated a webhook secret"))
    }
}
