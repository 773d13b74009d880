//! Reads the text of one setting.

use std::{
    fmt::Display,
    net::{SocketAddr, ToSocketAddrs},
    ops::RangeInclusive,
    str::FromStr,
    time::Duration,
};

use punctual_shared::domain::Period;
use url::Url;

pub fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

pub fn optional<T>(read: impl Fn(&str) -> Result<T, String>) -> impl Fn(&str) -> Result<Option<T>, String> {
    move |text| (!text.is_empty()).then(|| read(text)).transpose()
}

pub fn list(text: &str) -> Result<Vec<String>, String> {
    Ok(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect())
}

pub fn address(text: &str) -> Result<SocketAddr, String> {
    let first = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    first.ok_or_else(|| format!("{text:?} is not an address with a port; write it like 127.0.0.1:8080"))
}

/// The text is not quoted back, since a URL may hold a password.
pub fn http_url(text: &str) -> Result<Url, String> {
    match Url::parse(text) {
        Ok(url) if url.password().is_some() || !url.username().is_empty() || url.query().is_some() => {
            Err("it cannot hold a user, a password or a query; a key goes in api_key".into())
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err("it is not a URL; write it like https://punctual.example.com".into()),
    }
}

pub fn duration(allowed: RangeInclusive<Duration>) -> impl Fn(&str) -> Result<Duration, String> {
    move |text| {
        let duration = text.parse::<Period>()?.to_duration().filter(|duration| allowed.contains(duration));
        duration.ok_or_else(|| {
            format!("{text:?} is out of range; it must be from {:?} to {:?}", allowed.start(), allowed.end())
        })
    }
}

pub fn durations(allowed: RangeInclusive<Duration>) -> impl Fn(&str) -> Result<Vec<Duration>, String> {
    let read = duration(allowed);
    move |text| list(text)?.iter().filter(|item| *item != "none").map(|item| read(item)).collect()
}
