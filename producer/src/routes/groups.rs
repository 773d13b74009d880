//! The routes of groups.

use actix_web::{
    get, post,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    groups::{Affected, GroupView, Shift},
    insight::{GroupLimit, RecentGroups},
    notifications::Retried,
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller, Parameters, PathName},
    openapi::AnyOwner,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(count).service(cancel);
    config.service(shift).service(retry);
}

/// Groups, those whose trigger times are nearest to the present first.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner, GroupLimit), responses((status = 200, body = RecentGroups)))]
#[get("/api/groups")]
async fn list(service: Data<Service>, caller: Caller, limit: Parameters<GroupLimit>) -> Result<Json<RecentGroups>> {
    Ok(Json(service.list_groups(&caller, limit.0).await?))
}

/// Count a group by status, and say how late it was sent.
#[utoipa::path(security(("bearer" = ["token"])), params(AnyOwner), responses((status = 200, body = GroupView)))]
#[get("/api/groups/{group}")]
async fn count(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<GroupView>> {
    Ok(Json(service.count_group(&caller, &path.name).await?))
}

/// Cancel all of a group that could still be sent.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner), responses((status = 200, body = Affected)))]
#[post("/api/groups/{group}/cancel")]
async fn cancel(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<Affected>> {
    Ok(Json(service.cancel_group(&caller, &path.name).await?))
}

/// Move all of a group that are PENDING, or none.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner),
    request_body = Shift,
    responses((status = 200, body = Affected)),
)]
#[post("/api/groups/{group}/shift")]
async fn shift(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<Affected>> {
    Ok(Json(service.shift_group(&caller, &path.name, body.parse()?).await?))
}

/// Retry all of a group that are FAILED and not past their expiry.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner), responses((status = 200, body = Retried)))]
#[post("/api/groups/{group}/retry")]
async fn retry(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<Retried>> {
    Ok(Json(service.retry_group(&caller, &path.name).await?))
}
