//! The routes that tell an operator how things stand.

use actix_web::{
    get, post,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    insight::{Activity, ActivityOptions, Dismissed, FailureFilter, Failures, ServiceStatus, StatusOptions},
    notifications::Retried,
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller, Parameters},
    openapi::AnyOwner,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(failures).service(retry_failures).service(cancel_failures);
    config.service(status).service(activity);
}

/// FAILED notifications, grouped by app, cause, channel and destination. The largest group is first.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner), responses((status = 200, body = Failures)))]
#[get("/api/failures")]
async fn failures(service: Data<Service>, caller: Caller) -> Result<Json<Failures>> {
    Ok(Json(service.list_failures(&caller).await?))
}

/// Retry every FAILED notification that matches; `{}` matches all. Expired ones stay FAILED.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner),
    request_body = FailureFilter,
    responses((status = 200, body = Retried)),
)]
#[post("/api/failures/retry")]
async fn retry_failures(service: Data<Service>, caller: Caller, body: Body) -> Result<Json<Retried>> {
    Ok(Json(service.retry_failures(&caller, body.parse()?).await?))
}

/// Dismiss every FAILED notification that matches; `{}` matches all. They become CANCELLED, and cannot be retried.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner),
    request_body = FailureFilter,
    responses((status = 200, body = Dismissed)),
)]
#[post("/api/failures/cancel")]
async fn cancel_failures(service: Data<Service>, caller: Caller, body: Body) -> Result<Json<Dismissed>> {
    Ok(Json(service.cancel_failures(&caller, body.parse()?).await?))
}

/// Whether sends are on time, and the state of each part. It answers while the database is away.
#[utoipa::path(
    security(("bearer" = ["admin"])),
    params(StatusOptions),
    responses((status = 200, body = ServiceStatus)),
)]
#[get("/api/status")]
async fn status(service: Data<Service>, options: Parameters<StatusOptions>) -> Result<Json<ServiceStatus>> {
    Ok(Json(service.status(options.0).await?))
}

/// Counts of what is coming, sent and failed, in 60 buckets; the 41st holds the present.
#[utoipa::path(security(("bearer" = ["admin"])), params(ActivityOptions), responses((status = 200, body = Activity)))]
#[get("/api/activity")]
async fn activity(
    service: Data<Service>,
    caller: Caller,
    options: Parameters<ActivityOptions>,
) -> Result<Json<Activity>> {
    Ok(Json(service.activity(&caller, options.0).await?))
}
