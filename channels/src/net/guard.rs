//! Keeps callers' URLs away from the network that the service runs in. No I/O.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use anyhow::bail;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::Host;

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, 0, 0, 0, 0, 0, 0), prefix)
}

const NOT_PUBLIC_V4: [Ipv4Net; 14] = [
    v4(0, 0, 0, 8),       // this host
    v4(10, 0, 0, 8),      // private
    v4(100, 64, 0, 10),   // carrier-grade NAT
    v4(127, 0, 0, 8),     // loopback
    v4(169, 254, 0, 16),  // link-local
    v4(172, 16, 0, 12),   // private
    v4(192, 0, 0, 24),    // protocol assignments
    v4(192, 0, 2, 24),    // documentation
    v4(192, 88, 99, 24),  // 6to4 relays
    v4(192, 168, 0, 16),  // private
    v4(198, 18, 0, 15),   // benchmarking
    v4(198, 51, 100, 24), // documentation
    v4(203, 0, 113, 24),  // documentation
    v4(224, 0, 0, 3),     // multicast, reserved and broadcast
];
const GLOBAL_V6: Ipv6Net = v6(0x2000, 0, 3);
const NOT_PUBLIC_V6: [Ipv6Net; 3] = [
    v6(0x2001, 0, 23),     // protocol assignments, Teredo among them
    v6(0x2001, 0xdb8, 32), // documentation
    v6(0x3fff, 0, 20),     // documentation
];

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0} is a private, loopback or link-local address; to allow it, list it in PUNCTUAL_WEBHOOK_ALLOW")]
pub(crate) struct Forbidden(pub String);

#[derive(Default)]
pub(super) struct Guard {
    hosts: Vec<String>,
    ranges: Vec<IpNet>,
}

impl Guard {
    pub fn new(allow: &[String]) -> anyhow::Result<Self> {
        let mut guard = Self::default();
        for entry in allow.iter().map(|entry| entry.trim()).filter(|entry| !entry.is_empty()) {
            let range = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(IpNet::from));
            match (range, Host::parse(entry)) {
                (Ok(range), _) => guard.ranges.push(range),
                (_, Ok(Host::Ipv6(address))) => guard.ranges.push(IpAddr::V6(address).into()),
                (_, Ok(Host::Domain(name))) if !name.contains(['*', ',']) => {
                    guard.hosts.push(name.trim_end_matches('.').to_owned());
                }
                _ => bail!(
                    "PUNCTUAL_WEBHOOK_ALLOW: {:?} is not a host or a CIDR range; write one like hooks.internal, \
                     127.0.0.1 or 10.0.0.0/8, with no scheme, port or wildcard",
                    crate::public_recipient(entry)
                ),
            }
        }
        Ok(guard)
    }

    /// Whether the name may be reached, whatever it resolves to.
    pub fn lists(&self, name: &str) -> bool {
        self.hosts.iter().any(|host| host.eq_ignore_ascii_case(name.trim_end_matches('.')))
    }

    pub fn permits(&self, address: IpAddr) -> bool {
        let inner = unwrapped(address);
        is_public(inner) || self.ranges.iter().any(|range| range.contains(&inner) || range.contains(&address))
    }

    /// Whether the list itself covers the host, as far as can be told without a lookup. Being public does not count.
    pub fn covers(&self, host: &Host<&str>) -> bool {
        let is_in_range = |address: IpAddr| self.ranges.iter().any(|range| range.contains(&address));
        match *host {
            Host::Ipv4(address) => is_in_range(address.into()),
            Host::Ipv6(address) => is_in_range(address.into()),
            Host::Domain("localhost" | "localhost.") => self.admit(host).is_ok(),
            Host::Domain(name) => self.lists(name),
        }
    }

    /// Refuses what is known to be forbidden without a lookup.
    pub fn admit(&self, host: &Host<impl AsRef<str>>) -> Result<(), Forbidden> {
        let permitted = match host {
            Host::Ipv4(address) => self.permits((*address).into()),
            Host::Ipv6(address) => self.permits((*address).into()),
            Host::Domain(name) if matches!(name.as_ref(), "localhost" | "localhost.") => {
                self.lists(name.as_ref())
                    || self.permits(Ipv4Addr::LOCALHOST.into())
                    || self.permits(Ipv6Addr::LOCALHOST.into())
            }
            Host::Domain(_) => true,
        };
        if permitted { Ok(()) } else { Err(Forbidden(host.to_string())) }
    }
}

/// The IPv4 address that an IPv4-mapped, NAT64 or 6to4 address leads to.
fn unwrapped(address: IpAddr) -> IpAddr {
    let IpAddr::V6(outer) = address else { return address };
    match outer.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)).into()
        }
        _ => address,
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !NOT_PUBLIC_V4.iter().any(|range| range.contains(&address)),
        IpAddr::V6(address) => GLOBAL_V6.contains(&address) && !NOT_PUBLIC_V6.iter().any(|r| r.contains(&address)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(allow: &[&str], host: &str) -> bool {
        let guard = Guard::new(&allow.iter().map(|entry| entry.to_string()).collect::<Vec<_>>()).unwrap();
        guard.admit(&url::Url::parse(&format!("http://{host}/")).unwrap().host().unwrap()).is_ok()
    }

    #[test]
    fn an_address_that_is_not_public_is_refused_in_every_spelling() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 LOCALHOST localhost. 10.1.2.3 \
            172.31.255.255 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 255.255.255.255 [::] [::1] [fe80::1] \
            [fd00::1] [fec0::1] [ff02::1] [::ffff:127.0.0.1] [::ffff:0:10.0.0.1] [::10.0.0.1] [64:ff9b::10.0.0.1] \
            [64:ff9b:1::1] [2002:a00:1::] [2001:0:a00:1::]";
        for host in hosts.split_whitespace() {
            assert!(!admits(&[], host), "{host}");
        }
    }

    #[test]
    fn a_public_address_is_admitted() {
        let hosts = "example.com 11.0.0.1 172.32.0.1 100.128.0.1 [2600::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        for host in hosts.split_whitespace() {
            assert!(admits(&[], host), "{host}");
        }
    }

    #[test]
    fn the_allow_list_opens_only_what_it_names() {
        let allow = ["10.1.0.0/16", " 127.0.0.1", "[fd00::1]", ""];
        for host in ["10.1.2.3", "[::ffff:10.1.2.3]", "127.0.0.1", "localhost", "[fd00::1]"] {
            assert!(admits(&allow, host), "{host}");
        }
        for host in ["10.2.0.1", "127.0.0.2", "[::1]", "[fd00::2]"] {
            assert!(!admits(&allow, host), "{host}");
        }
        assert!(admits(&["LocalHost"], "localhost") && !admits(&["localhost"], "127.0.0.1"));
    }

    #[test]
    fn an_entry_that_could_never_match_stops_the_start() {
        for entry in ["http://hooks.internal", "hooks.internal:8080", "10.0.0.0/33", "*.internal", "10"] {
            let error = Guard::new(&[entry.into()]).err().expect(entry).to_string();
            assert!(error.contains("PUNCTUAL_WEBHOOK_ALLOW") && error.contains(entry), "{error}");
        }
    }
}
