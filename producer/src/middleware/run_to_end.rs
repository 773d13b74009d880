//! Runs a request to its end, even if its client leaves.

use actix_web::{
    Result,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    middleware::Next,
    rt,
    web::Data,
};
use punctual_service::{Error, Service};

use crate::problem::Problem;

/// In a task of its own a handler outlives its client, so a commit is always followed by its alarms, and a panic becomes
/// an answer.
pub async fn run_to_end(
    service: Data<Service>,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse> {
    let is_write = !request.method().is_safe();
    let finish = async move {
        let response = next.call(request).await?;
        let problem = response.response().error().and_then(|error| error.as_error::<Problem>());
        let Some(mut error) =
            problem.map(|problem| problem.error.clone()).filter(|error| is_write && error.hides_outcome())
        else {
            return Ok(response);
        };
        service.timer.rearm();
        error.0.detail = "the database is unavailable, and a change may or may not have been saved; \
                          try again, with a `key` or an Idempotency-Key if it must not be made twice"
            .into();
        Ok(response.error_response(Problem::from(error)))
    };
    rt::spawn(finish).await.map_err(|panic| Problem::from(Error::internal(panic)))?
}
