//! The routes of channels.

use actix_web::{
    HttpResponse, delete, get, post, put,
    web::{Data, Json, ReqData},
};
use punctual_service::{
    Service,
    channels::{ChannelList, ChannelSettings, ChannelView, Trial, TrialResult},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::written::created_or_ok;
use crate::{
    access::Identity,
    extract::{Body, Caller, PathName},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(replace).service(show).service(remove).service(try_out);
}

/// The channels that the app can use, by name.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ChannelList)))]
#[get("/api/channels")]
async fn list(service: Data<Service>, caller: Caller) -> Result<Json<ChannelList>> {
    Ok(Json(service.list_channels(&caller)))
}

/// Make or replace one of the app's own. The change reaches every notification that waits.
#[utoipa::path(
    security(("bearer" = ["app"])),
    request_body = ChannelSettings,
    responses((status = 201, body = ChannelView), (status = 200, body = ChannelView)),
)]
#[put("/api/channels/{name}")]
async fn replace(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(created_or_ok(service.put_channel(&caller, &path.name, body.object()?).await?))
}

/// Read one, without its secrets.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ChannelView)))]
#[get("/api/channels/{name}")]
async fn show(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ChannelView>> {
    Ok(Json(service.get_channel(&caller, &path.name).await?))
}

/// Delete one of the app's own for which nothing waits.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ChannelView)))]
#[delete("/api/channels/{name}")]
async fn remove(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<ChannelView>> {
    Ok(Json(service.delete_channel(&caller, &path.name).await?))
}

/// Send one message through one, and say what its provider answered. An app can test only its own.
#[utoipa::path(security(("bearer" = ["app"])), request_body = Trial, responses((status = 200, body = TrialResult)))]
#[post("/api/channels/{name}/test")]
async fn try_out(
    service: Data<Service>,
    identity: ReqData<Identity>,
    caller: Caller,
    path: PathName,
    body: Body,
) -> Result<Json<TrialResult>> {
    let is_admin = matches!(*identity, Identity::Admin);
    Ok(Json(service.try_channel(&caller, is_admin, &path.name, body.parse()?).await?))
}
