//! Reaches RabbitMQ, on whichever of its hosts answers.

use std::{
    fmt,
    ops::Deref,
    str::FromStr,
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use anyhow::{Context, anyhow};
use deadpool_lapin::{Config, Object, Pool, PoolConfig, Runtime};
use lapin::{ConnectionProperties, options::QueueDeclareOptions, uri::AMQPUri};

use super::DEAD_QUEUE;

const EXAMPLE: &str = "write amqp://user:password@host:5672/%2f, with commas between several hosts or URLs";
pub(super) const CONNECT_LIMIT: Duration = Duration::from_secs(3);
/// The time limit for declaring, or for starting to consume. A quorum queue with no leader answers neither.
pub(super) const SETUP_LIMIT: Duration = Duration::from_secs(20);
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

pub struct Broker {
    hosts: Vec<(String, Pool)>,
    /// Each connect starts at the next host, so one that has hung is not tried first again.
    turn: AtomicUsize,
}

impl Broker {
    /// The pools keep the runtime that this is called on.
    pub fn new(urls: BrokerUrls) -> anyhow::Result<Self> {
        let pool = |(url, uri): (String, AMQPUri)| {
            let config = Config { url: Some(with_heartbeat(url, &uri)), pool: Some(PoolConfig::new(8)) };
            let properties = || ConnectionProperties::default().with_connection_name("punctual".into());
            Ok((address(&uri), config.create_pool(properties, Runtime::Tokio1)?))
        };
        Ok(Self { hosts: urls.0.into_iter().map(pool).collect::<anyhow::Result<_>>()?, turn: AtomicUsize::new(0) })
    }

    /// A connection for the caller alone. One that publishes must never consume: a broker that is short of memory
    /// stops reading from it, acks included.
    pub async fn connect(&self) -> anyhow::Result<Connection> {
        let first = self.turn.fetch_add(1, Ordering::Relaxed);
        let mut faults = Vec::new();
        for (address, pool) in self.hosts.iter().cycle().skip(first % self.hosts.len()).take(self.hosts.len()) {
            match within(CONNECT_LIMIT, async { Ok(pool.get().await?) }).await {
                Ok(object) => return Ok(Connection(Some(object))),
                Err(error) => faults.push(format!("{address} ({})", error.root_cause())),
            }
        }
        faults.sort();
        Err(anyhow!("cannot connect to RabbitMQ at {}", faults.join(" or ")))
    }

    /// Asks on a connection of its own, so that no fault in asking can disturb one that publishes.
    pub async fn count_dead_letters(&self) -> anyhow::Result<u32> {
        let connection = self.connect().await?;
        within(CONNECT_LIMIT, async {
            let passive = QueueDeclareOptions { passive: true, ..Default::default() };
            let channel = connection.create_channel().await?;
            let queue = channel.queue_declare(DEAD_QUEUE.into(), passive, Default::default()).await;
            let queue =
                queue.with_context(|| format!("cannot find {DEAD_QUEUE}; is this the service's virtual host?"))?;
            let _ = connection.close(200, "".into()).await;
            Ok(queue.message_count())
        })
        .await
    }
}

/// Closed when dropped, and never returned to its pool, which would take a blocked or silent one for healthy.
pub struct Connection(Option<Object>);

impl Deref for Connection {
    type Target = lapin::Connection;

    fn deref(&self) -> &lapin::Connection {
        self.0.as_ref().expect("present until dropped")
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

/// lapin has no time limits of its own.
pub(super) async fn within<T>(limit: Duration, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    tokio::time::timeout(limit, work).await.ok().with_context(|| format!("no answer within {limit:?}"))?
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
