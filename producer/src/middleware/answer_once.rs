//! Honours `Idempotency-Key` on the POST routes that have no `key` of their own to keep it in.
//!
//! The first success is saved, and a repeat is given that answer and does nothing.

use std::sync::Arc;

use actix_web::{
    HttpMessage, HttpResponse, Result,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::{StatusCode, header},
    middleware::Next,
    web::Data,
};
use punctual_service::{
    Caller, OwnerChoice, Service,
    idempotency::{Answer, IdempotentRequest},
};
use serde_json::json;

use crate::{access::Access, extract::Body, openapi::Operation, problem::Problem};

pub async fn answer_once(
    (service, access): (Data<Service>, Data<Access>),
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse> {
    let status = request.extensions().get::<Arc<Operation>>().and_then(|operation| operation.saved_status);
    let caller = request.extensions().get::<Caller>().filter(|caller| caller.idempotency_key.is_some()).cloned();
    let (Some(status), Some(caller)) = (status, caller) else { return next.call(request).await };
    // A dry run's answer must not stand in for the request that follows it with the same key.
    if caller.is_dry_run {
        return next.call(request).await;
    }
    let idempotent = match identify(&mut request, caller, &service, &access).await {
        Ok(idempotent) => idempotent,
        Err(problem) => return Ok(request.error_response(problem)),
    };
    let answer = async {
        match idempotent.earlier_answer(&service.store.reader()).await {
            Ok(Some(answer)) => Ok(request.into_response(respond(status, answer))),
            Ok(None) => Ok(save(next.call(request).await?, &idempotent, &service).await),
            Err(error) => Ok(request.error_response(Problem::from(error))),
        }
    };
    idempotent.exclusively(&service.store, answer).await.map_err(Problem::from)?
}

/// Tells this request from others, and lets its handler know.
async fn identify(
    request: &mut ServiceRequest,
    caller: Caller,
    service: &Service,
    access: &Access,
) -> Result<Arc<IdempotentRequest>, Problem> {
    let every_owner = caller.owner_choice == OwnerChoice::Every;
    let scope =
        json!([caller.app, caller.spans_apps, caller.owner, every_owner, request.path(), caller.idempotency_key])
            .to_string();
    let (body, secret) = (request.extract::<Body>().await?, access.tokens.secret_with_admin_key().await?);
    let idempotent = Arc::new(IdempotentRequest::new(&scope, &body.0, &secret, service.now()));
    request.extensions_mut().insert(body);
    request.extensions_mut().insert(Caller { idempotent_request: Some(idempotent.clone()), ..caller });
    Ok(idempotent)
}

/// Saves `response` if it is a success.
async fn save(response: ServiceResponse, idempotent: &IdempotentRequest, service: &Service) -> ServiceResponse {
    if !response.status().is_success() {
        return response;
    }
    let (status, (request, response)) = (response.status(), response.into_parts());
    let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok()).map(String::from);
    let json = String::from_utf8_lossy(&response.into_body().try_into_bytes().unwrap_or_default()).into_owned();
    let answer = Answer { json, location };
    // The change is made, so the caller hears of it even if its answer could not be kept.
    if let Err(error) = idempotent.save(&service.store, &answer).await {
        tracing::warn!(%error, "the answer to a request with an Idempotency-Key was not saved");
    }
    ServiceResponse::new(request, respond(status, answer))
}

fn respond(status: StatusCode, Answer { json, location }: Answer) -> HttpResponse {
    let mut response = HttpResponse::build(status);
    if let Some(location) = location {
        response.insert_header((header::LOCATION, location));
    }
    response.content_type("application/json").body(json)
}
