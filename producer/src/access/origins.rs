//! Which web pages may call the API: CORS, and the guard of an API that has no key.

use std::net::IpAddr;

use actix_cors::Cors;
use actix_web::{
    HttpRequest,
    http::{
        Method, Version,
        header::{self, HeaderName},
    },
};
use anyhow::{Context, ensure};
use punctual_service::Error;
use punctual_shared::domain::quoted;
use url::{Position, Url};

const ANY: &str = "*";

#[derive(Clone)]
pub struct Origins {
    allowed: Vec<String>,
    /// Without a key, any page that reached the API would be its admin.
    keyless: bool,
}

impl Origins {
    pub fn new(origins: &[String], keyless: bool) -> anyhow::Result<Self> {
        let allowed: Vec<String> = origins.iter().map(|origin| read_origin(origin.trim())).collect::<Result<_, _>>()?;
        ensure!(
            !(keyless && allowed.iter().any(|origin| origin == ANY)),
            "PUNCTUAL_CORS_ORIGINS=* would make every website the admin; name the origins, or set PUNCTUAL_ADMIN_KEY"
        );
        Ok(Self { allowed, keyless })
    }

    fn allows(&self, origin: &str) -> bool {
        self.allowed.iter().any(|allowed| allowed == origin || allowed == ANY)
    }

    /// With no key, a foreign `Host` is a name that was rebound to this machine, and a foreign `Origin` is another
    /// site's page. With a key, neither has anything to borrow, and only a preflight is refused.
    pub fn check(&self, request: &HttpRequest) -> Result<(), Error> {
        let host = text(request, header::HOST);
        if let Some(host) = host.filter(|host| self.keyless && !is_loopback(host)) {
            let detail = format!("without PUNCTUAL_ADMIN_KEY only localhost is served, and not {}", quoted(host));
            return Err(Error::forbidden("foreign_host", detail));
        }
        let Some(origin) = text(request, header::ORIGIN) else { return Ok(()) };
        let is_own = host.is_some() && origin.strip_prefix("http://") == host;
        if is_own || self.allows(origin) || !(self.keyless || is_preflight(request)) {
            return Ok(());
        }
        let detail = format!("pages on {} may not call this API; add it to PUNCTUAL_CORS_ORIGINS", quoted(origin));
        Err(Error::forbidden("foreign_origin", detail))
    }

    /// Lets an allowed page read every answer, also one that is an error.
    pub fn cors(&self) -> Cors {
        let origins = self.clone();
        Cors::default()
            .allowed_origin_fn(move |origin, _| origin.to_str().is_ok_and(|origin| origins.allows(origin)))
            .allowed_methods(["GET", "POST", "PUT", "PATCH", "DELETE"])
            .allow_any_header()
            .expose_headers([header::LOCATION, header::RETRY_AFTER])
            .max_age(7200)
            .disable_vary_header()
    }
}

/// A request with no key is the admin's only if it comes straight from this machine. A proxy makes every request look
/// local, and gives itself away by the headers that it adds or, as nginx does unless told otherwise, by using HTTP/1.0.
pub fn refuse_forwarded(request: &HttpRequest) -> Result<(), Error> {
    const PROXY_HEADERS: [&str; 5] = ["forwarded", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip"];
    let mut names = request.headers().keys().map(HeaderName::as_str);
    let sign = match names.find(|name| name.starts_with("x-forwarded-") || PROXY_HEADERS.contains(name)) {
        Some(name) => format!("has the header {}", quoted(name)),
        None if request.version() < Version::HTTP_11 => "uses HTTP/1.0".into(),
        None => return Ok(()),
    };
    let detail =
        format!("without PUNCTUAL_ADMIN_KEY no request is served through a proxy, and this one {sign}; set a key");
    Err(Error::forbidden("forwarded_request", detail))
}

fn is_preflight(request: &HttpRequest) -> bool {
    request.method() == Method::OPTIONS && request.headers().contains_key(header::ACCESS_CONTROL_REQUEST_METHOD)
}

/// A header that is not ASCII reads as a value that nothing allows.
fn text(request: &HttpRequest, name: HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

/// Gives an origin the spelling in which browsers send it.
fn read_origin(text: &str) -> anyhow::Result<String> {
    if text == ANY {
        return Ok(ANY.into());
    }
    let url = Url::parse(text).ok().filter(|url| url.has_host() && url.path().len() <= 1 && !text.contains(ANY));
    let url = url.with_context(|| {
        format!("PUNCTUAL_CORS_ORIGINS: {text:?} is not an origin; write it like https://app.example.com, or *")
    })?;
    Ok(url[..Position::AfterPort].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machines_own_names_are_loopback() {
        for host in ["localhost", "LOCALHOST:8080", "127.0.0.1:8080", "127.8.0.1", "[::1]:8080", "[::1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["example.com", "localhost.example.com", "127.0.0.1.example.com:80", "10.0.0.1", "[::2]", ""] {
            assert!(!is_loopback(host), "{host}");
        }
    }

    #[test]
    fn an_origin_is_read_as_people_paste_it_or_refused() {
        assert_eq!(read_origin("https://App.Example.com:443/").unwrap(), "https://app.example.com");
        assert_eq!(read_origin("capacitor://localhost").unwrap(), "capacitor://localhost");
        for text in ["example.com", "localhost:3000", "https://example.com/app", "https://*.example.com", "null"] {
            assert!(read_origin(text).is_err(), "{text}");
        }
    }
}
