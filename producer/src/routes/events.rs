//! The routes of events.

use actix_web::{
    HttpResponse, delete, get, put,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    events::{CancelVersion, EventFields, EventView},
    notifications::Written,
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller, Parameters, PathName},
    openapi::AnyOwner,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(book).service(show).service(cancel);
}

/// Book, move or re-word an appointment, with all its reminders.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = EventFields,
    responses((status = 201, body = EventView), (status = 200, body = EventView)),
)]
#[put("/api/events/{key}")]
async fn book(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    let Written { view, is_new } = service.book_event(&caller, &path.name, body.object()?).await?;
    Ok(if is_new { HttpResponse::Created() } else { HttpResponse::Ok() }.json(view))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = EventView)))]
#[get("/api/events/{key}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<EventView>> {
    Ok(Json(service.get_event(&caller, &path.name).await?))
}

/// Cancel one, and say of each reminder whether it was stopped.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(AnyOwner, CancelVersion),
    responses((status = 200, body = EventView)),
)]
#[delete("/api/events/{key}")]
async fn cancel(
    service: Data<Service>,
    caller: Caller,
    path: PathName,
    version: Parameters<CancelVersion>,
) -> Result<Json<EventView>> {
    Ok(Json(service.cancel_event(&caller, &path.name, version.0).await?))
}
