//! Where a notification goes, as far as caps, rate limits and outages are concerned.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::short_hash;

/// A webhook's URL without its query, or a channel, as a hash: 32 bits of its host, then 32 of its path.
///
/// It is stored, so the hash must never change. Two destinations that collide only share their limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DestinationId(pub i64);

const HOST_BITS: i64 = -1 << 32;

impl DestinationId {
    pub fn of_url(url: &Url) -> Self {
        let origin = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPort]);
        Self::of(&origin, url.path())
    }

    pub fn of_channel(name: &str) -> Self {
        Self::of(name, "")
    }

    /// Both halves depend on the names, so that an app cannot search for one that shares another's limits.
    pub fn of_own_channel(app: &str, name: &str) -> Self {
        Self(short_hash(format!("{app}/{name}").as_bytes()))
    }

    fn of(origin: &str, path: &str) -> Self {
        let half = |text: &str| short_hash(text.as_bytes()).cast_unsigned() >> 32;
        Self((half(origin) << 32 | half(path)).cast_signed())
    }

    /// What stands for all destinations with this one's scheme, host and port.
    pub fn host(self) -> Self {
        Self(self.0 & HOST_BITS)
    }

    pub fn is_host(self) -> bool {
        self == self.host()
    }
}

/// As answers, logs and commands name it.
impl fmt::Display for DestinationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for DestinationId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = u64::from_str_radix(text, 16).ok().filter(|_| text.len() == 16);
        let reason = "must be a `destination` from GET /api/failures, like \"836ff184e3b0c442\"";
        number.map(|number| Self(number.cast_signed())).ok_or_else(|| reason.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(url: &str) -> DestinationId {
        DestinationId::of_url(&url.parse().unwrap())
    }

    #[test]
    fn a_destination_is_a_url_without_its_query() {
        assert_eq!(of("https://example.com/a?n=1"), of("https://user:pass@EXAMPLE.com:443/a?n=2"));
        assert_ne!(of("https://example.com/a"), of("https://example.com/b"));
        assert_eq!(of("https://example.com/a").host(), of("https://example.com/b").host());
        assert_ne!(of("https://example.com/a").host(), of("https://example.com:8443/a").host());
    }

    #[test]
    fn the_stored_hash_is_stable() {
        assert_eq!(format!("{:016x}", DestinationId::of_channel("log").0), "836ff184e3b0c442");
    }
}
