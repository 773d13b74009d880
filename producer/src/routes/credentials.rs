//! The routes of apps' keys and of browser tokens.

use actix_web::{
    HttpResponse, delete, get, post,
    web::{Data, Json, ReqData},
};
use punctual_service::{
    Service,
    api_keys::{KeyView, Keys, NewKey},
    tokens::NewToken,
};
use punctual_shared::domain::Moment;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::access::{Access, Identity};

use crate::{
    extract::{Body, Caller, PathName},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(create_key).service(list_keys).service(revoke_key);
    config.service(create_token);
}

/// Make a key for an app. Its secret is shown this once.
#[utoipa::path(security(("bearer" = ["admin"])), request_body = NewKey, responses((status = 201, body = KeyView)))]
#[post("/api/keys")]
async fn create_key(service: Data<Service>, caller: Caller, body: Body) -> Result<HttpResponse> {
    Ok(HttpResponse::Created().json(service.create_key(&caller, body.parse()?).await?))
}

/// List the keys.
#[utoipa::path(security(("bearer" = ["admin"])), responses((status = 200, body = Keys)))]
#[get("/api/keys")]
async fn list_keys(service: Data<Service>) -> Result<Json<Keys>> {
    Ok(Json(service.list_keys().await?))
}

/// Revoke a key, and the browser tokens that it made.
#[utoipa::path(security(("bearer" = ["admin"])), responses((status = 200, body = KeyView)))]
#[delete("/api/keys/{id}")]
async fn revoke_key(service: Data<Service>, access: Data<Access>, path: PathName) -> Result<Json<KeyView>> {
    Ok(Json(service.revoke_key(&path.name).await.inspect(|key| access.keys.forget(key.id))?))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Token {
    token: String,
    expire_time: Moment,
}

/// Make a token with which a browser can schedule to one recipient, read an inbox, or change preferences.
#[utoipa::path(security(("bearer" = ["app"])), request_body = NewToken, responses((status = 201, body = Token)))]
#[post("/api/tokens")]
async fn create_token(
    service: Data<Service>,
    access: Data<Access>,
    identity: ReqData<Identity>,
    caller: Caller,
    body: Body,
) -> Result<HttpResponse> {
    let issuer = if let Identity::App { key, .. } = *identity { Some(key) } else { None };
    let grant = service.grant(&caller, issuer, body.parse()?)?;
    Ok(HttpResponse::Created().json(Token { token: access.tokens.issue(&grant).await?, expire_time: grant.until }))
}
