//! An SMTP server's settings, and the steps from nothing to a connection that is logged in.

use std::{io, net::IpAddr, time::Duration};

use anyhow::{Context, bail, ensure};
use hyper_util::rt::TokioIo;
use lettre::transport::smtp::extension::ClientId;
use percent_encoding::percent_decode_str;
use punctual_shared::domain::Moment;
use url::Url;

use super::{
    connection::{Connection, STEP_LIMIT},
    host_name::is_host_name,
    login::{Proof, log_in},
    oauth::OAuth,
    refusal::{Step, refusal},
    reply::Reply,
};
use crate::{
    Advice, SendError,
    config::Config,
    credential::token_in,
    error::LOGIN_REFUSED,
    net::{CONNECT_LIMIT, Dialer, Network, Stream, not_connected},
};

/// Some servers hold their greeting back for several seconds on purpose.
const GREETING_LIMIT: Duration = CONNECT_LIMIT.saturating_add(Duration::from_secs(5));
const EXAMPLE: &str = "\"smtp://mail.example.com:587\"";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tls {
    None,
    /// STARTTLS if the server offers it.
    Opportunistic,
    Required,
    /// From the first byte: `smtps://`.
    Implicit,
}

enum Login {
    Password { username: String, password: String },
    OAuth { username: String, tokens: Box<OAuth> },
}

pub(crate) struct Server {
    dialer: Dialer,
    host: String,
    port: u16,
    tls: Tls,
    login: Option<Login>,
    /// Without one, EHLO gives the address of the connection's own end.
    ehlo_name: Option<String>,
}

