//! Serves the web console: the files of `producer/console`, which are compiled into the binary.
//!
//! They hold no data, so anyone may load them. The page then calls the public API like any other client.

use actix_web::{HttpRequest, HttpResponse, get, http::header, web::ServiceConfig};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use punctual_service::Error;
use punctual_shared::domain::quoted;
use rust_embed::Embed;

use crate::problem::Result;

/// Only the console's own files run or load. Trusted Types with no policy make every way of turning text into
/// markup throw, so a slip in the console cannot let a user's text run.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

#[derive(Embed)]
#[folder = "console"]
struct Files;

pub fn register(config: &mut ServiceConfig) {
    config.service(index).service(asset);
}

#[get("/")]
async fn index(request: HttpRequest) -> Result<HttpResponse> {
    serve(&request, "index.html")
}

#[get("/console/{file:.+}")]
async fn asset(request: HttpRequest) -> Result<HttpResponse> {
    serve(&request, request.match_info().query("file"))
}

fn serve(request: &HttpRequest, name: &str) -> Result<HttpResponse> {
    let (file, media_type) = Files::get(name)
        .zip(media_type(name))
        .ok_or_else(|| Error::not_found(format!("the console has no file {}", quoted(name))))?;
    let tag = format!("\"{}\"", URL_SAFE_NO_PAD.encode(file.metadata.sha256_hash()));
    let known = request.headers().get(header::IF_NONE_MATCH).and_then(|value| value.to_str().ok());
    let is_fresh = known.is_some_and(|known| known.contains(&tag));
    let mut response = if is_fresh { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    // A browser asks each time, so an upgrade never leaves it with files of two versions.
    response
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .insert_header((header::ETAG, tag))
        .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
        .insert_header((header::REFERRER_POLICY, "no-referrer"));
    Ok(if is_fresh { response.finish() } else { response.content_type(media_type).body(file.data) })
}

fn media_type(name: &str) -> Option<&'static str> {
    match name.rsplit_once('.')?.1 {
        "html" => Some("text/html; charset=utf-8"),
        "js" => Some("text/javascript; charset=utf-8"),
        "css" => Some("text/css; charset=utf-8"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}
