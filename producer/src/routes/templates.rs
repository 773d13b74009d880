//! The routes of templates.

use actix_web::{
    HttpResponse, delete, get, post, put,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    notifications::Paging,
    templates::{TemplateFields, TemplatePage, TemplatePreview, TemplatePreviewFields, TemplateView},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::written::created_or_ok;
use crate::{
    extract::{Body, Caller, Parameters, PathName},
    openapi::IdempotencyKey,
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(replace).service(show).service(remove).service(preview);
}

/// List the templates by name.
#[utoipa::path(security(("bearer" = ["app"])), params(Paging), responses((status = 200, body = TemplatePage)))]
#[get("/api/templates")]
async fn list(service: Data<Service>, caller: Caller, paging: Parameters<Paging>) -> Result<Json<TemplatePage>> {
    Ok(Json(service.list_templates(&caller, paging.0).await?))
}

/// Make or replace one. The change reaches every notification that waits.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = TemplateFields,
    responses((status = 201, body = TemplateView), (status = 200, body = TemplateView)),
)]
#[put("/api/templates/{name}")]
async fn replace(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(created_or_ok(service.put_template(&caller, &path.name, body.object()?).await?))
}

/// Read one.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = TemplateView)))]
#[get("/api/templates/{name}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<TemplateView>> {
    Ok(Json(service.get_template(&caller, &path.name).await?))
}

/// Delete one that is not in use.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = TemplateView)))]
#[delete("/api/templates/{name}")]
async fn remove(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<TemplateView>> {
    Ok(Json(service.delete_template(&caller, &path.name).await?))
}

/// Render one. Nothing is saved, not even the answer.
#[utoipa::path(
    security(("bearer" = ["app"])),
    params(IdempotencyKey),
    request_body = TemplatePreviewFields,
    responses((status = 200, body = TemplatePreview)),
)]
#[post("/api/templates/{name}/preview")]
async fn preview(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<TemplatePreview>> {
    Ok(Json(service.preview_template(&caller, &path.name, body.parse()?).await?))
}
