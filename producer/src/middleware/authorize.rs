//! Holds a request to what the OpenAPI document says of its route: the method, the caller's role and the parameters.

use std::sync::Arc;

use actix_web::{
    HttpMessage, Result,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::Method,
    middleware::Next,
    web::Data,
};
use punctual_service::{Error, input::unknown_name};
use punctual_shared::domain::quoted;

use crate::{
    access::Access,
    extract::{Body, read_query},
    openapi::{Document, Operation},
    problem::{Problem, wrong_method},
    settings::Settings,
};

/// Leaves the operation, the identity and the caller among the request's extensions. A route that is not in the
/// document, such as a page, gets none of them, and can only be read.
pub async fn authorize(
    (document, access, settings): (Data<Document>, Data<Access>, Data<Settings>),
    mut request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse> {
    if request.method() == Method::HEAD {
        request.head_mut().method = Method::GET;
    }
    // By the path as the router sees it, in which needless percent-escapes are decoded.
    let Some(pattern) = request.resource_map().match_pattern(request.match_info().as_str()) else {
        let missing = Error::not_found(format!("there is no route {}; /docs lists them", quoted(request.path())));
        return Ok(request.error_response(Problem::from(missing)));
    };
    let operations = document.operations(&pattern);
    let checked = match operations.iter().find(|operation| operation.method == request.method()) {
        Some(operation) => check(&mut request, operation, &access, &settings).await,
        None if operations.is_empty() && request.method() == Method::GET => Ok(()),
        None if operations.is_empty() => return Ok(request.into_response(wrong_method("GET"))),
        None => {
            let allowed: Vec<&str> = operations.iter().map(|operation| operation.method.as_str()).collect();
            return Ok(request.into_response(wrong_method(&allowed.join(", "))));
        }
    };
    match checked {
        Ok(()) => next.call(request).await,
        Err(refusal) => Ok(request.error_response(refusal)),
    }
}

async fn check(
    request: &mut ServiceRequest,
    operation: &Arc<Operation>,
    access: &Access,
    settings: &Settings,
) -> Result<(), Problem> {
    let identity = access.authenticate(request.request(), operation.role, &operation.scopes).await?;
    let query = read_query(request.request())?;
    // A misspelt filter must not widen a request.
    if let Some(name) = query.names().find(|name| !operation.parameters.iter().any(|known| known == name)) {
        return Err(unknown_name(
            name,
            "query parameter",
            &operation.parameters.iter().map(String::as_str).collect::<Vec<_>>(),
        )
        .into());
    }
    let caller = identity.caller(request.request(), &query, operation.spans_owners, settings)?;
    if !operation.has_body && operation.method != Method::GET {
        // Its fields would otherwise be dropped without a word.
        let body = request.extract::<Body>().await?;
        body.optional_object()?.refuse_unknown(&[])?;
        request.extensions_mut().insert(body);
    }
    let mut extensions = request.extensions_mut();
    extensions.insert(operation.clone());
    extensions.insert(identity);
    extensions.insert(caller);
    Ok(())
}
