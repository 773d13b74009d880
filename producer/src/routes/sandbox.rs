//! The routes that only a sandbox has.

use actix_web::{
    HttpResponse, delete, get, post,
    web::{Data, Json},
};
use punctual_service::{
    Service,
    sandbox::{AdvanceRequest, ClockView, SandboxClock, SentList},
};
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    extract::{Body, Caller},
    problem::Result,
};

pub fn register(config: &mut ServiceConfig) {
    config.service(show_clock).service(advance).service(list_sent).service(forget_sent);
}

/// The sandbox's time, also during an advance.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = ClockView)))]
#[get("/api/sandbox/clock")]
async fn show_clock(service: Data<Service>) -> Json<ClockView> {
    Json(service.sandbox_time())
}

/// Move the sandbox's clock through each due time in order, and answer when all of that is done.
#[utoipa::path(security(("bearer" = ["app"])), request_body = AdvanceRequest, responses((status = 200, body = ClockView)))]
#[post("/api/sandbox/advance")]
async fn advance(
    clock: Data<SandboxClock>,
    service: Data<Service>,
    caller: Caller,
    body: Body,
) -> Result<Json<ClockView>> {
    Ok(Json(clock.advance(&service, &caller, body.parse()?).await?))
}

/// What the sandbox has sent for the app, as rendered.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 200, body = SentList)))]
#[get("/api/sandbox/sent")]
async fn list_sent(service: Data<Service>, caller: Caller) -> Json<SentList> {
    Json(service.captured_sends(&caller))
}

/// Empty that list.
#[utoipa::path(security(("bearer" = ["app"])), responses((status = 204)))]
#[delete("/api/sandbox/sent")]
async fn forget_sent(service: Data<Service>, caller: Caller) -> HttpResponse {
    service.forget_captured_sends(&caller);
    HttpResponse::NoContent().finish()
}
