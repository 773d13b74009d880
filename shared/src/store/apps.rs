//! Apps: their signing secrets, their rules, and where they want to hear of outcomes.

use std::time::Duration;

use sea_orm::{
    ActiveModelTrait,
    ActiveValue::Set,
    ColumnTrait, DbErr, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect,
    sea_query::{Expr, ExprTrait, OnConflict},
};

use super::{
    entities::{app, to_json, watermark},
    error::{Result, StoreError},
    handle::Store,
    session::{Session, Transaction},
};
use crate::domain::{AppRules, Moment, SigningSecret};

/// How long a replaced secret goes on signing beside the new one, so that receivers can change over.
const ROTATION_OVERLAP: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug)]
pub struct App {
    pub name: String,
    /// The current secret, then the one that it replaced.
    secrets: Vec<SigningSecret>,
    pub previous_until: Option<Moment>,
    pub callback_url: Option<String>,
    pub rules: AppRules,
    /// Raised by each change of one of its templates.
    pub templates_version: i64,
}

impl App {
    pub fn secret(&self) -> &SigningSecret {
        &self.secrets[0]
    }

    /// The secrets that sign at `now`.
    pub fn secrets(&self, now: Moment) -> &[SigningSecret] {
        if self.previous_until.is_some_and(|until| now < until) { &self.secrets } else { &self.secrets[..1] }
    }
}

impl TryFrom<app::Model> for App {
    type Error = DbErr;

    fn try_from(row: app::Model) -> Result<Self, DbErr> {
        let secrets = [Some(row.webhook_secret), row.previous_secret].into_iter().flatten().map(|text| text.parse());
        let secrets =
            secrets.collect::<Result<_, _>>().map_err(|reason| DbErr::Type(format!("app {}: {reason}", row.name)))?;
        let rules = row.rules.as_deref().map(serde_json::from_str).transpose();
        let rules = rules.map_err(|error| DbErr::Json(format!("app {}: {error}", row.name)))?.unwrap_or_default();
        Ok(Self {
            rules,
            templates_version: row.templates_version,
            name: row.name,
            secrets,
            previous_until: row.previous_secret_until.map(Moment),
            callback_url: row.callback_url,
        })
    }
}

impl Session {
    /// The apps that have chosen any rules.
    pub async fn apps_with_rules(&self) -> Result<Vec<App>> {
        let rows = app::Entity::find().filter(app::Column::Rules.is_not_null()).all(&self.db).await?;
        Ok(rows.into_iter().map(App::try_from).collect::<Result<_, _>>()?)
    }

    /// The names of the apps that have settings or templates, or have sent anything.
    pub async fn app_names(&self) -> Result<Vec<String>> {
        Ok(app::Entity::find().select_only().column(app::Column::Name).into_tuple().all(&self.db).await?)
    }

    pub async fn find_app(&self, name: &str) -> Result<Option<App>> {
        Ok(app::Entity::find_by_id(name).one(&self.db).await?.map(App::try_from).transpose()?)
    }
}

impl Store {
    /// The app of this name. One that is new is made, with a secret of its own.
    pub async fn app(&self, name: &str) -> Result<App> {
        if let Some(app) = self.reader().find_app(name).await? {
            return Ok(app);
        }
        let transaction = self.begin().await?;
        let app = transaction.lock_app(name).await?;
        transaction.commit().await.map(|()| app)
    }
}

impl Transaction {
    /// Makes `secret` the app's. The one that it replaces also signs for a day.
    pub async fn set_webhook_secret(&self, name: &str, secret: &SigningSecret) -> Result<App> {
        let until = self.now() + ROTATION_OVERLAP;
        let replace = |row: &mut app::Model, is_new: bool| {
            let previous = std::mem::replace(&mut row.webhook_secret, secret.expose().into());
            if !is_new && previous != row.webhook_secret {
                (row.previous_secret, row.previous_secret_until) = (Some(previous), Some(until.0));
            }
        };
        self.change_app(name, replace).await
    }

    /// Reads the app, and keeps others from changing it until this transaction ends.
    pub async fn lock_app(&self, name: &str) -> Result<App> {
        self.change_app(name, |_, _| {}).await
    }

    pub async fn set_app_choices(&self, name: &str, callback_url: Option<String>, rules: &AppRules) -> Result<App> {
        let rules = (*rules != AppRules::default()).then(|| to_json(rules));
        self.change_app(name, |row, _| (row.callback_url, row.rules) = (callback_url, rules)).await
    }

    pub(super) async fn raise_templates_version(&self, name: &str) -> Result<()> {
        self.change_app(name, |row, _| row.templates_version += 1).await.map(drop)
    }

    /// Tells consumers to read their apps again. Its row lock puts concurrent changes in a line, so it comes first.
    pub(super) async fn raise_apps_version(&self) -> Result<()> {
        let raise = watermark::Entity::update_many()
            .col_expr(watermark::Column::Value, Expr::col(watermark::Column::Value).add(1));
        raise.filter(watermark::Column::Name.eq("apps")).exec(&self.db).await?;
        Ok(())
    }

    /// Makes the app if it is new, which `change` is told.
    async fn change_app(&self, name: &str, change: impl FnOnce(&mut app::Model, bool)) -> Result<App> {
        self.raise_apps_version().await?;
        let secret = SigningSecret::generate().expose().to_owned();
        let fresh = app::ActiveModel { name: Set(name.into()), webhook_secret: Set(secret), ..Default::default() };
        let keep = OnConflict::column(app::Column::Name).do_nothing().to_owned();
        let is_new = app::Entity::insert(fresh).on_conflict(keep).exec_without_returning(&self.db).await? == 1;
        let mut row = app::Entity::find_by_id(name).one(&self.db).await?.ok_or(StoreError::Collided)?;
        change(&mut row, is_new);
        Ok(row.into_active_model().reset_all().update(&self.db).await?.try_into()?)
    }
}
