//! The routes of schedules.

use actix_web::{
    HttpResponse, delete, get,
    http::header,
    patch, post, put,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    dry_run::DryRun,
    notifications::{NotificationView, Paging, Written},
    schedules::{Preview, PreviewFields, ScheduleFields, ScheduleKey, SchedulePage, ScheduleView},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::{notifications::written, written::created_or_ok};
use crate::{
    extract::{Body, Caller, Parameters, PathName},
    openapi::{AnyOwner, IdempotencyKey},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(create).service(list).service(preview);
    config.service(declare).service(show_by_key).service(edit_by_key).service(remove_by_key);
    config.service(show).service(edit).service(remove);
    config.service(pause).service(resume).service(run);
}

/// Make a schedule. A repeat with the same `key` or `Idempotency-Key` gives the first.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(IdempotencyKey),
    request_body = ScheduleFields,
    responses((status = 201, body = ScheduleView), (status = 200, body = ScheduleView)),
)]
#[post("/api/schedules")]
async fn create(service: Data<Service>, caller: Caller, body: Body) -> Result<HttpResponse> {
    let Written { view, is_new } = service.create_schedule(&caller, body.object()?).await?;
    let location = (header::LOCATION, format!("/api/schedules/{}", view.id));
    Ok(if is_new { HttpResponse::Created().insert_header(location).json(view) } else { HttpResponse::Ok().json(view) })
}

/// List schedules, oldest first.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner, ScheduleKey, Paging),
    responses((status = 200, body = SchedulePage)),
)]
#[get("/api/schedules")]
async fn list(
    service: Data<Service>,
    caller: Caller,
    key: Parameters<ScheduleKey>,
    paging: Parameters<Paging>,
) -> Result<Json<SchedulePage>> {
    Ok(Json(service.list_schedules(&caller, key.0, paging.0).await?))
}

/// List the times at which a schedule would fire, strictly after `after`.
#[utoipa::path(security(("bearer" = ["app"])), request_body = PreviewFields, responses((status = 200, body = Preview)))]
#[post("/api/schedules/preview")]
async fn preview(service: Data<Service>, caller: Caller, body: Body) -> Result<Json<Preview>> {
    Ok(Json(service.preview_schedule(&caller, body.object()?)?))
}

/// Make the key's schedule, or replace its fields. The same PUT again changes nothing.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = ScheduleFields,
    responses((status = 201, body = ScheduleView), (status = 200, body = ScheduleView)),
)]
#[put("/api/schedules/by-key/{key}")]
async fn declare(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(created_or_ok(service.put_schedule(&caller, &path.name, body.object()?).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[get("/api/schedules/by-key/{key}")]
async fn show_by_key(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.get_schedule(&caller, path.target()).await?))
}

/// Change one. Every firing that could still be sent follows the change.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(DryRun),
    request_body = ScheduleFields,
    responses((status = 200, body = ScheduleView)),
)]
#[patch("/api/schedules/by-key/{key}")]
async fn edit_by_key(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<ScheduleView>> {
    Ok(Json(service.edit_schedule(&caller, path.target(), body.object()?).await?))
}

/// Delete one, and cancel every firing that could still be sent or retried.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[delete("/api/schedules/by-key/{key}")]
async fn remove_by_key(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.delete_schedule(&caller, path.target()).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[get("/api/schedules/{id}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.get_schedule(&caller, path.target()).await?))
}

/// Change one. Every firing that could still be sent follows the change.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(DryRun),
    request_body = ScheduleFields,
    responses((status = 200, body = ScheduleView)),
)]
#[patch("/api/schedules/{id}")]
async fn edit(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<ScheduleView>> {
    Ok(Json(service.edit_schedule(&caller, path.target(), body.object()?).await?))
}

/// Delete one, and cancel every firing that could still be sent or retried.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[delete("/api/schedules/{id}")]
async fn remove(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.delete_schedule(&caller, path.target()).await?))
}

/// Stop its firings, and cancel the unfinished ones.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[post("/api/schedules/{id}/pause")]
async fn pause(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.set_schedule_paused(&caller, path.target(), true).await?))
}

/// Go on from now. What fell in the pause is not made up.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ScheduleView)))]
#[post("/api/schedules/{id}/resume")]
async fn resume(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ScheduleView>> {
    Ok(Json(service.set_schedule_paused(&caller, path.target(), false).await?))
}

/// Fire once now, even while paused. The series is unchanged.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 201, body = NotificationView)))]
#[post("/api/schedules/{id}/run")]
async fn run(service: Data<Service>, caller: Caller, path: PathName) -> Result<HttpResponse> {
    Ok(written(Written { view: service.run_schedule(&caller, path.target()).await?, is_new: true }))
}