impl Server {
    pub fn new(config: &mut Config<'_>, network: &Network) -> anyhow::Result<Self> {
        let url = Url::parse(&config.required(Config::text, "url", EXAMPLE)?).ok();
        let url = url.filter(|url| url.has_host() && url.path().len() <= 1 && url.fragment().is_none());
        let url = url.with_context(|| {
            format!("`url` must be like {EXAMPLE}; a password with / # or ? in it belongs in `password`")
        })?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let username = config.text("username")?.or(Some(decoded(url.username())).filter(|name| !name.is_empty()));
        let password = config.text("password")?.or(url.password().map(decoded));
        config.hide(password.clone());
        let login = match (username, password, OAuth::new(config, network)?) {
            (None, None, None) => None,
            (Some(username), Some(password), None) => Some(Login::Password { username, password }),
            (Some(username), None, Some(tokens)) => Some(Login::OAuth { username, tokens: tokens.into() }),
            (_, _, Some(_)) => bail!("with `client_id`, give the mailbox's address as `username`, and no `password`"),
            _ => bail!("give both `username` and `password`, or neither"),
        };

        let host = url.host_str().unwrap_or_default().to_owned();
        let is_local = host == "localhost" || bare(&host).parse().is_ok_and(|address: IpAddr| address.is_loopback());
        let tls = match (url.scheme(), url.query()) {
            ("smtps", None) => Tls::Implicit,
            ("smtp", None) if url.port() == Some(465) => Tls::Implicit,
            // A password or a token never crosses a network in the clear unless the URL asks for that.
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
        Ok(Self { dialer: network.dialer(), host, port, tls, login, ehlo_name: ehlo_name(config)? })
    }

    pub(super) async fn connect(&self, now: Moment) -> Result<Connection, SendError> {
        match &self.login {
            None => self.greet().await,
            Some(Login::Password { username, password }) => self.connect_as(username, Proof::Password(password)).await,
            Some(Login::OAuth { username, tokens }) => {
                let mut may_renew = true;
                loop {
                    let (token, is_new) = tokens.token(now).await?;
                    let error = match self.connect_as(username, Proof::Token(&token_in(&token))).await {
                        Err(error) if error.failure.code == LOGIN_REFUSED => error,
                        connected => return connected,
                    };
                    tokens.forget(&token).await;
                    // A token that was kept may have been revoked, which says nothing about the next one.
                    if is_new || !std::mem::take(&mut may_renew) {
                        return Err(error);
                    }
                }
            }
        }
    }

    async fn connect_as(&self, username: &str, proof: Proof<'_>) -> Result<Connection, SendError> {
        let mut connection = self.greet().await?;
        log_in(&mut connection, username, proof).await.map(|()| connection)
    }

    async fn greet(&self) -> Result<Connection, SendError> {
        let late = |_| down(format!("not ready within {GREETING_LIMIT:?}; a port that starts with TLS needs smtps://"));
        tokio::time::timeout(GREETING_LIMIT, self.open()).await.map_err(late)?
    }

    async fn open(&self) -> Result<Connection, SendError> {
        let stream = self.dialer.open(&self.host, self.port, self.tls == Tls::Implicit).await;
        let mut stream = stream.map_err(|error| not_connected(&*error));
        // This is what rustls makes of a greeting in plain text.
        if let Err(SendError { failure, .. }) = &mut stream
            && failure.message.contains("InvalidContentType")
        {
            failure.message += "; a port that does not start with TLS needs smtp://";
        }
        let stream = stream?;
        let name = self.ehlo_name.clone().map_or_else(|| address_literal(&stream), Ok);
        let name = name.map_err(|error| not_connected(&error))?;
        let mut connection = Connection::new(TokioIo::new(stream), STEP_LIMIT);
        welcomed(&connection.greeting().await?)?;
        welcomed(&connection.ehlo(&name).await?)?;
        match (self.tls, connection.extension("STARTTLS").is_some()) {
            (Tls::Required, false) => {
                return Err(down("TLS is required, and the server does not offer STARTTLS".into()));
            }
            (Tls::Required | Tls::Opportunistic, true) => {}
            _ => return Ok(connection),
        }
        let reply = connection.command("STARTTLS").await?;
        if !reply.is_success() {
            return Err(down(format!("STARTTLS is refused: {reply}")));
        }
        let mut connection = connection.into_tls(bare(&self.host)).await.map_err(|error| not_connected(&*error))?;
        welcomed(&connection.ehlo(&name).await?).map(|()| connection)
    }
}

fn welcomed(reply: &Reply) -> Result<(), SendError> {
    if reply.is_success() { Ok(()) } else { Err(refusal(Step::Greeting, reply, true)) }
}

fn down(message: String) -> SendError {
    SendError::refused(Advice::Unreachable, "connect_failed", message)
}

/// The one in the settings, or else this machine's if that is a full name. A container's is not (RFC 5321, 4.1.4).
fn ehlo_name(config: &mut Config<'_>) -> anyhow::Result<Option<String>> {
    let Some(name) = config.text("ehlo_name")? else {
        let is_full = |name: &String| is_host_name(name) && name.contains('.') && name.parse::<IpAddr>().is_err();
        return Ok(Some(ClientId::default().to_string()).filter(is_full));
    };
    if let Ok(address) = bare(&name).trim_start_matches("IPv6:").parse() {
        return Ok(Some(literal(address)));
    }
    ensure!(is_host_name(&name), "`ehlo_name` must be a host's name or address, like \"app.example.com\"");
    Ok(Some(name))
}

fn address_literal(stream: &Stream) -> io::Result<String> {
    let own_end = match stream {
        Stream::Http(tcp) => tcp.inner().local_addr(),
        Stream::Https(tls) => tls.inner().get_ref().0.inner().inner().local_addr(),
    };
    own_end.map(|address| literal(address.ip()))
}

fn literal(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => ClientId::Ipv4(address).to_string(),
        IpAddr::V6(address) => ClientId::Ipv6(address).to_string(),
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
            let server = Server::new(
                &mut Config::new(&table, crate::config::Author::Operator),
                &Network::new(&[], None).unwrap(),
            )
            .unwrap();
            assert_eq!((server.tls, server.port), (tls, port), "{url}");
        }
    }

    #[test]
    fn an_ehlo_name_is_a_name_or_becomes_an_address_literal() {
        for (given, name) in [
            ("app.example.com", Some("app.example.com")),
            ("192.0.2.1", Some("[192.0.2.1]")),
            ("[IPv6:2001:db8::1]", Some("[IPv6:2001:db8::1]")),
            ("app.example.com\r\nRSET", None),
        ] {
            let table = toml::Table::from_iter([("ehlo_name".to_owned(), given.into())]);
            let read = ehlo_name(&mut Config::new(&table, crate::config::Author::Operator));
            assert_eq!(read.ok().flatten().as_deref(), name);
        }
    }
}
