//! Takes a request to its handler, past the checks that every route shares.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use actix_web::{
    HttpRequest, HttpResponse,
    http::{
        Method, StatusCode,
        header::{self, HeaderValue},
    },
    web,
};
use punctual_shared::rules::quoted;

use crate::{
    access::preflight,
    api::Api,
    problem::{Answer, Problem},
    request::{Call, Object, Query},
    route::Route,
    routes,
};

pub fn register(config: &mut web::ServiceConfig, api: &Arc<Api>) {
    // A literal segment sorts before a variable one, so that `…/batch` is not taken for an id.
    let mut by_path: BTreeMap<(Vec<bool>, &str), Vec<Route>> = BTreeMap::new();
    for route in routes::all() {
        let variables = route.path.split('/').map(|segment| segment.starts_with('{')).collect();
        by_path.entry((variables, route.path)).or_default().push(route);
    }
    let service = |routes: Vec<Route>| {
        let (api, routes) = (api.clone(), Rc::<[Route]>::from(routes));
        web::to(move |request, body| respond(api.clone(), routes.clone(), request, body))
    };
    for ((_, path), routes) in by_path {
        config.service(web::resource(path).route(service(routes)));
    }
    config.default_service(service(Vec::new()));
}

async fn respond(api: Arc<Api>, routes: Rc<[Route]>, request: HttpRequest, body: web::Payload) -> HttpResponse {
    let mut response = answer(&api, &routes, &request, body).await.unwrap_or_else(Problem::into_response);
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    api.gatekeeper.origins.share(&request, headers);
    response
}

async fn answer(api: &Arc<Api>, routes: &Rc<[Route]>, request: &HttpRequest, body: web::Payload) -> Answer {
    api.gatekeeper.origins.check(request)?;
    if let Some(response) = preflight(request) {
        return Ok(response);
    }
    if routes.is_empty() {
        return Err(Problem::not_found(format!("there is no route {}; /docs lists them", quoted(request.path()))));
    }
    let method = if request.method() == Method::HEAD { &Method::GET } else { request.method() };
    let Some(index) = routes.iter().position(|route| route.method == method) else {
        return Ok(wrong_method(&routes.iter().map(|route| route.method.as_str()).collect::<Vec<_>>()));
    };
    let route = &routes[index];
    let identity = api.gatekeeper.admit(request, route.access).await?;
    let query = Query::read(request.query_string(), route)?;
    let caller = identity.acting(&query, method == Method::GET, route.spans_owners)?;
    let call = Call::new(api.clone(), caller, query, route.path, request.clone(), body);
    let (routes, timer) = (routes.clone(), (method != Method::GET).then(|| api.timer.clone()));
    let handle = async move {
        match (run_handler(&routes[index], call).await, timer) {
            // The write may have been committed, with no alarm set for it.
            (Err(problem), Some(timer)) if problem.hides_outcome() => {
                timer.rearm();
                Err(problem.with_outcome_unknown())
            }
            (answer, _) => answer,
        }
    };
    // In a task of its own a handler outlives its client, so a commit is always followed by its alarms; and a
    // panic becomes an answer.
    actix_web::rt::spawn(handle).await.map_err(Problem::internal)?
}

async fn run_handler(route: &Route, mut call: Call) -> Answer {
    if route.body.is_none() && route.method != Method::GET {
        // Its fields would otherwise be dropped without a word.
        let text = call.peek_text().await?;
        if !matches!(text.trim(), "" | "null") {
            Object::of_body(text)?.finish()?;
        }
    }
    if route.method == Method::POST
        && !route.reads_idempotency_key
        && let Some(request) = call.idempotent_request().await?
    {
        let api = call.api.clone();
        return request.once(&api.store, (route.handler)(call)).await;
    }
    (route.handler)(call).await
}

pub fn wrong_method(allowed: &[&str]) -> HttpResponse {
    let allowed = allowed.join(", ");
    let detail = format!("this route takes only {allowed}");
    let mut response = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail).into_response();
    if let Ok(allowed) = HeaderValue::try_from(allowed) {
        response.headers_mut().insert(header::ALLOW, allowed);
    }
    response
}
