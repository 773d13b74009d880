//! The routes of contacts.

use actix_web::{
    HttpRequest, HttpResponse, delete, get, patch, post, put,
    web::{Data, Json, Payload},
};
use punctual_service::{
    Service,
    contacts::{ContactBatch, ContactFields, ContactPage, ContactView, ContactsSaved, Erased},
    notifications::Paging,
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::written::created_or_ok;
use crate::{
    extract::{Body, Caller, Parameters, PathName, save_batch},
    openapi::IdempotencyKey,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(put_many);
    config.service(replace).service(show).service(change).service(erase);
}

/// List the contacts by id.
#[utoipa::path(security(("bearer" = ["app"])), params(Paging), responses((status = 200, body = ContactPage)))]
#[get("/api/contacts")]
async fn list(service: Data<Service>, caller: Caller, paging: Parameters<Paging>) -> Result<Json<ContactPage>> {
    Ok(Json(service.list_contacts(&caller, paging.0).await?))
}

/// Put many, all or none. Like a PUT, it is safe to repeat.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(IdempotencyKey),
    request_body = ContactBatch,
    responses((status = 200, body = ContactsSaved)),
)]
#[post("/api/contacts/batch")]
async fn put_many(
    service: Data<Service>,
    caller: Caller,
    request: HttpRequest,
    payload: Payload,
) -> Result<Json<ContactsSaved>> {
    let (bytes, load) = save_batch(&request, payload.into_inner()).await?;
    Ok(Json(service.put_contacts(&caller, bytes, load).await?))
}

/// Make or replace one. What waits for them follows.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = ContactFields,
    responses((status = 201, body = ContactView), (status = 200, body = ContactView)),
)]
#[put("/api/contacts/{id}")]
async fn replace(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(created_or_ok(service.put_contact(&caller, &path.name, body.object()?).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["token", "preferences"])), responses((status = 200, body = ContactView)))]
#[get("/api/contacts/{id}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ContactView>> {
    Ok(Json(service.get_contact(&caller, &path.name).await?))
}

/// Change the given fields. `to` and `data` are merged.
#[utoipa::path(
    security(("bearer" = ["token", "preferences"])),
    request_body = ContactFields,
    responses((status = 200, body = ContactView)),
)]
#[patch("/api/contacts/{id}")]
async fn change(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<ContactView>> {
    Ok(Json(service.patch_contact(&caller, &path.name, body.object()?).await?))
}

/// Erase a person: cancel what waits, and keep no address, text or data of theirs, as a contact or as an owner.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = Erased)))]
#[delete("/api/contacts/{id}")]
async fn erase(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<Erased>> {
    Ok(Json(service.erase_person(&caller, &path.name).await?))
}
