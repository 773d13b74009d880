//! One route: what actix serves, who may call it, and what the OpenAPI document says of it.

use actix_web::http::Method;
use futures_util::future::LocalBoxFuture;
use utoipa::{
    ToSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    access::Access,
    problem::{self, Answer, Problem},
    request::Call,
};

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    pub handler: Box<dyn Fn(Call) -> LocalBoxFuture<'static, Answer>>,
    /// A route without one, such as a page, is left out of the OpenAPI document.
    pub summary: &'static str,
    /// Any other query parameter is refused.
    pub parameters: Vec<Parameter>,
    /// Whether the handler reads the `Idempotency-Key` header. For any other POST, the first answer is saved.
    pub reads_idempotency_key: bool,
    /// Whether `?owner=` may be `*`, for every owner, or empty, for none.
    pub spans_owners: bool,
    pub body: Option<Content>,
    /// The successes, and a 409 if there can be one. The errors that every route shares are added by the document.
    pub answers: Vec<(u16, Content)>,
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub about: &'static str,
    pub schema: fn() -> RefOr<Schema>,
}

impl Parameter {
    pub const fn new<T: ToSchema>(name: &'static str, about: &'static str) -> Self {
        Self { name, about, schema: T::schema }
    }
}

pub type NamedSchemas = Vec<(String, RefOr<Schema>)>;

#[derive(Clone, Copy)]
pub struct Content {
    pub media_type: &'static str,
    /// Adds the schemas that it needs to the list, and returns the name of its own.
    pub collect: fn(&mut NamedSchemas) -> String,
}

impl Content {
    pub fn of<T: ToSchema>(media_type: &'static str) -> Self {
        let collect = |schemas: &mut Vec<_>| {
            T::schemas(schemas);
            schemas.push((T::name().into_owned(), T::schema()));
            T::name().into_owned()
        };
        Self { media_type, collect }
    }
}

impl Route {
    /// `line` is a method and a path: `"GET /api/notifications/{id}"`.
    pub fn new<F>(line: &'static str, access: Access, handler: impl Fn(Call) -> F + 'static) -> Self
    where
        F: Future<Output = Answer> + 'static,
    {
        let (method, path) = line.split_once(' ').expect("a method and a path");
        Self {
            method: method.parse().expect("an HTTP method"),
            path,
            access,
            handler: Box::new(move |call| Box::pin(handler(call))),
            summary: "",
            parameters: access.parameters().to_vec(),
            reads_idempotency_key: false,
            spans_owners: false,
            body: None,
            answers: Vec::new(),
        }
    }

    pub fn about(self, summary: &'static str) -> Self {
        Self { summary, ..self }
    }

    pub fn query(mut self, parameters: &[Parameter]) -> Self {
        self.parameters.extend(parameters);
        self
    }

    pub fn reads_idempotency_key(self) -> Self {
        Self { reads_idempotency_key: true, ..self }
    }

    pub fn spans_owners(mut self) -> Self {
        for owner in self.parameters.iter_mut().filter(|parameter| parameter.name == "owner") {
            owner.about = "The owner to act for. `*` is every owner and the app itself, and empty is the app alone.";
        }
        Self { spans_owners: true, ..self }
    }

    /// Its body is `T` as JSON.
    pub fn takes<T: ToSchema>(self) -> Self {
        Self { body: Some(Content::of::<T>("application/json")), ..self }
    }

    /// With each of these statuses it answers `T` as JSON.
    pub fn gives<T: ToSchema>(mut self, statuses: &[u16]) -> Self {
        self.answers.extend(statuses.iter().map(|status| (*status, Content::of::<T>("application/json"))));
        self
    }

    pub fn may_conflict(mut self) -> Self {
        self.answers.push((409, Content::of::<Problem>(problem::CONTENT_TYPE)));
        self
    }
}
