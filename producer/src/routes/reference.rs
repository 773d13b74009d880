//! Serves the API's own description: the OpenAPI document, and Swagger UI, in which a request can be tried.

use actix_web::{
    HttpResponse, get,
    http::header,
    web::{Data, Path, ServiceConfig},
};
use punctual_service::Error;
use punctual_shared::domain::quoted;
use utoipa_swagger_ui::Config;

use crate::{openapi::Document, problem::Result};

/// The page loads nothing from elsewhere, and can call nothing but this service.
const POLICY: &str =
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

pub fn register(config: &mut ServiceConfig) {
    config.service(openapi).service(page).service(asset);
}

#[get("/openapi.json")]
async fn openapi(document: Data<Document>) -> HttpResponse {
    HttpResponse::Ok().json(&document.json)
}

/// Swagger UI's own page expects its files beside it, and they are one level down.
#[get("/docs")]
async fn page() -> HttpResponse {
    let mut response = HttpResponse::Ok();
    response.content_type("text/html; charset=utf-8").insert_header((header::CONTENT_SECURITY_POLICY, POLICY));
    response.body(include_str!("reference.html"))
}

#[get("/docs/{file}")]
async fn asset(name: Path<String>) -> Result<HttpResponse> {
    let config = Config::from("openapi.json").use_base_layout().validator_url("none").try_it_out_enabled(true);
    let file =
        utoipa_swagger_ui::serve(&name, config.into()).map_err(Error::internal)?.filter(|_| !name.ends_with(".html"));
    let file = file.ok_or_else(|| Error::not_found(format!("the reference has no file {}", quoted(&name))))?;
    Ok(HttpResponse::Ok().content_type(file.content_type).body(file.bytes.into_owned()))
}
