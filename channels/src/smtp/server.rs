//! An SMTP server's URL, and the steps from nothing to a connection that is logged in.

use std::{net::IpAddr, time::Duration};

use anyhow::{Context, bail, ensure};
use hyper_util::rt::TokioIo;
use lettre::transport::smtp::{
    authentication::{Credentials, DEFAULT_MECHANISMS},
    client::{AsyncSmtpConnection, TlsParameters},
    extension::ClientId,
};
use percent_encoding::percent_decode_str;
use tokio::sync::OnceCell;
use url::Url;

use super::stream::Stream;
use crate::{
    Advice, SendError,
    config::Config,
    error::{LOGIN_REFUSED, with_causes},
    net::{Dialer, not_connected},
};

/// Some servers hold their greeting back for several seconds on purpose.
const GREETING_LIMIT: Duration = Duration::from_secs(10);
const EXAMPLE: &str = "\"smtp://mail.example.com:587\"";

type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tls {
    None,
    /// STARTTLS if the server offers it.
    Opportunistic,
    Required,
    /// From the first byte: `smtps://`.
    Implicit,
}

pub(crate) struct Server {
    dialer: Dialer,
    host: String,
    port: u16,
    tls: Tls,
    login: Option<Credentials>,
    /// Made at first use, because it reads the system's root certificates.
    starttls: OnceCell<TlsParameters>,
}

impl Server {
    pub fn new(config: &mut Config<'_>, dialer: Dialer) -> anyhow::Result<Self> {
        let url = Url::parse(&config.required(Config::text, "url", EXAMPLE)?).ok();
        let url = url.filter(|url| url.has_host() && url.path().len() <= 1 && url.fragment().is_none());
        let url = url.with_context(|| {
            format!("`url` must be like {EXAMPLE}; a password with / # or ? in it belongs in `password`")
        })?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let username = config.text("username")?.or(Some(decoded(url.username())).filter(|name| !name.is_empty()));
        let password = config.text("password")?.or(url.password().map(decoded));
        ensure!(username.is_some() == password.is_some(), "give both `username` and `password`, or neither");
        config.hide(password.clone());
        let login = username.zip(password).map(Credentials::from);

        let host = url.host_str().unwrap_or_default().to_owned();
        let is_local = host == "localhost" || bare(&host).parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let tls = match (url.scheme(), url.query()) {
            ("smtps", None) => Tls::Implicit,
            ("smtp", None) if url.port() == Some(465) => Tls::Implicit,
            // A password never crosses a network in the clear unless the URL asks for that.
            ("smtp", None) if login.is_some() && !is_local => Tls::Required,
            ("smtp", Some("tls=required")) => Tls::Required,
            ("smtp", None | Some("tls=opportunistic")) => Tls::Opportunistic,
            ("smtp", Some("tls=none")) => Tls::None,
            _ => bail!("`url` must be smtps://…, or smtp://… with at most ?tls=required, opportunistic or none"),
        };
        let port = url.port().unwrap_or(match tls {
            Tls::Implicit => 465,
            Tls::Required => 587,
            Tls::None | Tls::Opportunistic => 25,
        });
        Ok(Self { dialer, host, port, tls, login, starttls: OnceCell::new() })
    }

    pub(super) async fn connect(&self) -> Result<AsyncSmtpConnection, SendError> {
        let down = |message: String| SendError::refused(Advice::Unreachable, "connect_failed", message);
        let connecting = async {
            let mut connection = self.greet().await.map_err(|error| not_connected(&*error))?;
            let Some(login) = &self.login else { return Ok(connection) };
            match connection.auth(DEFAULT_MECHANISMS, login).await {
                Ok(_) => Ok(connection),
                Err(error) if error.is_permanent() || error.is_client() => {
                    Err(SendError::refused(Advice::Permanent, LOGIN_REFUSED, with_causes(&error)))
                }
                Err(error) => Err(down(with_causes(&error))),
            }
        };
        let late = |_| down(format!("not ready within {GREETING_LIMIT:?}; a port that starts with TLS needs smtps://"));
        tokio::time::timeout(GREETING_LIMIT, connecting).await.map_err(late)?
    }

    async fn greet(&self) -> Result<AsyncSmtpConnection, BoxError> {
        let stream = Stream(TokioIo::new(self.dialer.open(&self.host, self.port, self.tls == Tls::Implicit).await?));
        let me = ClientId::default();
        let mut connection = AsyncSmtpConnection::connect_with_transport(Box::new(stream), &me).await?;
        if self.tls == Tls::Required || (self.tls == Tls::Opportunistic && connection.can_starttls()) {
            let load = || async {
                let name = bare(&self.host).to_owned();
                Ok::<_, BoxError>(tokio::task::spawn_blocking(|| TlsParameters::new(name)).await??)
            };
            connection.starttls(self.starttls.get_or_try_init(load).await?.clone(), &me).await?;
        }
        Ok(connection)
    }
}

/// Without the brackets of an IPv6 address.
fn bare(host: &str) -> &str {
    host.trim_matches(['[', ']'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_needs_tls_unless_it_stays_on_this_machine_or_the_url_says_otherwise() {
        for (url, tls, port) in [
            ("smtp://mail.example.com", Tls::Opportunistic, 25),
            ("smtp://ann:pw@mail.example.com", Tls::Required, 587),
            ("smtp://ann:pw@mail.example.com:2525?tls=none", Tls::None, 2525),
            ("smtp://ann:pw@[::1]:1025", Tls::Opportunistic, 1025),
            ("smtp://mail.example.com:465", Tls::Implicit, 465),
            ("smtps://ann:pw@mail.example.com", Tls::Implicit, 465),
        ] {
            let table = toml::Table::from_iter([("url".to_owned(), url.into())]);
            let server =
                Server::new(&mut Config::new(&table, crate::config::Author::Operator), Dialer::default()).unwrap();
            assert_eq!((server.tls, server.port), (tls, port), "{url}");
        }
    }
}
