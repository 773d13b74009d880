//! The id, key or group in a request's path.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload};
use punctual_service::{Error, input::value, notifications::Target};
use punctual_shared::domain::Invalid;

use super::url_text::require_utf8;
use crate::problem::{Problem, Result};

/// Unlike `web::Path`, it refuses bytes that are not UTF-8, which would make one name of many.
pub struct PathName {
    pub name: String,
    is_key: bool,
}

impl PathName {
    /// The notification or schedule that the path names.
    pub fn target(&self) -> Target<'_> {
        if self.is_key { Target::Key(&self.name) } else { Target::Id(&self.name) }
    }

    fn read(request: &HttpRequest) -> Result<Self> {
        let variable = request.match_info().iter().next().map_or("", |(variable, _)| variable);
        require_utf8(variable, request.path())?;
        let name: String = request.match_info().load().map_err(Error::internal)?;
        Ok(Self {
            name: value::name(&name).map_err(|reason| Invalid::new(variable, reason))?,
            is_key: variable == "key",
        })
    }
}

impl FromRequest for PathName {
    type Error = Problem;
    type Future = Ready<Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(Self::read(request))
    }
}
