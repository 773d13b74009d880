//! A request's query parameters.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use punctual_service::input::Object;
use punctual_shared::domain::Invalid;
use serde::de::DeserializeOwned;

use super::url_text::require_utf8;
use crate::problem::{Problem, Result};

/// Those of the parameters that are fields of `T`. Any that the route does not declare have been refused already.
pub struct Parameters<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Parameters<T> {
    type Error = Problem;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(read_query(request).and_then(|query| query.read()).map(Self).map_err(Problem::from))
    }
}

pub fn read_query(request: &HttpRequest) -> Result<Object<'_>, Invalid> {
    require_utf8("query", request.query_string())?;
    Object::of_texts(url::form_urlencoded::parse(request.query_string().as_bytes()))
}
