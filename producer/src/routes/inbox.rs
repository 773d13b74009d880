//! The routes of a contact's inbox.

use std::time::Duration;

use actix_web::{
    HttpRequest, HttpResponse, get,
    web::{Data, Json, ReqData},
};
use punctual_service::{
    Service,
    inbox::{InboxItemView, InboxOwner, InboxPage, InboxStream},
    notifications::Paging,
};
use tokio_util::sync::CancellationToken;
use utoipa_actix_web::service_config::ServiceConfig;

use crate::{
    access::Identity,
    event_stream,
    extract::{Caller, Parameters},
    problem::Result,
};

/// A stream's credential is checked when it opens, so this is how long one that has been revoked goes on reading.
const MAX_STREAM_LIFE: Duration = Duration::from_secs(600);

pub fn register(config: &mut ServiceConfig) {
    config.service(list).service(stream);
}

/// List what was sent to a contact's inbox, the newest first.
#[utoipa::path(
    security(("bearer" = ["token", "inbox"])),
    params(InboxOwner, Paging),
    responses((status = 200, body = InboxPage)),
)]
#[get("/api/inbox")]
async fn list(
    service: Data<Service>,
    caller: Caller,
    owner: Parameters<InboxOwner>,
    paging: Parameters<Paging>,
) -> Result<Json<InboxPage>> {
    Ok(Json(service.list_inbox(&caller, owner.0, paging.0).await?))
}

/// Get each new item as a server-sent event.
#[utoipa::path(
    security(("bearer" = ["token", "inbox"])),
    params(InboxOwner, ("Last-Event-ID" = Option<String>, Header, description = "Resumes after that event, with no gap.")),
    responses((status = 200, body = InboxItemView, content_type = "text/event-stream")),
)]
#[get("/api/inbox/stream")]
async fn stream(
    (service, shutdown): (Data<Service>, Data<CancellationToken>),
    (caller, identity): (Caller, ReqData<Identity>),
    owner: Parameters<InboxOwner>,
    request: HttpRequest,
) -> Result<HttpResponse> {
    // Streams that opened together, as after a restart, do not end together.
    let mut lifetime = MAX_STREAM_LIFE.mul_f64(1.0 - rand::random::<f64>() / 2.0);
    if let Identity::Token(grant) = &*identity {
        lifetime = lifetime.min(grant.until.since(service.now()));
    }
    let last_event_id = request.headers().get("last-event-id").filter(|id| !id.is_empty());
    let last_event_id = last_event_id.map(|id| id.to_str().unwrap_or_default());
    let inbox = InboxStream::open(service.into_inner(), &caller, owner.0, last_event_id).await?;
    Ok(event_stream::respond(inbox, lifetime, CancellationToken::clone(&shutdown)))
}
