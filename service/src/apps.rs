//! An app's own settings: its webhook secret, its caps and retention, and where it hears of endings.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use punctual_channels::Message;
use punctual_shared::{
    domain::{AppRules, Cap, DEFAULT_APP, Invalid, Moment, Period, SigningSecret, Status},
    store::App,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    caller::Caller,
    error::Result,
    idempotency::save_with_change,
    input::{Object, ReadOnly, read, value},
    limits,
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
    /// The endings that cause a callback. Null is all four.
    #[serde(default, deserialize_with = "read::words")]
    callback_on: Option<Vec<Status>>,
    /// The most that a contact gets of each category. It replaces all of the app's caps.
    #[serde(default, deserialize_with = "read::raw")]
    #[schema(value_type = Option<BTreeMap<String, String>>, examples(json!({"marketing": "3/7d"})))]
    caps: Option<Box<RawValue>>,
    /// How long a finished notification is kept, up to the server's time. Null is the server's time.
    #[serde(default, deserialize_with = "read::delay")]
    #[schema(value_type = Option<String>, examples("7d"))]
    retention: Option<Period>,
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
    callback_on: Option<Vec<Status>>,
    #[schema(value_type = BTreeMap<String, String>)]
    caps: BTreeMap<String, Cap>,
    #[schema(value_type = Option<String>)]
    retention: Option<Period>,
}

impl AppView {
    fn new(app: App, now: Moment) -> Self {
        let (webhook_secret, previous_secret_until) =
            (app.secret().expose().to_owned(), app.previous_until.filter(|until| now < *until));
        let AppRules { caps, retention, callback_on } = app.rules;
        Self {
            name: app.name,
            webhook_secret,
            previous_secret_until,
            callback_url: app.callback_url,
            callback_on,
            caps,
            retention,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct AppNames {
    items: Vec<String>,
}

impl Service {
    /// An app exists from its first use, so this gathers those that have a key, settings or notifications.
    pub async fn list_apps(&self) -> Result<AppNames> {
        let session = self.store.reader();
        let mut names = BTreeSet::from([DEFAULT_APP.to_owned()]);
        names.extend(session.app_names().await?);
        names.extend(session.api_keys().await?.into_iter().map(|key| key.app));
        names.extend(session.index_prefixes(None).await?.into_iter().map(|prefix| prefix.app));
        // What punctual sends on its own account is in an annex, such as `shop/callbacks`.
        Ok(AppNames { items: names.into_iter().filter(|name| !name.contains('/')).collect() })
    }

    pub async fn get_app(&self, caller: &Caller) -> Result<AppView> {
        // An annex such as `shop/callbacks` can be listed, but has no settings of its own.
        value::app_name(&caller.app).map_err(|reason| Invalid::new("app", reason))?;
        Ok(AppView::new(self.store.app(&caller.app).await?, self.now()))
    }

    pub async fn change_app(&self, caller: &Caller, mut patch: Object<'_>) -> Result<AppView> {
        let current = self.get_app(caller).await?;
        READ_ONLY.take(&mut patch, &Object::of_answer(&current), false)?;
        let asked: AppChange = patch.parse()?;
        if let Some(url) = &asked.callback_url {
            let trial = Message { channel: Some("webhook"), to: Some(url), content: "-", ..Message::default() };
            self.channels
                .of(&caller.app)
                .route(&trial)
                .map_err(|invalid| Invalid::new("callbackUrl", invalid.reason))?;
        }
        asked.retention.map(|retention| check_retention(retention, self.settings.retention)).transpose()?;
        if asked.callback_on.iter().flatten().any(|status| !status.is_finished()) {
            return Err(Invalid::new("callbackOn", "takes only SENT, FAILED, EXPIRED and CANCELLED").into());
        }
        let change = async |work: &mut UnitOfWork<'_>| {
            let current = AppView::new(work.transaction.lock_app(&caller.app).await?, self.now());
            let AppChange { callback_url, callback_on, caps, retention } =
                Object::of_answer(&current).with(&patch).read()?;
            let caps = caps.map(|raw| read_caps(&raw)).transpose()?;
            let rules = AppRules { caps: caps.unwrap_or_default(), retention, callback_on };
            Ok(work.transaction.set_app_choices(&caller.app, callback_url, &rules).await?)
        };
        Ok(AppView::new(self.write(caller, change).await?, self.now()))
    }

    pub async fn rotate_secret(&self, caller: &Caller) -> Result<AppView> {
        let rotate = async |work: &mut UnitOfWork<'_>| {
            let app = work.transaction.set_webhook_secret(&caller.app, &SigningSecret::generate()).await?;
            save_with_change(&work.transaction, caller.idempotent_request.as_deref(), AppView::new(app, self.now()))
                .await
        };
        self.write(caller, rotate).await.inspect(|_| tracing::info!(app = caller.app, "rotated a webhook secret"))
    }
}

fn read_caps(raw: &RawValue) -> Result<BTreeMap<String, Cap>, Invalid> {
    let read = |category: &str, cap: &RawValue| Ok((value::category(category)?, read::parse(cap)?));
    let caps: BTreeMap<String, Cap> = Object::read_at(raw, "caps", |caps| {
        let given = caps.members().filter(|(_, cap)| !value::is_null(cap));
        given
            .map(|(category, cap)| read(category, cap).map_err(|reason: String| Invalid::new(category, reason)))
            .collect()
    })?;
    if caps.len() > limits::CATEGORIES {
        return Err(Invalid::new("caps", format!("has more than the limit of {} categories", limits::CATEGORIES)));
    }
    Ok(caps)
}

fn check_retention(retention: Period, of_server: Duration) -> Result<(), Invalid> {
    match retention.to_duration() {
        Some(length) if (Duration::from_secs(1)..=of_server).contains(&length) => Ok(()),
        _ => {
            let days = of_server.as_secs_f64() / 86_400.0;
            Err(Invalid::new("retention", format!("must be from 1s to the server's {days} days, like \"7d\"")))
        }
    }
}
