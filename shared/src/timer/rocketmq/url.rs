//! RocketMQ's proxies and the access keys, from the URL in the settings.

use std::{fmt, str::FromStr};

use percent_encoding::percent_decode_str;
use url::{Host, Url};

use super::signature::AccessKeys;

const EXAMPLE: &str = "write rocketmq://host:8081, or with TLS and keys rocketmqs://ACCESS_KEY:SECRET_KEY@host:8081";
/// The proxy's own default for gRPC.
const DEFAULT_PORT: u16 = 8081;

/// A checked URL. It is shown without its keys.
#[derive(Clone)]
pub struct ProxyUrl {
    /// There is at least one.
    pub(super) proxies: Vec<Proxy>,
    pub(super) keys: Option<AccessKeys>,
}

#[derive(Clone)]
pub(super) struct Proxy {
    pub host: Host,
    pub port: u16,
    pub uses_tls: bool,
}

impl FromStr for ProxyUrl {
    type Err = String;

    /// No error quotes the text, since any part of a malformed URL may be a part of the secret key.
    fn from_str(text: &str) -> Result<Self, String> {
        parse(text).map_err(|reason| format!("{reason}; {EXAMPLE}"))
    }
}

fn parse(text: &str) -> Result<ProxyUrl, &'static str> {
    let (uses_tls, rest) = match text.split_once("://") {
        Some(("rocketmq", rest)) => (false, rest),
        Some(("rocketmqs", rest)) => (true, rest),
        _ => return Err("the URL must begin with rocketmq:// or rocketmqs://"),
    };
    if rest.contains("://") {
        return Err("several proxies share one scheme and one pair of keys, with commas between their hosts");
    }
    let (keys, hosts) = match rest.rsplit_once('@') {
        Some((keys, hosts)) => (Some(parse_keys(keys)?), hosts),
        None => (None, rest),
    };
    // RocketMQ's own clients put semicolons between hosts.
    let proxies = hosts.split([',', ';']).map(|host| parse_proxy(host.trim(), uses_tls)).collect::<Result<_, _>>()?;
    Ok(ProxyUrl { proxies, keys })
}

fn parse_keys(text: &str) -> Result<AccessKeys, &'static str> {
    let decode = |key| percent_decode_str(key).decode_utf8().map_err(|_| "a key is not UTF-8 once it is decoded");
    let (access_key, secret_key) = text.split_once(':').unwrap_or((text, ""));
    AccessKeys::new(&decode(access_key)?, &decode(secret_key)?)
}

fn parse_proxy(text: &str, uses_tls: bool) -> Result<Proxy, &'static str> {
    const MALFORMED: &str = "a host or its port is malformed";
    let url = Url::parse(&format!("rocketmq://{text}")).map_err(|_| MALFORMED)?;
    if !matches!(url.path(), "" | "/") || url.query().or(url.fragment()).is_some() {
        return Err("the URL takes no path or query, since broker_prefix names the topics");
    }
    let host = url.host_str().and_then(|host| Host::parse(host).ok()).ok_or(MALFORMED)?;
    Ok(Proxy { host, port: url.port().unwrap_or(DEFAULT_PORT), uses_tls })
}

impl Proxy {
    /// The host, without the brackets around an IPv6 address.
    pub fn bare_host(&self) -> String {
        match &self.host {
            Host::Ipv6(address) => address.to_string(),
            host => host.to_string(),
        }
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

impl fmt::Display for ProxyUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.proxies.iter().map(Proxy::to_string).collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_as_its_proxies() {
        for (text, shown, uses_tls, has_keys) in [
            ("rocketmq://a", "a:8081", false, false),
            ("rocketmqs://app:hunter2@a:443/", "a:443", true, true),
            ("rocketmq://app:hun/ter@2@a:1, 10.0.0.2:2;[::1]:3", "a:1, 10.0.0.2:2, [::1]:3", false, true),
        ] {
            let url: ProxyUrl = text.parse().unwrap();
            assert_eq!((&*url.to_string(), url.proxies[0].uses_tls, url.keys.is_some()), (shown, uses_tls, has_keys));
        }
    }

    #[test]
    fn an_error_names_the_cause_and_not_the_secret_key() {
        for (text, cause) in [
            ("app:hunter2@a:8081", "must begin with"),
            ("amqp://app:hunter2@a", "must begin with"),
            ("rocketmq://app:hunter2@a:port", "malformed"),
            ("rocketmq://app:hunter2", "malformed"),
            ("rocketmq://app:hunter2@", "malformed"),
            ("rocketmq://app:hunter2@a/topic", "no path"),
            ("rocketmq://app:hunter2@a,rocketmq://app:hunter2@b", "share one scheme"),
            ("rocketmq://hunter2@a", "both"),
            ("rocketmq://a%0Ab:hunter2@a", "access key"),
            ("rocketmq://app:hunter2%ff@a", "UTF-8"),
        ] {
            let error = text.parse::<ProxyUrl>().err().unwrap();
            assert!(error.contains(cause) && error.contains(EXAMPLE) && !error.contains("hunter2"), "{text}: {error}");
        }
    }
}
