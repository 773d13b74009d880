//! Completes the OpenAPI document with what all routes share. The middleware enforces that same document, so the two
//! cannot differ.

use std::{collections::HashMap, sync::Arc};

use actix_web::{
    App,
    http::{Method, StatusCode},
};
use punctual_service::Scope;
use punctual_shared::domain::{
    Day, TimeOfDay, Window,
    calendar::{Dialect, LocalDate},
};
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::{IntoParams, OpenApi};
use utoipa_actix_web::{AppExt, service_config::ServiceConfig};

use crate::{
    access::Role,
    problem::{self, ProblemView},
};

/// In the order in which an `Allow` header names them.
const METHODS: [Method; 5] = [Method::POST, Method::PUT, Method::GET, Method::PATCH, Method::DELETE];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "punctual",
        description = include_str!("introduction.md")
    ),
    components(schemas(ProblemView, Window, Day, TimeOfDay, Dialect, LocalDate))
)]
struct Base;

/// Declared by a route that can act for all owners at once.
#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AnyOwner {
    /// The owner to act for. `*` is every owner and the app itself, and empty is the app alone.
    #[param(rename = "owner")]
    _owner: Option<String>,
}

/// Declared by a route whose use case reads the header itself. For any other POST, the first answer is saved.
#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
pub struct IdempotencyKey {
    /// Makes the request safe to repeat.
    #[param(rename = "Idempotency-Key", nullable = false)]
    _key: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Header)]
struct Actor {
    /// For whom an app's backend acts. It goes into `changedBy` and `cancelledBy`.
    #[param(rename = "Actor", nullable = false)]
    _actor: Option<String>,
}

#[derive(IntoParams)]
#[into_params(parameter_in = Query)]
struct Acting {
    /// For the admin: the app to act in, in place of `default`.
    #[param(rename = "app")]
    _app: Option<String>,
    /// The owner of browser tokens to act for.
    #[param(rename = "owner")]
    _owner: Option<String>,
}

/// What the document says of one method of one route.
pub struct Operation {
    pub method: Method,
    pub role: Role,
    /// A browser token needs one of these.
    pub scopes: Vec<Scope>,
    /// The names of its query parameters.
    pub parameters: Vec<String>,
    pub spans_owners: bool,
    pub has_body: bool,
    /// The status of its success, if that answer is saved for a repeat with the same `Idempotency-Key`.
    pub saved_status: Option<StatusCode>,
}

pub struct Document {
    pub json: Value,
    operations: HashMap<String, Vec<Arc<Operation>>>,
}

impl Document {
    pub fn new(routes: impl FnOnce(&mut ServiceConfig)) -> Self {
        let mut json =
            json!(App::new().into_utoipa_app().openapi(Base::openapi()).configure(routes).split_for_parts().1);
        json["components"]["securitySchemes"] = json!({"bearer": {"type": "http", "scheme": "bearer"}});
        let mut operations: HashMap<String, Vec<Arc<Operation>>> = HashMap::new();
        for (path, item) in json["paths"].as_object_mut().into_iter().flatten() {
            for method in METHODS {
                if let Some(operation) = item.get_mut(method.as_str().to_lowercase()) {
                    operations.entry(path.clone()).or_default().push(complete(operation, method, path).into());
                }
            }
        }
        Self { json, operations }
    }

    pub fn operations(&self, pattern: &str) -> &[Arc<Operation>] {
        self.operations.get(pattern).map_or(&[], Vec::as_slice)
    }
}

/// Adds to a route's `operation` what follows from its method, path and role. One that names no role is the admin's,
/// and one for tokens that names no scopes after its role is for the default scope.
fn complete(operation: &mut Value, method: Method, path: &str) -> Operation {
    let role = Role::deserialize(&operation["security"][0]["bearer"][0]).unwrap_or(Role::Admin);
    let named = operation["security"][0]["bearer"].as_array().into_iter().flatten();
    let scopes: Vec<Scope> = named.filter_map(|name| Scope::deserialize(name).ok()).collect();
    let scopes = if scopes.is_empty() { Scope::defaults() } else { scopes };
    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    let declares = |name: &str| parameters.iter().any(|parameter| parameter["name"] == name);
    let (spans_owners, saves_answer) = (declares("owner"), method == Method::POST && !declares("Idempotency-Key"));
    let acting =
        Acting::into_params(|| None).into_iter().filter(|parameter| role < Role::Admin && !declares(&parameter.name));
    let shared: Vec<_> =
        acting.chain(IdempotencyKey::into_params(|| None).into_iter().filter(|_| saves_answer)).collect();
    let actor = Actor::into_params(|| None).into_iter().filter(|_| method != Method::GET && role < Role::Admin);
    parameters.retain(|parameter| parameter["in"] != "path");
    parameters.extend(shared.into_iter().chain(actor).map(|parameter| json!(parameter)));
    let variable = path.split(['{', '}']).nth(1);
    parameters.splice(
        ..0,
        variable.map(
            |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string", "minLength": 1}}),
        ),
    );

    let (has_body, responses) = (operation.get("requestBody").is_some(), &mut operation["responses"]);
    let success = if responses.get("201").is_some() { StatusCode::CREATED } else { StatusCode::OK };
    let errors = [
        (true, &[400, 401, 403, 429, 503][..]),
        (variable.is_some_and(|name| name != "group"), &[404]),
        (method != Method::GET, &[409]),
        (has_body, &[408, 413, 415]),
    ];
    for status in errors.into_iter().filter(|(applies, _)| *applies).flat_map(|(_, statuses)| statuses) {
        responses[status.to_string()] =
            json!({"content": {problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}});
    }
    for (status, response) in responses.as_object_mut().into_iter().flatten() {
        response["description"] = json!(status.parse::<StatusCode>().ok().and_then(|status| status.canonical_reason()));
    }
    let words: Vec<&str> = path.split(['/', '-']).skip(2).map(|word| word.trim_matches(['{', '}'])).collect();
    operation["operationId"] = format!("{}_{}", method.as_str().to_lowercase(), words.join("_")).into();
    operation["tags"] = json!(words[..1]);
    operation["description"] = json!(match role {
        Role::Token => {
            let names: Vec<&str> = scopes.iter().map(|scope| scope.as_str()).collect();
            format!("For a browser token with the scope {}, an app's key or the admin key.", names.join(" or "))
        }
        Role::App => "For an app's key or the admin key.".into(),
        Role::Admin => "For the admin key.".into(),
    });
    operation["parameters"] = json!(parameters);
    let in_query = parameters.iter().filter(|parameter| parameter["in"] == "query");
    let parameters = in_query.filter_map(|parameter| parameter["name"].as_str().map(String::from)).collect();
    Operation {
        method,
        role,
        scopes,
        parameters,
        spans_owners,
        has_body,
        saved_status: saves_answer.then_some(success),
    }
}
