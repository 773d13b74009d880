//! The routes of groups.

use actix_web::{
    get, patch, post,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    dry_run::DryRun,
    groups::{Affected, GroupPage, GroupPatch, GroupSearch, GroupView, Shift},
    notifications::{Paging, Retried},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller, Parameters, PathName},
    openapi::AnyOwner,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(count).service(edit).service(pause).service(resume);
    config.service(cancel).service(shift).service(retry);
}

/// Groups: those whose trigger times are nearest to the present first, or all by name.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner, GroupSearch, Paging), responses((status = 200, body = GroupPage)))]
#[get("/api/groups")]
async fn list(
    service: Data<Service>,
    caller: Caller,
    search: Parameters<GroupSearch>,
    paging: Parameters<Paging>,
) -> Result<Json<GroupPage>> {
    Ok(Json(service.list_groups(&caller, search.0, paging.0).await?))
}

/// Count a group by status, and say how late it was sent and when it will finish.
#[utoipa::path(security(("bearer" = ["token"])), params(AnyOwner), responses((status = 200, body = GroupView)))]
#[get("/api/groups/{group}")]
async fn count(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<GroupView>> {
    Ok(Json(service.get_group(&caller, &path.name).await?))
}

/// Correct all of a group that has not been sent, or set its rate.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner),
    request_body = GroupPatch,
    responses((status = 200, body = Affected)),
)]
#[patch("/api/groups/{group}")]
async fn edit(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<Affected>> {
    Ok(Json(service.edit_group(&caller, &path.name, body.object()?).await?))
}

/// Begin no further attempt in a group, also for what is added to it later.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner), responses((status = 200, body = GroupView)))]
#[post("/api/groups/{group}/pause")]
async fn pause(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<GroupView>> {
    Ok(Json(service.pause_group(&caller, &path.name).await?))
}

/// End the pause of a group.
#[utoipa::path(security(("bearer" = ["app"])), params(AnyOwner), responses((status = 200, body = GroupView)))]
#[post("/api/groups/{group}/resume")]
async fn resume(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<GroupView>> {
    Ok(Json(service.resume_group(&caller, &path.name).await?))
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
    params(AnyOwner, DryRun),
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
