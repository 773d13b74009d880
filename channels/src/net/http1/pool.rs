//! Keeps idle connections, by origin.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use http::{
    Uri,
    uri::{Authority, Scheme},
};
use parking_lot::Mutex;

/// Below the 60 s after which most proxies close an idle connection.
const IDLE_LIMIT: Duration = Duration::from_secs(50);
/// A campaign to 100,000 hosts must not keep a socket open to each.
const MOST_ORIGINS: usize = 1024;
const SWEEP_EVERY: Duration = Duration::from_secs(5);

pub(super) trait Idle: Send + 'static {
    fn is_open(&mut self) -> bool;
}

type Origin = (Option<Scheme>, Option<Authority>);

pub(super) struct Pool<C> {
    /// A sweeper runs for as long as this holds anything.
    origins: Mutex<HashMap<Origin, Kept<C>>>,
}

struct Kept<C> {
    /// Each with the time when it came back. The newest is taken first, so that spare ones grow old.
    idle: Vec<(C, Instant)>,
    last_used: Instant,
}

impl<C> Default for Pool<C> {
    fn default() -> Self {
        Self { origins: Mutex::default() }
    }
}

fn origin(uri: &Uri) -> Origin {
    (uri.scheme().cloned(), uri.authority().cloned())
}

fn is_usable(connection: &mut impl Idle, since: Instant, now: Instant) -> bool {
    now - since < IDLE_LIMIT && connection.is_open()
}

impl<C: Idle> Pool<C> {
    pub fn take(&self, uri: &Uri, now: Instant) -> Option<C> {
        let mut origins = self.origins.lock();
        let idle = &mut origins.get_mut(&origin(uri))?.idle;
        std::iter::from_fn(|| idle.pop())
            .find_map(|(mut connection, since)| is_usable(&mut connection, since, now).then_some(connection))
    }

    /// An origin in use keeps its place, and a new one gets none while the pool is full.
    pub fn put(self: &Arc<Self>, uri: &Uri, connection: C, now: Instant) {
        let (mut origins, origin) = (self.origins.lock(), origin(uri));
        if let Some(kept) = origins.get_mut(&origin) {
            kept.idle.push((connection, now));
            kept.last_used = now;
        } else if origins.len() < MOST_ORIGINS {
            if origins.is_empty() {
                tokio::spawn(keep_sweeping(Arc::downgrade(self)));
            }
            origins.insert(origin, Kept { idle: vec![(connection, now)], last_used: now });
        }
    }

    /// Says whether anything is left.
    fn sweep(&self, now: Instant) -> bool {
        let mut origins = self.origins.lock();
        origins.retain(|_, kept| {
            kept.idle.retain_mut(|(connection, since)| is_usable(connection, *since, now));
            now - kept.last_used < IDLE_LIMIT
        });
        !origins.is_empty()
    }
}

async fn keep_sweeping<C: Idle>(pool: Weak<Pool<C>>) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        if !pool.upgrade().is_some_and(|pool| pool.sweep(Instant::now())) {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Open if it is even.
    impl Idle for u32 {
        fn is_open(&mut self) -> bool {
            self.is_multiple_of(2)
        }
    }

    fn uri(text: &str) -> Uri {
        text.parse().unwrap()
    }

    #[tokio::test]
    async fn only_an_open_and_recent_connection_to_the_same_origin_is_taken() {
        let (pool, start) = (Arc::new(Pool::default()), Instant::now());
        let later = start + IDLE_LIMIT;
        for (connection, since) in [(2, start), (4, later), (5, later)] {
            pool.put(&uri("https://a.example/one"), connection, since);
        }
        for other in ["http://a.example/", "https://a.example:8443/", "https://b.example/"] {
            assert_eq!(pool.take(&uri(other), later), None::<u32>, "{other}");
        }
        assert_eq!([(); 2].map(|()| pool.take(&uri("https://a.example/two"), later)), [Some(4), None]);
    }

    #[tokio::test]
    async fn an_origin_in_use_keeps_its_place_and_a_new_one_waits_for_an_idle_one_to_go() {
        let (pool, start) = (Arc::new(Pool::default()), Instant::now());
        let keeps = |host: usize, seconds| {
            let (uri, now) = (uri(&format!("http://h{host}/")), start + Duration::from_secs(seconds));
            pool.put(&uri, 0, now);
            pool.take(&uri, now).is_some()
        };
        assert!((0..MOST_ORIGINS).all(|host| keeps(host, 0)));
        assert!(!keeps(MOST_ORIGINS, 49) && keeps(0, 49));
        assert!(pool.sweep(start + Duration::from_secs(51)));
        assert!(keeps(MOST_ORIGINS, 51));
        assert_eq!(pool.origins.lock().len(), 2);
        assert!(!pool.sweep(start + Duration::from_secs(101)));
    }
}
