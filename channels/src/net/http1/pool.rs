//! Keeps idle connections by origin, and passes those that come back to whoever waits for one.

use std::{
    collections::{HashMap, VecDeque, hash_map::Entry},
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use http::{
    Uri,
    uri::{Authority, Scheme},
};
use parking_lot::Mutex;
use tokio::sync::oneshot;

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
    waiting: VecDeque<oneshot::Sender<C>>,
    last_used: Instant,
}

pub(super) enum Taken<C> {
    Idle(C),
    /// Gives the next one that comes back. It fails at once if the pool has no place for the origin.
    Next(oneshot::Receiver<C>),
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
    /// An origin in use keeps its place, and a new one gets none while the pool is full.
    pub fn take(self: &Arc<Self>, uri: &Uri, now: Instant) -> Taken<C> {
        // Declared before the lock, so that they are closed after it is let go.
        let mut unusable = Vec::new();
        let mut origins = self.origins.lock();
        let places_taken = origins.len();
        let kept = match origins.entry(origin(uri)) {
            Entry::Occupied(place) => place.into_mut(),
            Entry::Vacant(_) if places_taken == MOST_ORIGINS => return Taken::Next(oneshot::channel().1),
            Entry::Vacant(place) => place.insert(Kept { idle: Vec::new(), waiting: VecDeque::new(), last_used: now }),
        };
        if places_taken == 0 {
            tokio::spawn(keep_sweeping(Arc::downgrade(self)));
        }
        kept.last_used = now;
        while let Some((mut connection, since)) = kept.idle.pop() {
            if is_usable(&mut connection, since, now) {
                return Taken::Idle(connection);
            }
            unusable.push(connection);
        }
        let (give, next) = oneshot::channel();
        kept.waiting.push_back(give);
        Taken::Next(next)
    }

    pub fn put(&self, uri: &Uri, mut connection: C, now: Instant) {
        let mut origins = self.origins.lock();
        let Some(kept) = origins.get_mut(&origin(uri)) else { return };
        kept.last_used = now;
        while let Some(waiter) = kept.waiting.pop_front() {
            let Err(unwanted) = waiter.send(connection) else { return };
            connection = unwanted;
        }
        kept.idle.push((connection, now));
    }

    /// Says whether anything is left.
    fn sweep(&self, now: Instant) -> bool {
        let mut unusable = Vec::new();
        let mut origins = self.origins.lock();
        origins.retain(|_, kept| {
            unusable.extend(kept.idle.extract_if(.., |(connection, since)| !is_usable(connection, *since, now)));
            kept.waiting.retain(|waiter| !waiter.is_closed());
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

    fn idle(pool: &Arc<Pool<u32>>, uri: &Uri, now: Instant) -> Option<u32> {
        if let Taken::Idle(connection) = pool.take(uri, now) { Some(connection) } else { None }
    }

    #[tokio::test]
    async fn only_an_open_and_recent_connection_to_the_same_origin_is_taken() {
        let (pool, start, own) = (Arc::default(), Instant::now(), uri("https://a.example/one"));
        let later = start + IDLE_LIMIT;
        assert_eq!(idle(&pool, &own, start), None);
        for (connection, since) in [(2, start), (4, later), (5, later)] {
            pool.put(&own, connection, since);
        }
        for other in ["http://a.example/", "https://a.example:8443/", "https://b.example/"] {
            assert_eq!(idle(&pool, &uri(other), later), None, "{other}");
        }
        assert_eq!([(); 2].map(|()| idle(&pool, &uri("https://a.example/two"), later)), [Some(4), None]);
    }

    #[tokio::test]
    async fn a_connection_that_comes_back_goes_to_the_first_who_still_waits() {
        let (pool, now, uri) = (Arc::new(Pool::<u32>::default()), Instant::now(), uri("http://a.example/"));
        let [gone, Taken::Next(mut first), Taken::Next(mut second)] = [(); 3].map(|()| pool.take(&uri, now)) else {
            panic!("nothing is idle")
        };
        drop(gone);
        pool.put(&uri, 2, now);
        assert_eq!((first.try_recv().ok(), second.try_recv().ok()), (Some(2), None));
    }

    #[tokio::test]
    async fn an_origin_in_use_keeps_its_place_and_a_new_one_waits_for_an_idle_one_to_go() {
        let (pool, start) = (Arc::default(), Instant::now());
        let keeps = |host: usize, seconds| {
            let (uri, now) = (uri(&format!("http://h{host}/")), start + Duration::from_secs(seconds));
            idle(&pool, &uri, now);
            pool.put(&uri, 0, now);
            idle(&pool, &uri, now).is_some()
        };
        assert!((0..MOST_ORIGINS).all(|host| keeps(host, 0)));
        assert!(!keeps(MOST_ORIGINS, 49) && keeps(0, 49));
        assert!(pool.sweep(start + Duration::from_secs(51)));
        assert!(keeps(MOST_ORIGINS, 51));
        assert_eq!(pool.origins.lock().len(), 2);
        assert!(!pool.sweep(start + Duration::from_secs(101)));
    }
}
