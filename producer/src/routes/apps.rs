//! The routes of apps and their settings.

use actix_web::{
    get, patch, post,
    web::{Data, Json},
};
use punctual_service::{
    Error, Service,
    apps::{AppChange, AppNames, AppView},
};
use punctual_shared::domain::DEFAULT_APP;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::settings::Settings;

use crate::{
    extract::{Body, Caller},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(show).service(change).service(rotate_secret);
}

/// The names of the apps that have a key, settings or notifications.
#[utoipa::path(security(("bearer" = ["admin"])), responses((status = 200, body = AppNames)))]
#[get("/api/apps")]
async fn list(service: Data<Service>) -> Result<Json<AppNames>> {
    Ok(Json(service.list_apps().await?))
}

/// Read the app's webhook secret, callback URL, caps and retention.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = AppView)))]
#[get("/api/app")]
async fn show(service: Data<Service>, caller: Caller) -> Result<Json<AppView>> {
    Ok(Json(service.get_app(&caller).await?))
}

/// Set the caps, the retention, or the URL that is told when a notification ends.
#[utoipa::path(security(("bearer" = ["app"])), request_body = AppChange, responses((status = 200, body = AppView)))]
#[patch("/api/app")]
async fn change(service: Data<Service>, caller: Caller, body: Body) -> Result<Json<AppView>> {
    Ok(Json(service.change_app(&caller, body.object()?).await?))
}

/// Make a new webhook secret. The old one also signs for a day.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = AppView)))]
#[post("/api/app/rotate-secret")]
async fn rotate_secret(service: Data<Service>, settings: Data<Settings>, caller: Caller) -> Result<Json<AppView>> {
    if settings.has_webhook_secret && caller.app == DEFAULT_APP {
        let detail = "PUNCTUAL_WEBHOOK_SECRET sets this app's secret, and the next start would undo a rotation; \
                      change that setting, and the old secret also signs for a day";
        return Err(Error::conflict("secret_is_set", detail).into());
    }
    Ok(Json(service.rotate_secret(&caller).await?))
}
