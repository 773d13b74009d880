//! Apps: their signing secrets, and where they want to hear of outcomes.

use std::time::Duration;

use sea_orm::{
    ActiveModelTrait, ActiveValue::Set, DbErr, EntityTrait, IntoActiveModel, QueryOrder, QuerySelect,
    sea_query::OnConflict,
};

use super::{QUICK, SavedAnswer, Store, StoreError, entity::app, saved_answers::save_with_change};
use crate::notification::{Moment, SigningSecret};

/// How long a replaced secret goes on signing beside the new one, so that receivers can change over.
const ROTATION_OVERLAP: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug)]
pub struct App {
    pub name: String,
    /// The current secret, then the one that it replaced.
    secrets: Vec<SigningSecret>,
    pub previous_until: Option<Moment>,
    pub callback_url: Option<String>,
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
        Ok(Self {
            name: row.name,
            secrets,
            previous_until: row.previous_secret_until.map(Moment),
            callback_url: row.callback_url,
        })
    }
}

impl Store {
    /// Every app, by name.
    pub async fn apps(&self) -> Result<Vec<App>, StoreError> {
        self.within(QUICK, async {
            let rows = app::Entity::find().order_by_asc(app::Column::Name).all(&self.reader()).await?;
            rows.into_iter().map(App::try_from).collect()
        })
        .await
    }

    /// The app of this name. One that is new is made, with a secret of its own.
    pub async fn app(&self, name: &str) -> Result<App, StoreError> {
        match self.within(QUICK, app::Entity::find_by_id(name).one(&self.reader())).await? {
            Some(row) => Ok(row.try_into()?),
            None => self.change_app(name, |_| {}, |_| None).await,
        }
    }

    /// Makes `secret` the app's. The one that it replaces also signs for a day. `answer` is saved with the change.
    pub async fn set_webhook_secret(
        &self,
        name: &str,
        secret: &SigningSecret,
        answer: impl FnOnce(&App) -> Option<SavedAnswer>,
    ) -> Result<App, StoreError> {
        let is_new = self.within(QUICK, app::Entity::find_by_id(name).one(&self.reader())).await?.is_none();
        let until = self.clock().now() + ROTATION_OVERLAP;
        let replace = |row: &mut app::Model| {
            let previous = std::mem::replace(&mut row.webhook_secret, secret.expose().into());
            if !is_new && previous != row.webhook_secret {
                (row.previous_secret, row.previous_secret_until) = (Some(previous), Some(until.0));
            }
        };
        self.change_app(name, replace, answer).await
    }

    pub async fn set_callback_url(&self, name: &str, url: Option<&str>) -> Result<App, StoreError> {
        self.change_app(name, |row| row.callback_url = url.map(String::from), |_| None).await
    }

    async fn change_app(
        &self,
        name: &str,
        change: impl FnOnce(&mut app::Model),
        answer: impl FnOnce(&App) -> Option<SavedAnswer>,
    ) -> Result<App, StoreError> {
        self.within(QUICK, async {
            let tx = self.begin().await?;
            self.sql().execute(&tx, "UPDATE mark SET value = value + 1 WHERE name = 'apps'".into()).await?;
            let secret = SigningSecret::generate().expose().to_owned();
            let fresh = app::ActiveModel { name: Set(name.into()), webhook_secret: Set(secret), ..Default::default() };
            let keep = OnConflict::column(app::Column::Name).do_nothing().to_owned();
            app::Entity::insert(fresh).on_conflict(keep).exec_without_returning(&tx).await?;
            let mut row =
                app::Entity::find_by_id(name).lock_exclusive().one(&tx).await?.ok_or(DbErr::RecordNotInserted)?;
            change(&mut row);
            let app = App::try_from(row.into_active_model().reset_all().update(&tx).await?)?;
            save_with_change(&tx, answer(&app)).await?;
            tx.commit().await?;
            Ok(app)
        })
        .await
    }
}
