//! The routes with which a person, a provider or a job responds to a notification.

use actix_web::{
    HttpResponse, post,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    notifications::{Bounce, Completion, NotificationView, Snooze},
};
use utoipa_actix_web::service_config::ServiceConfig;

use super::notifications::written;
use crate::{
    extract::{Body, Caller, PathName},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(acknowledge).service(snooze).service(bounce).service(complete);
}

/// Acknowledge one. That stops its chain, and marks it as read in an inbox.
#[utoipa::path(security(("bearer" = ["token", "schedule", "inbox"])), responses((status = 200, body = NotificationView)))]
#[post("/api/notifications/{id}/ack")]
async fn acknowledge(service: Data<Service>, caller: Caller, path: PathName) -> Result<Json<NotificationView>> {
    Ok(Json(service.acknowledge(&caller, path.target()).await?))
}

/// Move a waiting one, or make a copy of one that has ended.
#[utoipa::path(
    security(("bearer" = ["token", "schedule", "inbox"])),
    request_body = Snooze,
    responses((status = 201, body = NotificationView), (status = 200, body = NotificationView)),
)]
#[post("/api/notifications/{id}/snooze")]
async fn snooze(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<HttpResponse> {
    Ok(written(service.snooze(&caller, path.target(), body.parse()?).await?))
}

/// Report that a SENT one has failed after all. The next step of its chain goes at once.
#[utoipa::path(security(("bearer" = ["app"])), request_body = Bounce, responses((status = 200, body = NotificationView)))]
#[post("/api/notifications/{id}/bounce")]
async fn bounce(service: Data<Service>, caller: Caller, path: PathName, body: Body) -> Result<Json<NotificationView>> {
    Ok(Json(service.bounce(&caller, path.target(), body.parse()?).await?))
}

/// Report the end of an attempt that was answered with 202. With `error`, the attempt has failed.
#[utoipa::path(security(("bearer" = ["app"])), request_body = Completion, responses((status = 200, body = NotificationView)))]
#[post("/api/notifications/{id}/complete")]
async fn complete(
    service: Data<Service>,
    caller: Caller,
    path: PathName,
    body: Body,
) -> Result<Json<NotificationView>> {
    Ok(Json(service.complete(&caller, path.target(), body.parse()?).await?))
}
