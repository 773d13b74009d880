//! Turns away the pages that may not call the API at all.

use actix_web::{
    Result,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{Method, StatusCode},
    middleware::Next,
    web::Data,
};

use crate::{access::Access, problem::Problem};

pub async fn check_origin(
    access: Data<Access>,
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse> {
    if let Err(refusal) = access.origins.check(request.request()) {
        return Ok(request.error_response(Problem::from(refusal)));
    }
    let mut response = next.call(request).await?.map_into_boxed_body();
    // The answer to a preflight has no body.
    if response.request().method() == Method::OPTIONS && response.status().is_success() {
        *response.response_mut().status_mut() = StatusCode::NO_CONTENT;
    }
    Ok(response)
}
