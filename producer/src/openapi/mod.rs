//! Makes the OpenAPI document from the route table.

mod page;

use actix_web::http::Method;
pub use page::page;
use serde_json::{Map, Value, json};

use crate::{
    access::Access,
    problem::{self, Problem},
    route::{Content, NamedSchemas, Route},
};

const ABOUT: &str = "Sends each notification at its time. Instants go out as RFC 3339 in UTC. \
    Every error is `application/problem+json`, whose `detail` is for people and whose `code` is for programs.";

pub fn document(routes: &[Route]) -> Value {
    let (mut paths, mut schemas) = (json!({}), NamedSchemas::new());
    for route in routes.iter().filter(|route| !route.summary.is_empty()) {
        paths[route.path][route.method.as_str().to_lowercase()] = operation(route, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "punctual", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
        "paths": paths,
        "components": {
            "schemas": schemas.into_iter().map(|(name, schema)| (name, json!(schema))).collect::<Map<_, _>>(),
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    })
}

fn operation(route: &Route, schemas: &mut NamedSchemas) -> Value {
    let mut describe = |content: &Content| {
        let name = (content.collect)(schemas);
        json!({content.media_type: {"schema": {"$ref": format!("#/components/schemas/{name}")}}})
    };
    let problem = Content::of::<Problem>(problem::CONTENT_TYPE);
    let errors = shared_errors(route).map(|status| (status, problem));
    let mut responses = json!({});
    for (status, content) in route.answers.iter().copied().chain(errors) {
        let meaning = actix_web::http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        responses[status.to_string()] = json!({"description": meaning, "content": describe(&content)});
    }
    let in_path = variables(route).map(
        |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}}),
    );
    let in_query = route.parameters.iter().map(|parameter| {
        json!({"name": parameter.name, "in": "query", "description": parameter.about, "schema": (parameter.schema)()})
    });
    let in_header = (route.reads_idempotency_key || route.method == Method::POST).then(|| {
        let about = "A header that makes the request safe to repeat.";
        json!({"name": "Idempotency-Key", "in": "header", "description": about, "schema": {"type": "string"}})
    });
    let words = route.path.split(['/', '-', '.']).map(|word| word.trim_matches(['{', '}'])).skip(2);
    let mut operation = json!({
        "operationId": format!("{}_{}", route.method.as_str().to_lowercase(), words.collect::<Vec<_>>().join("_")),
        "tags": [route.path.split('/').nth(2).unwrap_or("other")],
        "summary": route.summary,
        "description": callers(route.access),
        "security": if route.access == Access::Public { json!([]) } else { json!([{"bearer": []}]) },
        "parameters": in_path.chain(in_query).chain(in_header).collect::<Vec<_>>(),
        "responses": responses,
    });
    if let Some(body) = &route.body {
        operation["requestBody"] = json!({"required": true, "content": describe(body)});
    }
    operation
}

fn variables(route: &Route) -> impl Iterator<Item = &'static str> {
    route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'))
}

fn shared_errors(route: &Route) -> impl Iterator<Item = u16> {
    let of_path = variables(route).next().map(|_| 404);
    let of_body = route.body.iter().flat_map(|_| [408, 413, 415]);
    [400, 401, 403, 429, 503]
        .into_iter()
        .chain(of_path)
        .chain(of_body)
        .chain((route.method == Method::POST).then_some(409))
}

fn callers(access: Access) -> &'static str {
    match access {
        Access::Public => "Needs no key.",
        Access::Browser => "For a browser token, an app's key or the admin key.",
        Access::App => "For an app's key or the admin key.",
        Access::Admin => "For the admin key.",
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::routes;

    #[test]
    fn only_a_public_route_can_stay_out_of_the_document() {
        for route in routes::all().iter().filter(|route| route.access != Access::Public) {
            assert!(!route.summary.is_empty() && !route.answers.is_empty(), "{} is not described", route.path);
        }
    }

    #[test]
    fn the_page_lists_each_field_of_a_notification_and_a_schedule_in_place() {
        let page = page(&document(&routes::all()));
        for name in ["Notification", "Schedule"] {
            let section = page.split("<h3 ").find(|section| section.starts_with(&format!("id='{name}'"))).unwrap();
            for field in ["id", "content", "channel", "window", "createTime"] {
                assert!(section.contains(&format!("<th scope='row'><code>{field}</code>")), "{name} lacks {field}");
            }
        }
    }

    #[test]
    fn no_route_is_listed_twice_and_every_reference_resolves() {
        let routes = routes::all();
        let distinct: HashSet<_> = routes.iter().map(|route| (&route.method, route.path)).collect();
        assert_eq!(distinct.len(), routes.len());
        let document = document(&routes);
        for rest in document.to_string().split("\"$ref\":\"#").skip(1) {
            let pointer = rest.split('"').next().unwrap();
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
    }
}
