//! The routes of notifications.

use actix_web::{
    HttpRequest, HttpResponse, delete, get,
    http::header,
    patch, post, put,
    web::{Data, Json, Payload},
};
use punctual_service::{
    Service,
    dry_run::DryRun,
    notifications::{
        Attempts, Batch, BatchOptions, BatchSaved, Chain, ListFilter, NotificationFields, NotificationPage,
        NotificationView, Paging, SearchText, Written,
    },
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller, Parameters, PathName, save_batch},
    openapi::{AnyOwner, IdempotencyKey},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(create).service(list).service(search).service(create_batch);
    config.service(replace).service(show_by_key).service(edit_by_key);
    config.service(cancel_by_key).service(show).service(edit);
    config.service(cancel).service(attempts).service(chain).service(retry);
}

/// Schedule a notification. A repeat with the same `key` or `Idempotency-Key` gives the first.
#[utoipa::path(
    security(("bearer" = ["token"])),
    params(IdempotencyKey, DryRun),
    request_body = NotificationFields,
    responses((status = 201, body = NotificationView), (status = 200, body = NotificationView)),
)]
#[post("/api/notifications")]
async fn create(service: Data<Service>, caller: Caller, body: Body) -> Result<HttpResponse> {
    Ok(written(service.create_notification(&caller, body.object()?).await?))
}

/// List notifications by `triggerTime`, then id.
#[utoipa::path(
    security(("bearer" = ["token"])),
    params(AnyOwner, ListFilter, Paging),
    responses((status = 200, body = NotificationPage)),
)]
#[get("/api/notifications")]
async fn list(
    service: Data<Service>,
    caller: Caller,
    filter: Parameters<ListFilter>,
    paging: Parameters<Paging>,
) -> Result<Json<NotificationPage>> {
    Ok(Json(service.list_notifications(&caller, filter.0, paging.0).await?))
}

/// List the notifications whose id, key, group, contact, owner or recipient is `q`.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(SearchText, AnyOwner, ListFilter, Paging),
    responses((status = 200, body = NotificationPage)),
)]
#[get("/api/notifications/search")]
async fn search(
    service: Data<Service>,
    caller: Caller,
    text: Parameters<SearchText>,
    filter: Parameters<ListFilter>,
    paging: Parameters<Paging>,
) -> Result<Json<NotificationPage>> {
    Ok(Json(service.search_notifications(&caller, text.0, filter.0, paging.0).await?))
}

/// Schedule many, all or none. An item that repeats an earlier one gives that one's id.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(IdempotencyKey, BatchOptions),
    request_body = Batch,
    responses((status = 201, body = BatchSaved)),
)]
#[post("/api/notifications/batch")]
async fn create_batch(
    service: Data<Service>,
    caller: Caller,
    options: Parameters<BatchOptions>,
    request: HttpRequest,
    payload: Payload,
) -> Result<HttpResponse> {
    let (bytes, load) = save_batch(&request, payload.into_inner()).await?;
    Ok(HttpResponse::Created().json(service.create_batch(&caller, options.0, bytes, load).await?))
}

/// Replace the key's PENDING notification, or else make one that takes the key over.
#[utoipa::path(
    security(("bearer" = ["token"])),
    params(IdempotencyKey),
    request_body = NotificationFields,
    responses((status = 201, body = NotificationView), (status = 200, body = NotificationView)),
)]
#[put("/api/notifications/by-key/{key}")]
async fn replace(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(written(service.put_notification(&caller, &path.name, body.object()?).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["token"])), responses((status = 200, body = NotificationView)))]
#[get("/api/notifications/by-key/{key}")]
async fn show_by_key(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<NotificationView>> {
    Ok(Json(service.get_notification(&caller, path.target()).await?))
}

/// Change the given fields of a PENDING one. Null clears a field.
#[utoipa::path(
    security(("bearer" = ["token"])),
    params(DryRun),
    request_body = NotificationFields,
    responses((status = 200, body = NotificationView)),
)]
#[patch("/api/notifications/by-key/{key}")]
async fn edit_by_key(
    service: Data<Service>,
    caller: Caller,
    path: PathName,
    body: Body,
) -> Result<Json<NotificationView>> {
    Ok(Json(service.edit_notification(&caller, path.target(), body.object()?).await?))
}

/// Cancel one. 200 means that it was never sent and never will be.
#[utoipa::path(security(("bearer" = ["token"])), responses((status = 200, body = NotificationView)))]
#[delete("/api/notifications/by-key/{key}")]
async fn cancel_by_key(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<NotificationView>> {
    Ok(Json(service.cancel_notification(&caller, path.target()).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["token"])), responses((status = 200, body = NotificationView)))]
#[get("/api/notifications/{id}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<NotificationView>> {
    Ok(Json(service.get_notification(&caller, path.target()).await?))
}

/// Change the given fields of a PENDING one. Null clears a field.
#[utoipa::path(
    security(("bearer" = ["token"])),
    params(DryRun),
    request_body = NotificationFields,
    responses((status = 200, body = NotificationView)),
)]
#[patch("/api/notifications/{id}")]
async fn edit(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<NotificationView>> {
    Ok(Json(service.edit_notification(&caller, path.target(), body.object()?).await?))
}

/// Cancel one. 200 means that it was never sent and never will be.
#[utoipa::path(security(("bearer" = ["token"])), responses((status = 200, body = NotificationView)))]
#[delete("/api/notifications/{id}")]
async fn cancel(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<NotificationView>> {
    Ok(Json(service.cancel_notification(&caller, path.target()).await?))
}

/// List the attempts that failed, oldest first.
#[utoipa::path(security(("bearer" = ["token"])), responses((status = 200, body = Attempts)))]
#[get("/api/notifications/{id}/attempts")]
async fn attempts(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<Attempts>> {
    Ok(Json(service.list_attempts(&caller, path.target()).await?))
}

/// List the steps of its chain that have been made, from the first on.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = Chain)))]
#[get("/api/notifications/{id}/chain")]
async fn chain(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<Chain>> {
    Ok(Json(service.get_chain(&caller, path.target()).await?))
}

/// Make a FAILED one due now, with new attempts. A body changes its fields first, as a PATCH does.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = Option<NotificationFields>,
    responses((status = 200, body = NotificationView)),
)]
#[post("/api/notifications/{id}/retry")]
async fn retry(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<NotificationView>> {
    Ok(Json(service.retry_notification(&caller, path.target(), body.optional_object()?).await?))
}

pub(super) fn written(Written { view, is_new }: Written<NotificationView>) -> HttpResponse {
    if is_new {
        HttpResponse::Created().insert_header((header::LOCATION, format!("/api/notifications/{}", view.id))).json(view)
    } else {
        HttpResponse::Ok().json(view)
    }
}
