//! Calls the public API of a running service.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header::HeaderValue, redirect::Policy};
use serde_json::Value;
use url::{Host, Url};

use super::output;
use crate::settings::Settings;

const CONNECT_LIMIT: Duration = Duration::from_secs(5);
/// Longer than the service itself waits for its database.
const ANSWER_LIMIT: Duration = Duration::from_secs(150);

pub struct Client {
    http: reqwest::Client,
    pub base: Url,
}

pub struct Reply {
    /// As it came, so that no number in `data` loses digits.
    pub text: String,
    pub json: Value,
}

impl Client {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let base = settings.service_url()?;
        let mut http = reqwest::Client::builder().connect_timeout(CONNECT_LIMIT).redirect(Policy::none());
        if let Some(key) = settings.api_key.as_ref().or(settings.admin_key.as_ref()) {
            let mut value = HeaderValue::try_from(format!("Bearer {key}")).context("api_key: it has a line break")?;
            value.set_sensitive(true);
            http = http.default_headers([(reqwest::header::AUTHORIZATION, value)].into_iter().collect());
        }
        let is_here = match base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_here || settings.url.is_none() {
            http = http.no_proxy();
        }
        if base.scheme() == "http" {
            // A minimal container has no certificates to load.
            http = http.tls_certs_only([]);
        }
        Ok(Self { http: http.build()?, base })
    }

    /// A request for `/api/PATH…` with no time limit. Each part is one segment, whatever it holds.
    pub fn transfer(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().push("api").extend(path);
        }
        self.http.request(method, url)
    }

    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.transfer(method, path).timeout(ANSWER_LIMIT)
    }

    pub async fn ask(&self, request: RequestBuilder) -> anyhow::Result<Reply> {
        self.read(self.accept(request.send().await).await?).await
    }

    /// Passes a success on, with its body still to come. Anything else is an error, in the service's words.
    pub async fn accept(&self, answer: reqwest::Result<Response>) -> anyhow::Result<Response> {
        let response = answer.map_err(|error| self.no_answer(error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let problem = self.read(response).await?.json;
        let errors = output::items(&problem["errors"]);
        for error in errors {
            output::aside(&format!("line {}, {}", error["line"], for_terminal(&output::text(&error["detail"]))));
        }
        // After its summary, the detail quotes the first of those lines.
        let detail = problem["detail"].as_str().map(|detail| match detail.split_once("; line ") {
            Some((summary, _)) if !errors.is_empty() => summary,
            _ => detail,
        });
        match (detail, status) {
            (Some(detail), StatusCode::UNAUTHORIZED) => bail!("{detail}; here, set PUNCTUAL_API_KEY or --api-key"),
            (Some(detail), _) => bail!("{}", for_terminal(detail)),
            (None, _) => bail!("{} answered {status}", self.base),
        }
    }

    fn no_answer(&self, error: reqwest::Error) -> anyhow::Error {
        let (was_reached, error) = (!error.is_connect(), anyhow::Error::from(error.without_url()));
        let (base, cause) = (&self.base, error.root_cause());
        match was_reached {
            true => anyhow!("{base} gave no whole answer ({cause}); a change may or may not have been made"),
            false => anyhow!("cannot reach {base} ({cause}); start punctual, or give its address with --url"),
        }
    }

    pub async fn read(&self, response: Response) -> anyhow::Result<Reply> {
        let status = response.status();
        let text = response.text().await.map_err(|error| self.no_answer(error))?;
        let json = text.parse().map_err(|_| anyhow!("{} answered {status}, and not as punctual does", self.base))?;
        Ok(Reply { text, json })
    }
}

/// The service's advice names query parameters and routes, where a person here needs flags and commands.
fn for_terminal(detail: &str) -> String {
    let flags = [
        ("dateOrder=", "--date-order "),
        ("dateOrder", "--date-order"),
        ("encoding=", "--encoding "),
        ("ignore=", "--ignore "),
        ("onConflict=", "--on-conflict "),
        ("?app=", "--app "),
        ("?owner=*", "--owner '*'"),
        ("?owner=", "--owner "),
        ("expiresAfter", "--expires-after"),
        ("route needs", "command needs"),
        ("GET /api/keys", "`punctual keys list`"),
    ];
    flags
        .into_iter()
        .fold(detail.into(), |detail, (option, flag)| detail.replace(&format!(" {option}"), &format!(" {flag}")))
}
