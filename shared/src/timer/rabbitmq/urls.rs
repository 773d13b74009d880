//! RabbitMQ's hosts, from the URLs in the settings.

use std::{fmt, str::FromStr};

use lapin::uri::AMQPUri;

const EXAMPLE: &str = "write amqp://user:password@host:5672/%2f, with commas between several hosts or URLs";
/// The broker goes on dealing messages to a consumer that is frozen or cut off until its heartbeats are missed,
/// which by RabbitMQ's own default takes minutes.
const HEARTBEAT_SECONDS: u16 = 5;

/// One checked URL per host. They are shown without credentials.
#[derive(Clone)]
pub struct BrokerUrls(Vec<(String, AMQPUri)>);

impl FromStr for BrokerUrls {
    type Err = String;

    /// The parser's own errors can quote the URL, password included, so they are not passed on.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut whole_urls: Vec<String> = Vec::new();
        for part in text.split(',').map(str::trim) {
            match whole_urls.last_mut() {
                Some(url) if !part.contains("://") => url.extend([",", part]),
                _ => whole_urls.push(part.into()),
            }
        }
        let mut urls = Vec::new();
        for url in &whole_urls {
            let (scheme, rest) = url.split_once("://").ok_or_else(|| format!("the URL has no scheme; {EXAMPLE}"))?;
            let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
            let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
            // By the letter a lone slash names the vhost "", which no one means.
            let path = if path == "/" { "" } else { path };
            for host in hosts.split(',') {
                let url = format!("{scheme}://{user}{host}{path}");
                let malformed =
                    |_| format!("the URL is malformed (percent-encode special characters in the password); {EXAMPLE}");
                urls.push((url.clone(), url.parse().map_err(malformed)?));
            }
        }
        Ok(Self(urls))
    }
}

impl BrokerUrls {
    /// Each host's address, and the URL with which to connect to it.
    pub(super) fn into_hosts(self) -> Vec<(String, String)> {
        self.0.into_iter().map(|(url, uri)| (address(&uri), with_heartbeat(url, &uri))).collect()
    }
}

impl fmt::Display for BrokerUrls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|(_, uri)| address(uri)).collect::<Vec<_>>().join(", "))
    }
}

fn address(uri: &AMQPUri) -> String {
    format!("{}:{}", uri.authority.host, uri.authority.port)
}

fn with_heartbeat(url: String, uri: &AMQPUri) -> String {
    match uri.query.heartbeat {
        Some(_) => url,
        None => format!("{url}{}heartbeat={HEARTBEAT_SECONDS}", if url.contains('?') { '&' } else { '?' }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_hosts_may_share_one_url_or_have_their_own() {
        for text in ["amqp://u:p@a:1,b:2/v", "amqp://u:p@a:1/v, amqp://u:p@b:2/v"] {
            let urls: BrokerUrls = text.parse().unwrap();
            assert_eq!(urls.to_string(), "a:1, b:2");
            assert_eq!(urls.0[1].0, "amqp://u:p@b:2/v");
        }
    }

    #[test]
    fn a_trailing_slash_means_the_default_vhost() {
        assert_eq!("amqp://u:p@a/".parse::<BrokerUrls>().unwrap().0[0].1.vhost, "/");
    }

    #[test]
    fn the_heartbeat_is_short_unless_the_url_chooses_one() {
        for (url, seconds) in [("amqp://a", 5), ("amqp://a/v?frame_max=8192", 5), ("amqp://a/%2f?heartbeat=30", 30)] {
            let given: AMQPUri = url.parse().unwrap();
            let used: AMQPUri = with_heartbeat(url.into(), &given).parse().unwrap();
            assert_eq!((used.query.heartbeat, used.vhost), (Some(seconds), given.vhost));
        }
    }

    #[test]
    fn an_error_does_not_quote_the_password() {
        for text in ["amqp://u:hunter2@a:port", "http://u:hunter2@a", "u:hunter2@a"] {
            let error = text.parse::<BrokerUrls>().err().unwrap();
            assert!(error.contains(EXAMPLE) && !error.contains("hunter2"), "{error}");
        }
    }
}
